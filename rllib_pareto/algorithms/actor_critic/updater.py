"""TD3 (Fujimoto, van Hoof and Meger, ICML 2018) with vector values, for all weights w at once.

Q(s, a, w) <- r + gamma · Q(s', actor(s', w) + noise, w), mostly from the critic with the lower w · Q
actor(s, w) climbs w · Q(s, actor(s, w), w)
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional

from rllib_pareto.algorithms.actor_critic.explorer import SHARES, draw_shares
from rllib_pareto.algorithms.actor_critic.networks import TwinCritics
from rllib_pareto.algorithms.actor_critic.returns import StepLinks, stretches_ending_at
from rllib_pareto.algorithms.deep.model import seeded_torch
from rllib_pareto.algorithms.deep.online_network import OnlineNetwork
from rllib_pareto.algorithms.deep.updater import ReplayUpdater
from rllib_pareto.core.fragment import Fragment
from rllib_pareto.core.model import Arrays
from rllib_pareto.core.state import Stateful

_RELABELLED_SHARE = 0.5
_TARGET_NOISE = 0.1
_LOWER = 0.75  # the share of the lower critic in a target
_UPDATES_PER_ACTOR_UPDATE = 2
_LOGIT_COST = 1e-3  # a saturated tanh has no gradient left to come back by


class Moments(Stateful):
    """The mean and the standard deviation of each column so far."""

    saved = ("count", "sums", "squares")

    def __init__(self, size: int) -> None:
        self.count, self.sums, self.squares = 0, np.zeros(size), np.zeros(size)

    def add(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self.count += len(rows)
        self.sums += rows.sum(axis=0, dtype=float)
        self.squares += np.square(rows, dtype=float).sum(axis=0)
        mean = self.sums / self.count
        return mean, np.sqrt(np.maximum(self.squares / self.count - mean**2, 0))


class Minibatch(NamedTuple):
    features: torch.Tensor  # standardised
    shares: torch.Tensor
    actions: torch.Tensor  # squashed
    targets: torch.Tensor


def cautious(values: torch.Tensor, shares: torch.Tensor) -> torch.Tensor:
    """Of two critics' vectors, (2, rows, objectives), mostly the one that is lower under each row's weights.

    With the lower alone, a walker that has learned to stand never tries to move.
    """
    utilities = (values * shares).sum(dim=-1, keepdim=True)
    return torch.lerp(values[1], values[0], torch.where(utilities[0] <= utilities[1], _LOWER, 1 - _LOWER))


class ActorCriticUpdater(ReplayUpdater):
    """`online` is the actor."""

    saved = (*ReplayUpdater.saved, "critics", "target_critics", "links", "feature_moments", "reward_moments")
    default_rows = 1_000_000

    def __init__(self, model: Any, seed: np.random.SeedSequence, device: Any = None) -> None:
        super().__init__(model, seed, device)
        settings = self.settings
        with seeded_torch(model.spec.seed + 1):
            critics = TwinCritics(model.inputs, model.n_objectives, model.action_size, settings.hidden_sizes)
        model.standardiser.to(model.device)
        self.critics = OnlineNetwork(critics.to(model.device), settings.tau, settings.grad_clip)
        self.links = StepLinks()
        self.feature_moments, self.reward_moments = (
            Moments(model.inputs.vector_size),
            Moments(model.n_objectives),
        )
        # Values sum many rewards, and a network is slow to reach outputs in the hundreds.
        self.value_unit = min(1 / max(1 - model.gamma, 1e-9), model.env.horizon) ** 0.5

    @property
    def target_critics(self) -> np.ndarray:
        return self.critics.target_parameters()

    @target_critics.setter
    def target_critics(self, parameters: np.ndarray) -> None:
        self.critics.set_target_parameters(parameters)

    def rows_of(self, fragment: Fragment) -> Arrays:
        model = self.model
        columns = {
            "features": model.features(fragment.observations),
            "actions": model.action_range.to_squashed(fragment.actions),
            "rewards": fragment.rewards,
            "discounts": fragment.discounts,
            "next_features": model.features(fragment.next_observations),
            "shares": fragment.extras[SHARES],
        }
        floats = {name: np.asarray(column, np.float32) for name, column in columns.items()}
        return floats | {"gaps": self.links.gaps(fragment)}

    def observe(self, fragment: Fragment, rows: Arrays, is_warm: bool) -> bool:
        model = self.model
        model.standardiser.fit(*self.feature_moments.add(rows["features"][:, : model.inputs.vector_size]))
        sizes = np.hypot(*self.reward_moments.add(fragment.rewards))
        model.scale = np.where(sizes > 0, sizes, 1.0)
        return is_warm

    def minibatches(self, count: int) -> list[Minibatch]:
        """Returns of every length up to `n_step`. Some rows get fresh weights in place of their own."""
        model, replay, rng, size = self.model, self.replay, self.rng, count * self.settings.batch_size
        lasts = replay.draw(size, rng, replay.added)
        stretches = stretches_ending_at(replay, lasts, rng.integers(self.settings.n_step, size=size) + 1)
        first, last = replay.take(stretches.firsts), replay.take(lasts)
        is_relabelled = rng.random((size, 1)) < _RELABELLED_SHARE
        shares = model.tensor(
            np.where(is_relabelled, draw_shares(size, model.n_objectives, rng), first["shares"])
        )
        ahead = model.standardiser(model.tensor(last["next_features"]))
        noise = model.tensor(
            rng.normal(0, _TARGET_NOISE * model.action_range.noise_scale, (size, model.action_size))
        )
        next_actions = (model.network(ahead, shares).tanh() + noise).clamp(-1, 1)
        values = cautious(self.critics.target(ahead, shares, next_actions), shares)
        rewards = model.tensor(stretches.rewards / (model.scale * self.value_unit))
        targets = rewards + model.tensor(stretches.discounts)[:, None] * values
        columns = (
            model.standardiser(model.tensor(first["features"])),
            shares,
            model.tensor(first["actions"]),
            targets,
        )
        return list(map(Minibatch, *(each.split(self.settings.batch_size) for each in columns)))

    def update(self, count: int) -> torch.Tensor:
        actor, critics = self.online.network, self.critics.network
        with torch.no_grad():
            minibatches = self.minibatches(count)
        for features, shares, actions, targets in minibatches:
            loss = functional.mse_loss(critics(features, shares, actions), targets.expand(2, -1, -1))
            self.critics.step(loss, self.lr)
            self.updates += 1
            if self.updates % _UPDATES_PER_ACTOR_UPDATE == 0:
                logits = actor(features, shares)
                utilities = (critics(features, shares, logits.tanh(), critics=1)[0] * shares).sum(dim=1)
                self.online.step(_LOGIT_COST * logits.square().mean() - utilities.mean(), self.lr)
        self.critics.update_target(count)
        self.online.update_target(count)
        return loss
