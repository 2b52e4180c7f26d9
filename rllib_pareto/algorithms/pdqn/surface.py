"""PDQN's default estimator: the non-dominated set as its height in each of K directions.

Tracking a target uses heights along (1, ..., 1), which also show the concave parts of a front. Holding
weights uses heights along the weights, which stay exact under chance, since they are linear.
"""

import functools
from typing import Any

import numpy as np
import torch
from scipy.optimize import nnls
from scipy.spatial.distance import cdist
from torch import nn
from torch.nn import functional

from rllib_pareto.algorithms.deep.base import Transitions
from rllib_pareto.algorithms.deep.encoders import ActionHead
from rllib_pareto.algorithms.deep.networks import Trainee, to_numpy
from rllib_pareto.algorithms.deep.returns import farthest_points
from rllib_pareto.algorithms.deep.vector import VectorModule
from rllib_pareto.algorithms.pdqn import maths
from rllib_pareto.core.model import Arrays

# Targets may pass the best return seen by this share of the range, which stops runaway maxima.
_HEADROOM = 0.25
_MARGIN, _MARGIN_WEIGHT = 0.02, 0.03
_HALVING_COST = 2.0  # in units of `scale`


class SurfaceModule(VectorModule):
    """The network gives, per action, the reward R and the K heights ND of the next state's set."""

    kind = "PDQN"

    def build_network(self) -> nn.Module:
        self.preference_grid = self.scaled_preferences()
        is_linear = self.settings.mode == "weights" or (
            self.problem.continuing and self.settings.mode == "auto"
        )
        count = max(len(self.preference_grid), 0 if is_linear else self.settings.directions)
        self._set_directions(np.zeros((count, self.n_objectives)), np.ones(self.n_objectives))
        return ActionHead(
            self.make_encoder(), self.n_actions, self.n_objectives + count, self.problem.continuing
        )

    def _set_directions(self, directions: np.ndarray, top: np.ndarray) -> None:
        self.directions, self.top = directions.astype(np.float32), top.astype(np.float32)
        self._axes = tuple(np.ascontiguousarray(axis) for axis in self.directions.T)
        self._at_end = -self.directions.max(axis=1)  # the heights of {0}
        self._highest = (self.top - self.directions).min(axis=1)

    def fit(self, returns_to_go: np.ndarray, trainee: Trainee, rng: np.random.Generator) -> None:
        """Directions go through the best returns-to-go themselves: between two, a backup cuts the corner."""
        if not self.tracks:
            return
        count, size = self.directions.shape
        chosen = farthest_points(maths.directions_of(returns_to_go), count)
        ends = chosen[rng.integers(len(chosen), size=(2, count - len(chosen)))]
        spare = ends[0] + rng.uniform(-0.25, 1.25, (len(ends[0]), 1)) * (ends[1] - ends[0])
        directions = np.concatenate([chosen, maths.directions_of(spare + rng.normal(0, 0.02, spare.shape))])
        sources = np.r_[np.arange(size), size + cdist(directions, self.directions).argmin(axis=1)]
        blocks = np.arange(self.network.last.out_features // len(sources))
        trainee.reindex("last", torch.as_tensor((blocks[:, None] * len(sources) + sources).ravel()))
        self._set_directions(directions, returns_to_go.max(axis=0) + _HEADROOM)

    def _estimate(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        with torch.inference_mode():
            outputs = to_numpy(self.network(self.tensor(self.features(observations))))
        return outputs[..., : self.n_objectives], outputs[..., self.n_objectives :]

    def _q_sets(self, rewards: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        surfaces = outputs + self._at_end / 2  # so that an untrained network starts in the right shape
        return rewards[:, :, None] + np.float32(self.gamma) * (self.directions + surfaces[..., None])

    def goal_scores(self, observations: np.ndarray, goals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rewards, outputs = self._estimate(observations)
        aims = maths.directions_of(goals / self.scale).astype(np.float32)
        return maths.heights(self._q_sets(rewards, outputs), aims[:, None, None]), rewards * self.scale

    def weight_scores(self, observations: np.ndarray, weights: np.ndarray) -> np.ndarray:
        rewards, outputs = self._estimate(observations)
        scaled = weights * self.scale
        scaled /= scaled.sum(axis=1, keepdims=True)
        is_shared = len(scaled) == 1 or (scaled == scaled[0]).all()
        mixtures = np.array(
            [self._mixture(tuple(row)) for row in scaled[: 1 if is_shared else None].tolist()]
        )
        ahead = outputs[..., : mixtures.shape[1]] @ mixtures[..., None]
        return (rewards @ scaled[..., None] + self.gamma * ahead)[..., 0]

    @functools.cached_property
    def _mixture(self) -> "functools._lru_cache_wrapper[np.ndarray]":
        """How to combine the nearest heads into a head for any weights."""
        grid = self.preference_grid

        @functools.lru_cache(maxsize=256)
        def mixture(weights: tuple[float, ...]) -> np.ndarray:
            nearest = np.linalg.norm(grid - weights, axis=1).argsort()[: len(weights)]
            shares = np.zeros(len(grid))
            shares[nearest] = nnls(grid[nearest].T, np.array(weights))[0]
            return shares / shares.sum()

        return mixture

    def behaviour_scores(self, observations: np.ndarray, aims: np.ndarray) -> np.ndarray:
        if self.settings.behaviour == "preference":
            return super().behaviour_scores(observations, aims)
        if self.tracks:
            return self.volumes(self._q_sets(*self._estimate(observations)))
        # Heights along weights give no points to take a volume of; their mean is the expected utility.
        return self.weight_scores(observations, self.preferences().mean(axis=0, keepdims=True))

    def targets(self, trainee: Any, batch: Transitions, rng: np.random.Generator) -> tuple[torch.Tensor, ...]:
        size, ahead = self.n_objectives, self.network(batch.next_features)
        rewards = (ahead if self.settings.target_reward_estimator else trainee(batch.next_features))[
            ..., :size
        ]
        goes_on = batch.discounts[:, None] > 0
        if self.tracks:
            surfaces = to_numpy(ahead[..., size:]) + self._at_end / 2
            union = maths.union_heights(
                to_numpy(rewards.contiguous()),
                surfaces,
                to_numpy(batch.next_legal),
                np.float32(self.gamma),
                self._axes,
            )
            outputs = self.tensor(np.minimum(union, self._highest) - self._at_end / 2)
            heights = torch.where(goes_on, outputs[batch.next_rows], self.tensor(self._at_end / 2))
        else:
            grid = self.tensor(self.preference_grid)
            values = (rewards @ grid.T).add_(ahead[..., size : size + len(grid)], alpha=self.gamma)
            heights = (
                values.masked_fill_(~batch.next_legal[..., None], -torch.inf).amax(dim=1)[batch.next_rows]
                * goes_on
            )
        shares = torch.cat([torch.full((each,), 1 / each) for each in (size, heights.shape[1])]).to(
            self.device
        )
        wanted = torch.cat([batch.rewards / self.tensor(self.scale), heights], dim=1)
        shares = (shares / self.settings.batch_size).expand_as(wanted)
        if batch.reached is None:
            return wanted, shares
        # A return that was collected is a lower bound, and it passes along a whole episode at once.
        reached = to_numpy(batch.reached) / self.scale
        rows = np.flatnonzero(np.isfinite(reached[:, 0]))
        after = (reached[rows] - to_numpy(wanted[rows, :size])) / self.gamma
        collected = functools.reduce(np.minimum, (after[:, [i]] - axis for i, axis in enumerate(self._axes)))
        wanted[rows, size:] = wanted[rows, size:].maximum(self.tensor(collected - self._at_end / 2))
        return wanted, shares, self.tensor(maths.directions_of(reached))

    @property
    def rehearsed_rows(self) -> int:
        return int(self.settings.batch_size * self.settings.rehearsal) if self.tracks else 0

    def loss(
        self, trainee: Any, features: torch.Tensor, actions: torch.Tensor, *targets: torch.Tensor
    ) -> torch.Tensor:
        wanted, shares, *rehearsal = targets  # R and ND count equally, however many outputs each has
        if not rehearsal:
            outputs = trainee.of_actions(features, actions)[:, : wanted.shape[1]]
            if self.problem.continuing:
                shares = shares * self._emphasis(outputs.detach())
            return (functional.huber_loss(outputs, wanted, reduction="none") * shares).sum()
        outputs, rows = trainee(features), slice(-self.rehearsed_rows, None)
        errors = functional.huber_loss(outputs[torch.arange(len(actions)), actions], wanted, reduction="none")
        return (errors * shares).sum() + self._margin_loss(outputs[rows], actions[rows], rehearsal[0][rows])

    def _emphasis(self, outputs: torch.Tensor) -> torch.Tensor:
        """Rows count less the more they cost, or jams would take the accuracy that good states need.

        The cost is the estimated one: weighing by the observed reward would bias the means.
        """
        costs = -outputs[:, : self.n_objectives].clamp(max=0).sum(dim=1, keepdim=True)
        emphasis = 1 / (_HALVING_COST + costs)
        return emphasis / emphasis.mean()

    def _margin_loss(self, outputs: torch.Tensor, actions: torch.Tensor, aims: torch.Tensor) -> torch.Tensor:
        """Ranks a best episode's action first, by a margin, for that episode's own return.

        On long episodes the true gaps between actions are smaller than a network's errors.
        """
        size, rows = self.n_objectives, np.arange(len(actions))
        values, aimed, taken = to_numpy(outputs), to_numpy(aims), to_numpy(actions)
        gaps = self._q_sets(values[..., :size], values[..., size:]) - np.nan_to_num(aimed)[:, None, None]
        by_point = functools.reduce(np.minimum, np.moveaxis(gaps, -1, 0))
        points, heights = by_point.argmax(axis=-1), by_point.max(axis=-1) + _MARGIN
        heights[rows, taken] -= _MARGIN
        # The hinge is linear in the two heights that decide it, so only its gradient is written down.
        rivals, gradient = heights.argmax(axis=1), np.zeros_like(values)
        push = np.isfinite(aimed[:, 0]) * (_MARGIN_WEIGHT / len(rows))
        gradient[rows, rivals, size + points[rows, rivals]] += push
        gradient[rows, taken, size + points[rows, taken]] -= push
        return (outputs * self.tensor(gradient)).sum() - float((values * gradient).sum())

    def get_arrays(self) -> Arrays:
        return super().get_arrays() | {"directions": self.directions.copy(), "top": self.top.copy()}

    def set_arrays(self, arrays: Arrays) -> None:
        super().set_arrays(arrays)
        self._set_directions(arrays["directions"], arrays["top"])
