"""A module that holds a torch network, and the updater that trains it from a replay."""

import hashlib
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from ray.rllib.policy.sample_batch import SampleBatch
from torch import nn

from rllib_pareto.algorithms.deep import defaults
from rllib_pareto.algorithms.deep.networks import Trainee, to_numpy
from rllib_pareto.algorithms.deep.replay import Replay
from rllib_pareto.core.env_info import Problem
from rllib_pareto.core.model import DISCOUNTS, Arrays, ParetoModule, Updater
from rllib_pareto.core.process import flushed_denormals

_LEAST_LR_SHARE = 0.05
_RECENT_STEPS = 4_000
_UPDATES_PER_TARGET = 10


class Transitions(NamedTuple):
    features: torch.Tensor
    actions: torch.Tensor
    rewards: torch.Tensor  # in the env's units
    discounts: torch.Tensor
    # Of the distinct next observations; `next_rows` says which belongs to each transition.
    next_features: torch.Tensor
    next_legal: torch.Tensor
    next_rows: torch.Tensor
    # For the last rows of each batch, which come from the best episodes: their returns-to-go. Otherwise NaN.
    reached: torch.Tensor | None = None


class NetworkModule(ParetoModule):
    @classmethod
    def default_settings(cls, problem: Problem) -> dict[str, Any]:
        if problem.traffic == "lanes":
            return defaults.LANES
        return defaults.CONTINUING if problem.continuing else defaults.EPISODIC

    def setup(self) -> None:
        super().setup()
        self.device = torch.device("cpu")
        self.version = 0  # counts the times that weights were set from outside
        self.storage_type: type = np.float16 if self.problem.traffic == "lanes" else np.float32
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.settings.seed)
            self.network: Any = self.build_network().eval()

    def build_network(self) -> nn.Module:
        raise NotImplementedError

    def features(self, observations: np.ndarray) -> np.ndarray:
        """Float32 network inputs for flat observations."""
        raise NotImplementedError

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device)

    def targets(self, trainee: Any, batch: Transitions, rng: np.random.Generator) -> tuple[torch.Tensor, ...]:
        """What `loss` needs, with a row per transition. `self.network` is the target network."""
        raise NotImplementedError

    def loss(
        self, trainee: Any, features: torch.Tensor, actions: torch.Tensor, *targets: torch.Tensor
    ) -> torch.Tensor:
        raise NotImplementedError

    def get_arrays(self) -> Arrays:
        return {
            f"network.{name}": to_numpy(value).copy() for name, value in self.network.state_dict().items()
        }

    def set_arrays(self, arrays: Arrays) -> None:
        self.network.load_state_dict(
            {name: torch.tensor(arrays[f"network.{name}"]) for name in self.network.state_dict()}
        )
        self.version += 1


class ReplayUpdater(Updater):
    saved: ClassVar[tuple[str, ...]] = (
        "trainee",
        "replay",
        "rng",
        "updates",
        "owed",
        "decay_from",
        "mean_loss",
    )

    def __init__(self, module: NetworkModule, learner: Any, seed: np.random.SeedSequence) -> None:
        super().__init__(module, learner, seed)
        module.device = torch.device(learner.device or "cpu")
        self.trainee = Trainee(module.network.to(module.device), self.settings.tau, self.settings.grad_clip)
        self.replay, self.rng = Replay(self.settings.replay_capacity), np.random.default_rng(seed)
        self.updates = self.decay_from = 0
        self.owed = self.mean_loss = 0.0
        self._version = module.version

    def learn(self, batch: SampleBatch, env_steps: int) -> None:
        module = self.module
        if self._version != module.version:
            self.trainee.follow_average()
            self._version = module.version
        legal = module.legal_actions(batch[SampleBatch.NEXT_OBS])
        next_features = module.features(batch[SampleBatch.NEXT_OBS]).astype(module.storage_type)
        self.replay.add(
            {
                "features": module.features(batch[SampleBatch.OBS]).astype(module.storage_type),
                "actions": np.asarray(batch[SampleBatch.ACTIONS], np.int64),
                "rewards": np.asarray(batch[SampleBatch.REWARDS], np.float32),
                "discounts": np.asarray(batch[DISCOUNTS], np.float32),
                "next_features": next_features,
                "next_hashes": np.array(
                    [hashlib.blake2b(row, digest_size=8).digest() for row in next_features], "S8"
                ).view(np.int64),
                "next_legal": legal | ~legal.any(axis=1, keepdims=True),
            }
        )
        is_ready = self.prepare(
            batch, module.steps + env_steps >= self.settings.num_steps_sampled_before_learning_starts
        )
        self.owed += is_ready * env_steps * self.settings.updates_per_step
        with flushed_denormals():
            while count := min(int(self.owed), _UPDATES_PER_TARGET):
                self._update(count)
                self.owed -= count

    def prepare(self, batch: SampleBatch, is_warm: bool) -> bool:
        """Take note of a fragment, and say whether updates can run."""
        return is_warm

    @property
    def lr(self) -> float:
        """It falls with the updates made, not towards an end, so it suits a run of any length."""
        share = 1 / (1 + (self.updates - self.decay_from) / self.settings.lr_decay_updates)
        return self.settings.lr * max(share, _LEAST_LR_SHARE)

    def draw(self, batches: int) -> np.ndarray:
        latest = self.replay.added
        if self.module.problem.continuing:  # the jams of the first episodes never come back, so forget them
            latest = max(_RECENT_STEPS * self.settings.agent_count, latest // 2)
        return self.replay.draw(batches * self.settings.batch_size, self.rng, latest)

    def sample(self, batches: int) -> Arrays:
        return self.replay.take(self.draw(batches))

    def _update(self, count: int) -> None:
        """Targets for several updates are formed together: small tensors cost more in calls than in sums."""
        module, size = self.module, self.settings.batch_size
        rows = self.sample(count)
        _, firsts, places = np.unique(rows.pop("next_hashes"), return_index=True, return_inverse=True)
        rows |= {
            "next_features": rows["next_features"][firsts],
            "next_legal": rows["next_legal"][firsts],
            "next_rows": places,
        }
        tensors = {name: torch.from_numpy(column).to(module.device) for name, column in rows.items()}
        batch = Transitions(
            **tensors | {name: tensors[name].float() for name in ("features", "next_features")}
        )
        with torch.no_grad():
            targets = module.targets(self.trainee.network, batch, self.rng)
        for features, actions, *wanted in zip(
            *(each.split(size) for each in (batch.features, batch.actions, *targets)), strict=True
        ):
            loss = module.loss(self.trainee.network, features, actions, *wanted)
            self.trainee.step(loss, self.lr)
            self.updates += 1
        self.trainee.update_average(count)
        self.mean_loss += 0.1 * (loss.item() - self.mean_loss)
        if not np.isfinite(self.mean_loss):
            raise FloatingPointError("The loss is no longer finite. Lower lr, or set grad_clip.")

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        self._version = self.module.version

    def statistics(self) -> dict[str, float]:
        return {
            "loss": self.mean_loss,
            "lr": self.lr,
            "updates": self.updates,
            "replay_size": len(self.replay),
        }
