"""The published estimator (Reymond and Nowé 2019): (s, a, o_1..o_{d-1}) gives the best o_d."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from rllib_pareto.algorithms.deep.encoders import ActionHead
from rllib_pareto.algorithms.deep.model import Batch
from rllib_pareto.algorithms.deep.online_network import OnlineNetwork, to_numpy
from rllib_pareto.algorithms.deep.vector_model import VectorModel
from rllib_pareto.algorithms.pdqn.settings import PDQNSettings
from rllib_pareto.core.model import Arrays
from rllib_pareto.core.preferences import Preference, TargetReturn
from rllib_pareto.pareto.indicators import simplex_weights

_KNOTS, _WIDTH = 32, 48
_BELOW_WORST = 0.5  # of the range: the value of a sample that no return reaches


class SampledEstimates(NamedTuple):
    rewards: np.ndarray  # R: (rows, actions, objectives), scaled
    states: torch.Tensor  # what the network needs to give ND at any sample: (rows, actions, width)


class SampledNetwork(nn.Module):
    def __init__(self, model: "SampledModel") -> None:
        super().__init__()
        self.reward = ActionHead(model.make_encoder(), model.n_actions, model.n_objectives)
        self.state = ActionHead(model.make_encoder(), model.n_actions, _WIDTH)
        self.sample = nn.Linear((model.n_objectives - 1) * _KNOTS, _WIDTH)
        self.value = nn.Sequential(nn.ReLU(), nn.Linear(_WIDTH, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, 1))

    def last_objective(self, states: torch.Tensor, ramps: torch.Tensor) -> torch.Tensor:
        """Embeddings (..., width) and samples (..., points, ramps) give (..., points)."""
        return self.value(states[..., None, :] + self.sample(ramps))[..., 0]


class SampledModel(VectorModel):
    settings_class = PDQNSettings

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

    def fit(self, returns_to_go: np.ndarray, online: OnlineNetwork, rng: np.random.Generator) -> None:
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

    def ramps(self, samples: torch.Tensor) -> torch.Tensor:
        starts, widths = self.tensor(self.knots[:, :-1]), self.tensor(np.diff(self.knots))
        return ((samples[..., None] - starts) / widths).clamp_(0, 1).flatten(-2)

    def best_last(self, states: torch.Tensor, rewards: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
        """(rows, actions, points): the last objective of each Q-set, given `wanted` (rows, points, d - 1)."""
        left = (wanted[:, None] - rewards[:, :, None, :-1]) / self.gamma
        return rewards[..., -1:] + self.gamma * self.network.last_objective(states, self.ramps(left))

    def estimate(self, rows: np.ndarray) -> SampledEstimates:
        with torch.inference_mode():
            features = self.tensor(self.features(rows))
            return SampledEstimates(to_numpy(self.network.reward(features)), self.network.state(features))

    def even_samples(self) -> np.ndarray:
        return self._samples(simplex_weights(self.n_objectives, self.settings.sample_points)[:, :-1])

    def q_sets(self, estimates: SampledEstimates) -> np.ndarray:
        samples = self.even_samples()
        with torch.inference_mode():
            last = to_numpy(self.network.last_objective(estimates.states, self.ramps(self.tensor(samples))))
        firsts = np.broadcast_to(samples, (*last.shape, samples.shape[1]))
        return estimates.rewards[:, :, None] + self.gamma * np.concatenate([firsts, last[..., None]], axis=-1)

    def action_scores(self, estimates: SampledEstimates, preference: Any) -> np.ndarray:
        vectors = np.atleast_2d(preference.vector)
        if not isinstance(preference, TargetReturn):
            return (self.q_sets(estimates) * (vectors * self.scale)[:, None, None]).sum(axis=-1).max(axis=-1)
        with torch.inference_mode():
            wanted = self.tensor(vectors / self.scale)[:, None, :-1]
            return to_numpy(self.best_last(estimates.states, self.tensor(estimates.rewards), wanted)[..., 0])

    def exploration_scores(self, estimates: SampledEstimates, preference: Preference) -> np.ndarray:
        if self.settings.behaviour == "hypervolume":
            return self.hypervolumes(estimates)
        return self.action_scores(estimates, preference)

    def preferences(self, starts: Sequence[Any], limit: int) -> Sequence[Preference]:
        """A return lies on the edge of a cliff, so each target is set halfway back to the next lower one."""
        offered = self.mode.offer(limit)
        if not self.is_tracking:
            return offered
        targets = np.array([each.vector for each in offered])
        for column in targets.T[:-1]:
            levels = np.unique(np.r_[column, min(column.min(), 0)])
            column[:] = (column + levels[np.maximum(np.searchsorted(levels, column) - 1, 0)]) / 2
        return list(map(TargetReturn, targets))

    def targets(self, online: Any, batch: Batch, rng: np.random.Generator) -> tuple[torch.Tensor, ...]:
        """A sample under the front takes the value that dominates it; one beyond it, less than the worst."""
        shape = len(batch.next_features), self.settings.sample_points, self.n_objectives - 1
        quantiles = (np.arange(shape[1])[:, None] + rng.random(shape)) / shape[1] * 1.05 - 0.05
        samples = self.tensor(self._samples(rng.permuted(quantiles, axis=1)))
        rewards = (self.network if self.settings.target_reward_estimator else online).reward(
            batch.next_features
        )
        values = self.backup(self.network.state(batch.next_features), rewards, samples, batch)
        return (
            self.ramps(samples)[batch.next_rows],
            values[batch.next_rows],
            batch.rewards / self.tensor(self.scale),
        )

    def backup(
        self, states: torch.Tensor, rewards: torch.Tensor, samples: torch.Tensor, batch: Batch
    ) -> torch.Tensor:
        """ND at each sample of each distinct next step: the best of its Q-sets, or {0} after termination."""
        worst, goes_on = float(self.worst), batch.next_discounts[:, None] > 0
        factors = torch.where(goes_on, batch.next_discounts[:, None] / self.gamma, 1.0)
        ahead = self.best_last(states, rewards, samples / factors[..., None])
        union = factors * ahead.masked_fill(~batch.next_legal[..., None], -torch.inf).amax(dim=1)
        is_near_zero = (samples <= self.tensor(np.diff(self.knots).min(axis=1))).all(dim=-1)
        return torch.where(goes_on, union.clamp(min=worst), torch.where(is_near_zero, 0.0, worst))

    def loss(
        self, online: Any, features: torch.Tensor, actions: torch.Tensor, *targets: torch.Tensor
    ) -> torch.Tensor:
        ramps, values, rewards = targets
        predicted = online.last_objective(online.state.of_actions(features, actions), ramps)
        reward_error = functional.mse_loss(online.reward.of_actions(features, actions), rewards)
        return functional.smooth_l1_loss(predicted, values, beta=0.1) + reward_error

    def get_arrays(self) -> Arrays:
        return super().get_arrays() | {"knots": self.knots.copy(), "worst": self.worst.copy()}

    def set_arrays(self, arrays: Arrays) -> None:
        super().set_arrays(arrays)
        self.knots, self.worst = arrays["knots"].copy(), arrays["worst"].copy()
