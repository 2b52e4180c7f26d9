"""Soft actor-critic (Haarnoja et al., ICML 2018) with vector values, for all weights w at once.

Q(s, a, w) <- r + gamma · Q(s', a', w), where a' is drawn from actor(s', w)
actor(s, w) climbs w · Q(s, a, w) and its own entropy
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional

from rllib_pareto.algorithms.actor_critic.explorer import draw_shares
from rllib_pareto.algorithms.actor_critic.networks import Critic
from rllib_pareto.algorithms.deep.model import seeded_torch
from rllib_pareto.algorithms.deep.online_network import OnlineNetwork
from rllib_pareto.algorithms.deep.updater import Regime, ReplayUpdater
from rllib_pareto.core.fragment import Fragment
from rllib_pareto.core.model import Arrays
from rllib_pareto.core.state import Stateful

_ACTOR_LR_SHARE, _ACTOR_TAU_SHARE = 0.5, 0.4  # of the critic's
_UPDATES_PER_ACTOR_UPDATE = 2
_ENTROPY_DECAY_UPDATES = 10_000
_VALUE_UNIT_SHARE = 0.3  # of the steps that a return sums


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
    noise: torch.Tensor  # for the actor's draws


def draw(gaussian: tuple[torch.Tensor, torch.Tensor], noise: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """Squashed actions, and an estimate of the entropy of each, but for a constant."""
    means, log_deviations = gaussian
    logits = torch.addcmul(means, log_deviations.exp(), noise)
    log_slopes = 2 * (logits - functional.softplus(2 * logits))  # of tanh, less log 4
    return logits.tanh(), log_deviations + log_slopes


class ActorCriticUpdater(ReplayUpdater):
    """`online` is the actor. The critic estimates a return less the return of average steps."""

    saved = (*ReplayUpdater.saved, "critic", "target_critic", "feature_moments", "step_moments")
    default_rows = 1_000_000

    def __init__(self, model: Any, seed: np.random.SeedSequence, device: Any = None) -> None:
        super().__init__(model, seed, device)
        settings = self.settings
        with seeded_torch(model.spec.seed + 1):
            critic = Critic(model.inputs, model.n_objectives, model.action_size, settings.hidden_sizes)
        model.standardiser.to(model.device)
        self.critic = OnlineNetwork(critic.to(model.device), settings.tau, settings.grad_clip)
        self.regime = Regime(settings.n_step)
        self.online.tau *= _ACTOR_TAU_SHARE
        self._entropy_shares = model.tensor(model.action_range.noise_scale)
        self.feature_moments = Moments(model.inputs.vector_size)
        self.step_moments = Moments(model.n_objectives + 1)  # of the rewards and the discount
        # Values sum many rewards, and a network is slow to reach outputs in the hundreds.
        self.steps_summed = min(1 / max(1 - model.gamma, 1e-9), model.env.horizon)
        self.value_unit = max(1.0, _VALUE_UNIT_SHARE * self.steps_summed)

    @property
    def target_critic(self) -> np.ndarray:
        return self.critic.target_parameters()

    @target_critic.setter
    def target_critic(self, parameters: np.ndarray) -> None:
        self.critic.set_target_parameters(parameters)

    def rows_of(self, fragment: Fragment) -> Arrays:
        model = self.model
        columns = {
            "features": model.features(fragment.observations),
            "actions": model.action_range.to_squashed(fragment.actions),
            "rewards": fragment.rewards,
            "discounts": fragment.discounts,
            "next_features": model.features(fragment.next_observations),
        }
        return {name: np.asarray(column, np.float32) for name, column in columns.items()}

    def observe(self, fragment: Fragment, rows: Arrays, is_warm: bool) -> bool:
        model = self.model
        model.standardiser.fit(*self.feature_moments.add(rows["features"][:, : model.inputs.vector_size]))
        means, deviations = self.step_moments.add(np.column_stack([fragment.rewards, fragment.discounts]))
        sizes = np.hypot(means, deviations)[:-1]
        model.scale = np.where(sizes > 0, sizes, 1.0)
        self._centre = means[:-1] / max(1 - means[-1], 1 / self.steps_summed)
        return is_warm

    def minibatches(self, count: int) -> list[Minibatch]:
        """Each row has fresh weights."""
        model, rng, size, rows = self.model, self.rng, count * self.settings.batch_size, self.sample(count)
        shares = model.tensor(draw_shares(size, model.n_objectives, rng))
        next_noise, noise = model.tensor(rng.standard_normal((2, size, model.action_size), np.float32))
        ahead = model.standardiser(model.tensor(rows["next_features"]))
        next_actions, _ = draw(self.online.network(ahead, shares), next_noise)
        discounts = rows["discounts"][:, None]
        rewards = (rows["rewards"] - (1 - discounts) * self._centre) / (model.scale * self.value_unit)
        values = self.critic.target(ahead, shares, next_actions)
        targets = model.tensor(rewards) + model.tensor(discounts) * values
        features = model.standardiser(model.tensor(rows["features"]))
        columns = features, shares, model.tensor(rows["actions"]), targets, noise
        return list(map(Minibatch, *(each.split(self.settings.batch_size) for each in columns)))

    @property
    def entropy_weight(self) -> float:
        """In the critic's units. It falls, since a very random actor's mean actions are not the best."""
        return self.settings.entropy_weight / self.value_unit / (1 + self.updates / _ENTROPY_DECAY_UPDATES)

    def update(self, count: int) -> torch.Tensor:
        with torch.no_grad():
            minibatches = self.minibatches(count)
        for rows in minibatches:
            values = self.critic.network(rows.features, rows.shares, rows.actions)
            loss = functional.mse_loss(values, rows.targets)
            self.critic.step(loss, self.lr)
            self.updates += 1
            if self.updates % _UPDATES_PER_ACTOR_UPDATE == 0:
                self.online.step(self._actor_loss(rows), _ACTOR_LR_SHARE * self.lr)
        self.critic.update_target(count)
        self.online.update_target(count)
        return loss

    def _actor_loss(self, rows: Minibatch) -> torch.Tensor:
        actions, entropies = draw(self.online.network(rows.features, rows.shares), rows.noise)
        critic: Any = self.critic.target
        advantages = critic.advantages(rows.features, rows.shares, actions)
        utilities = (advantages * rows.shares).sum(dim=1)
        return -utilities.add(entropies @ self._entropy_shares, alpha=self.entropy_weight).mean()
