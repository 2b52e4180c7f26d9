"""The published estimator (Reymond and Nowé 2019; thesis 2.3.2): (s, a, o_1..o_{d-1}) gives the best o_d."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from rllib_pareto.algorithms.deep.base import Transitions
from rllib_pareto.algorithms.deep.encoders import ActionHead
from rllib_pareto.algorithms.deep.networks import Trainee, to_numpy
from rllib_pareto.algorithms.deep.vector import VectorModule
from rllib_pareto.core.model import Arrays
from rllib_pareto.pareto.indicators import simplex_weights

_KNOTS, _WIDTH = 32, 48
_BELOW_WORST = 0.5  # of the range: the value of a sample that no return reaches


class SampledNetwork(nn.Module):
    def __init__(self, module: "SampledModule") -> None:
        super().__init__()
        self.reward = ActionHead(module.make_encoder(), module.n_actions, module.n_objectives)
        self.state = ActionHead(module.make_encoder(), module.n_actions, _WIDTH)
        self.sample = nn.Linear((module.n_objectives - 1) * _KNOTS, _WIDTH)
        self.value = nn.Sequential(nn.ReLU(), nn.Linear(_WIDTH, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, 1))

    def last_objective(self, states: torch.Tensor, ramps: torch.Tensor) -> torch.Tensor:
        """Embeddings (..., width) and samples (..., points, ramps) give (..., points)."""
        return self.value(states[..., None, :] + self.sample(ramps))[..., 0]


class SampledModule(VectorModule):
    kind = "PDQN/sampled"

    def build_network(self) -> nn.Module:
        if self.n_objectives < 2:
            raise ValueError('The sampled estimator needs at least two objectives. Use estimator="surface".')
        # Samples enter as ramps between quantiles of the returns, so that a network can place sharp steps.
        self.knots = np.tile(np.linspace(0, 1, _KNOTS + 1), (self.n_objectives - 1, 1))
        self.worst = np.array(-1.0)
        return SampledNetwork(self)

    @property
    def needs_returns(self) -> bool:
        return True

    def fit(self, returns_to_go: np.ndarray, trainee: Trainee, rng: np.random.Generator) -> None:
        for i, values in enumerate(returns_to_go.T[:-1]):
            distinct = np.unique(values.round(6))
            ends = np.r_[distinct, distinct[-1] + 0.1 * max(np.ptp(distinct), 1)]
            self.knots[i] = np.quantile(ends, np.linspace(0, 1, _KNOTS + 1))
        self.worst = np.array(
            returns_to_go[:, -1].min() - _BELOW_WORST * max(np.ptp(returns_to_go[:, -1]), 1)
        )

    def _samples(self, quantiles: np.ndarray) -> np.ndarray:
        """Quantiles (..., d - 1) as scaled values of the first objectives."""
        grid = np.linspace(0, 1, _KNOTS + 1)
        return np.stack(
            [np.interp(quantiles[..., i], grid, knots) for i, knots in enumerate(self.knots)], axis=-1
        )

    def _ramps(self, samples: torch.Tensor) -> torch.Tensor:
        starts, widths = self.tensor(self.knots[:, :-1]), self.tensor(np.diff(self.knots))
        return ((samples[..., None] - starts) / widths).clamp_(0, 1).flatten(-2)

    def _best_last(self, features: torch.Tensor, rewards: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
        """(rows, actions, points): the last objective of each Q-set, given `wanted` (rows, points, d - 1)."""
        left = (wanted[:, None] - rewards[:, :, None, :-1]) / self.gamma
        ahead = self.network.last_objective(self.network.state(features), self._ramps(left))
        return rewards[..., -1:] + self.gamma * ahead

    def goal_scores(self, observations: np.ndarray, goals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        with torch.inference_mode():
            features = self.tensor(self.features(observations))
            rewards = self.network.reward(features)
            scores = self._best_last(features, rewards, self.tensor(goals / self.scale)[:, None, :-1])
        return to_numpy(scores[..., 0]), to_numpy(rewards) * self.scale

    def _q_sets(self, observations: np.ndarray) -> np.ndarray:
        samples = self._samples(simplex_weights(self.n_objectives, self.settings.sample_points)[:, :-1])
        with torch.inference_mode():
            features = self.tensor(self.features(observations))
            last = to_numpy(
                self.network.last_objective(self.network.state(features), self._ramps(self.tensor(samples)))
            )
            rewards = to_numpy(self.network.reward(features))
        points = np.concatenate(
            [np.broadcast_to(samples, (*last.shape, samples.shape[1])), last[..., None]], axis=-1
        )
        return rewards[:, :, None] + self.gamma * points

    def weight_scores(self, observations: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return (self._q_sets(observations) * (weights * self.scale)[:, None, None]).sum(axis=-1).max(axis=-1)

    def behaviour_scores(self, observations: np.ndarray, aims: np.ndarray) -> np.ndarray:
        if self.settings.behaviour == "hypervolume":
            return self.volumes(self._q_sets(observations))
        return super().behaviour_scores(observations, aims)

    def plans(self, starts: Sequence[Any], limit: int) -> Sequence[np.ndarray]:
        """A return lies on the edge of a cliff, so each target is set halfway back to the next lower one."""
        plans = np.array(super().plans(starts, limit))
        for column in plans.T[1:-1] if self.tracks else ():
            levels = np.unique(np.r_[column, min(column.min(), 0)])
            column[:] = (column + levels[np.maximum(np.searchsorted(levels, column) - 1, 0)]) / 2
        return list(plans)

    def targets(self, trainee: Any, batch: Transitions, rng: np.random.Generator) -> tuple[torch.Tensor, ...]:
        """A sample under the front takes the value that dominates it; one beyond it, less than the worst."""
        worst, shape = (
            float(self.worst),
            (len(batch.next_features), self.settings.sample_points, self.n_objectives - 1),
        )
        quantiles = (np.arange(shape[1])[:, None] + rng.random(shape)) / shape[1] * 1.05 - 0.05
        samples = self.tensor(self._samples(rng.permuted(quantiles, axis=1)))
        rewards = (self.network if self.settings.target_reward_estimator else trainee).reward(
            batch.next_features
        )
        ahead = self._best_last(batch.next_features, rewards, samples)
        union = ahead.masked_fill(~batch.next_legal[..., None], -torch.inf).amax(dim=1).clamp_(min=worst)
        at_end = torch.where(
            (samples <= self.tensor(np.diff(self.knots).min(axis=1))).all(dim=-1), 0.0, worst
        )
        values = torch.where(batch.discounts[:, None] > 0, union[batch.next_rows], at_end[batch.next_rows])
        return self._ramps(samples)[batch.next_rows], values, batch.rewards / self.tensor(self.scale)

    def loss(
        self, trainee: Any, features: torch.Tensor, actions: torch.Tensor, *targets: torch.Tensor
    ) -> torch.Tensor:
        ramps, values, rewards = targets
        predicted = trainee.last_objective(trainee.state.of_actions(features, actions), ramps)
        reward_error = functional.mse_loss(trainee.reward.of_actions(features, actions), rewards)
        return functional.smooth_l1_loss(predicted, values, beta=0.1) + reward_error

    def get_arrays(self) -> Arrays:
        return super().get_arrays() | {"knots": self.knots.copy(), "worst": self.worst.copy()}

    def set_arrays(self, arrays: Arrays) -> None:
        super().set_arrays(arrays)
        self.knots, self.worst = arrays["knots"].copy(), arrays["worst"].copy()
