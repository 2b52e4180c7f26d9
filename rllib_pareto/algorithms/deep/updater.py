"""Training a network from a replay buffer."""

import contextlib
import hashlib
from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch

from rllib_pareto.algorithms.deep.model import Batch
from rllib_pareto.algorithms.deep.online_network import OnlineNetwork
from rllib_pareto.algorithms.deep.replay import DEFAULT_ROWS, ReplayBuffer
from rllib_pareto.algorithms.deep.returns import TO_NEXT, StepLinks, stretches
from rllib_pareto.core.fragment import Fragment
from rllib_pareto.core.model import Arrays
from rllib_pareto.core.updater import Updater

_RECENT_STEPS = 4_000
_UPDATES_PER_TARGET = 10


class Regime(NamedTuple):
    """How a network trains, as far as that may change during a run."""

    n_step: int = 1  # the steps that a return sums before it bootstraps
    least_lr_share: float = 0.05  # of `lr`
    least_effort: float = 0.0  # the share of `updates_per_step` below which the updates never fall


ONE_STEP = Regime()


@contextlib.contextmanager
def _flushed_denormals() -> Iterator[None]:
    """Adam's moments for idle units shrink into numbers that the processor handles a hundred times slower."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def replay_rows(model: Any, fragment: Fragment) -> Arrays:
    legal = model.format.legal_actions(fragment.next_observations)
    next_features = model.features(fragment.next_observations).astype(model.storage_type)
    hashes = [hashlib.blake2b(row, digest_size=8).digest() for row in next_features]
    return {
        "features": model.features(fragment.observations).astype(model.storage_type),
        "actions": np.asarray(fragment.actions, np.int64),
        "rewards": np.asarray(fragment.rewards, np.float32),
        "discounts": np.asarray(fragment.discounts, np.float32),
        "next_features": next_features,
        "next_hashes": np.array(hashes, "S8").view(np.int64),
        "next_legal": legal | ~legal.any(axis=1, keepdims=True),  # a last observation may allow nothing
    }


def to_batch(rows: Arrays, device: torch.device) -> Batch:
    """Equal next steps are kept once, which in a small env saves most of the targets' cost."""
    rows = {name: column for name, column in rows.items() if name != TO_NEXT}
    discounts = rows.pop("discounts")
    keys = rows.pop("next_hashes") ^ discounts.view(np.int32)
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    rows |= {name: rows[name][firsts] for name in ("next_features", "next_legal")}
    rows |= {"next_discounts": discounts[firsts], "next_rows": places}
    tensors = {name: torch.from_numpy(column).to(device) for name, column in rows.items()}
    return Batch(**tensors | {name: tensors[name].float() for name in ("features", "next_features")})


class ReplayUpdater(Updater):
    saved: ClassVar[tuple[str, ...]] = (
        "online",
        "replay",
        "links",
        "rng",
        "updates",
        "owed",
        "decay_from",
        "mean_loss",
    )
    default_rows = DEFAULT_ROWS  # of the replay

    def __init__(self, model: Any, seed: np.random.SeedSequence, device: Any = None) -> None:
        super().__init__(model, seed)
        model.device = torch.device(device or "cpu")
        self.online = OnlineNetwork(
            model.network.to(model.device), self.settings.tau, self.settings.grad_clip
        )
        self.replay, self.rng = (
            ReplayBuffer(self.settings.replay_capacity, self.default_rows),
            np.random.default_rng(seed),
        )
        self.links, self.regime = StepLinks(), ONE_STEP
        self.updates = self.decay_from = 0
        self.owed = self.mean_loss = 0.0
        self._version = model.version

    def learn(self, fragment: Fragment, env_steps: int) -> None:
        model = self.model
        if self._version != model.version:
            self.online.copy_target()
            self._version = model.version
        rows = self.rows_of(fragment)
        self.links.add(self.replay, fragment, rows)
        is_warm = model.steps + env_steps >= self.settings.num_steps_sampled_before_learning_starts
        self.owed += self.observe(fragment, rows, is_warm) * env_steps * self.updates_per_step
        with _flushed_denormals():
            while count := min(int(self.owed), _UPDATES_PER_TARGET):
                self.mean_loss += 0.1 * (self.update(count).item() - self.mean_loss)
                self.owed -= count
                if not np.isfinite(self.mean_loss):
                    raise FloatingPointError("The loss is no longer finite. Lower lr, or set grad_clip.")

    def rows_of(self, fragment: Fragment) -> Arrays:
        return replay_rows(self.model, fragment)

    def observe(self, fragment: Fragment, rows: Arrays, is_warm: bool) -> bool:
        """Take note of a fragment and its replay rows, and say whether updates can run."""
        return is_warm

    @property
    def updates_per_step(self) -> float:
        return self.settings.updates_per_step * max(self.model.effort, self.regime.least_effort)

    @property
    def lr(self) -> float:
        """It falls with the updates made, not towards an end, so it suits a run of any length."""
        share = 1 / (1 + (self.updates - self.decay_from) / self.settings.lr_decay_updates)
        return self.settings.lr * max(share, self.regime.least_lr_share)

    def sample(self, minibatches: int) -> Arrays:
        latest = self.replay.added
        if self.model.env.continuing:  # the bad states of the first episodes never come back, so forget them
            latest = max(_RECENT_STEPS * self.model.spec.agent_count, latest // 2)
        rows = self.replay.draw(minibatches * self.settings.batch_size, self.rng, latest)
        return stretches(self.replay, rows, self.regime.n_step)

    def update(self, count: int) -> torch.Tensor:
        """Make so many updates, and give the last loss.

        Their targets are formed together: small tensors cost more in calls than in sums.
        """
        model, network = self.model, self.online.network
        batch = to_batch(self.sample(count), model.device)
        with torch.no_grad():
            targets = model.targets(network, batch, self.rng)
        columns = (each.split(self.settings.batch_size) for each in (batch.features, batch.actions, *targets))
        for minibatch in zip(*columns, strict=True):
            loss = model.loss(network, *minibatch)
            self.online.step(loss, self.lr)
            self.updates += 1
        self.online.update_target(count)
        return loss

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        self._version = self.model.version

    def statistics(self) -> dict[str, float]:
        return {
            "loss": self.mean_loss,
            "lr": self.lr,
            "updates": self.updates,
            "replay_size": len(self.replay),
            "replay_capacity": self.replay.capacity,
        }
