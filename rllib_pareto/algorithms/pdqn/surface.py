"""PDQN's default estimator: the non-dominated set ND as its height in each of K directions.

`tracking.py` and `holding.py` have the score and the update of each mode.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from rllib_pareto.algorithms.deep.encoders import ActionHead
from rllib_pareto.algorithms.deep.model import Batch
from rllib_pareto.algorithms.deep.online_network import OnlineNetwork, to_numpy
from rllib_pareto.algorithms.deep.vector_model import VectorModel
from rllib_pareto.algorithms.pdqn import maths
from rllib_pareto.algorithms.pdqn.holding import SurfaceHolding
from rllib_pareto.algorithms.pdqn.settings import PDQNSettings
from rllib_pareto.algorithms.pdqn.tracking import SurfaceTracking
from rllib_pareto.core.model import Arrays
from rllib_pareto.core.preferences import Preference, Weights

# Targets may pass the best return seen by this share of the range, which stops runaway maxima.
_HEADROOM = 0.25


class SurfaceEstimates(NamedTuple):
    """In units of the model's `scale`."""

    rewards: np.ndarray  # R: (rows, actions, objectives)
    heights: np.ndarray  # ND of the state that each action leads to: (rows, actions, K)


@functools.cache
def _column_shares(objectives: int, columns: int, rows: int, device: torch.device) -> torch.Tensor:
    """R and ND count equally, however many outputs each has."""
    parts = (objectives, columns - objectives)
    return torch.cat([torch.full((each,), 1 / each / rows, device=device) for each in parts])


class SurfaceModel(VectorModel):
    settings_class = PDQNSettings
    tracking_class = SurfaceTracking
    holding_class = SurfaceHolding

    def build_network(self) -> nn.Module:
        mode = self.settings.mode
        never_tracks = mode == "weights" or (mode == "auto" and self.env.continuing)
        count = max(len(self.weight_grid), 0 if never_tracks else self.settings.directions)
        self._set_directions(np.zeros((count, self.n_objectives)), np.ones(self.n_objectives))
        return ActionHead(self.make_encoder(), self.n_actions, self.n_objectives + count, self.env.continuing)

    def _set_directions(self, directions: np.ndarray, top: np.ndarray) -> None:
        self.directions, self.top = directions.astype(np.float32), top.astype(np.float32)
        self.axes = tuple(np.ascontiguousarray(axis) for axis in self.directions.T)
        # Added to the outputs, so that an untrained network starts in the right shape: halfway to {0}.
        self.offsets = -self.directions.max(axis=1) / 2
        self.highest = (self.top - self.directions).min(axis=1)

    def fit(self, returns_to_go: np.ndarray, online: OnlineNetwork, rng: np.random.Generator) -> None:
        """Directions go through the best returns-to-go themselves: between two, a backup cuts the corner."""
        if not self.is_tracking:
            return
        count, size = self.directions.shape
        chosen = maths.farthest_points(maths.directions_of(returns_to_go), count)
        ends = chosen[rng.integers(len(chosen), size=(2, count - len(chosen)))]
        spare = ends[0] + rng.uniform(-0.25, 1.25, (len(ends[0]), 1)) * (ends[1] - ends[0])
        directions = np.concatenate([chosen, maths.directions_of(spare + rng.normal(0, 0.02, spare.shape))])
        nearest = np.linalg.norm(directions[:, None] - self.directions, axis=-1).argmin(axis=1)
        sources = np.r_[np.arange(size), size + nearest]
        blocks = np.arange(self.network.last.out_features // len(sources))
        online.reindex("last", torch.as_tensor((blocks[:, None] * len(sources) + sources).ravel()))
        self._set_directions(directions, returns_to_go.max(axis=0) + _HEADROOM)

    @property
    def imitation_share(self) -> float:
        return self.settings.rehearsal

    def split(self, outputs: Any) -> SurfaceEstimates:
        return SurfaceEstimates(outputs[..., : self.n_objectives], outputs[..., self.n_objectives :])

    def estimate(self, rows: np.ndarray) -> SurfaceEstimates:
        with torch.inference_mode():
            return self.split(to_numpy(self.network(self.tensor(self.features(rows)))))

    def q_sets(self, estimates: SurfaceEstimates) -> np.ndarray:
        """R ⊕ gamma·ND. The heights give points only while tracking."""
        surfaces = (estimates.heights + self.offsets)[..., None]
        return estimates.rewards[:, :, None] + np.float32(self.gamma) * (self.directions + surfaces)

    def action_scores(self, estimates: SurfaceEstimates, preference: Any) -> np.ndarray:
        return self.mode.scores(estimates, preference.vector)

    def exploration_scores(self, estimates: SurfaceEstimates, preference: Preference) -> np.ndarray:
        if self.settings.behaviour == "preference":
            return self.action_scores(estimates, preference)
        if self.is_tracking:
            return self.hypervolumes(estimates)
        # Heights along weights give no points to take a volume of; their mean is the expected utility.
        return self.action_scores(estimates, Weights(self.grid_weights().mean(axis=0)))

    def targets(self, online: Any, batch: Batch, rng: np.random.Generator) -> tuple[torch.Tensor, ...]:
        ahead: Any = self.split(self.network(batch.next_features))
        rewards = (
            ahead.rewards
            if self.settings.target_reward_estimator
            else self.split(online(batch.next_features)).rewards
        )
        heights, *imitated = self.mode.targets(rewards, ahead.heights, batch)
        return torch.cat([batch.rewards / self.tensor(self.scale), heights], dim=1), *imitated

    def loss(
        self, online: Any, features: torch.Tensor, actions: torch.Tensor, *targets: torch.Tensor
    ) -> torch.Tensor:
        return self.mode.loss(online, features, actions, *targets)

    def regression_errors(self, outputs: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
        """Each output's part of the loss."""
        errors = functional.huber_loss(outputs, wanted, reduction="none", delta=self.huber_delta)
        return errors * _column_shares(self.n_objectives, wanted.shape[1], len(wanted), self.device)

    def get_arrays(self) -> Arrays:
        return super().get_arrays() | {"directions": self.directions.copy(), "top": self.top.copy()}

    def set_arrays(self, arrays: Arrays) -> None:
        super().set_arrays(arrays)
        self._set_directions(arrays["directions"], arrays["top"])
