"""The two ways in which one network holds many policies."""

from typing import Any

import numpy as np

from rllib_pareto.algorithms.deep.settings import needs_fine_weights
from rllib_pareto.core.preferences import Preference, TargetReturn, Weights
from rllib_pareto.pareto import sets

_AIM_BETWEEN = 0.6  # the share of episodes that aim between two goals
_AMBITION = 0.1  # of an objective's range: how far beyond a goal an episode may aim


class WeightHolding:
    """A policy maximises a fixed weighted sum. This is exact for expected returns, however random the env,
    and it reaches only the convex parts of a front.
    """

    def __init__(self, model: Any) -> None:
        self.model = model

    def offer(self, limit: int) -> list[Preference]:
        """An untrained network's policies are not worth a rollout each."""
        model, grid = self.model, self.model.weight_grid
        if needs_fine_weights(model.env):  # each front tries other weights, and snapshots keep the best
            step = np.abs(np.diff(grid, axis=0)).max(axis=1).min(initial=1.0)
            shifts = np.random.default_rng(int(model.steps)).uniform(-step / 2, step / 2, grid.shape)
            grid = np.maximum(grid + shifts, grid.min())
        return list(map(Weights, model.grid_weights(grid)[: None if model.is_ready else 1]))

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """The weights of a training episode."""
        grid = self.model.grid_weights()
        return grid[rng.integers(len(grid))]

    def adopt(self, preference: Preference) -> Preference:
        return preference if isinstance(preference, Weights) else Weights(1 / self.model.scale)


class TargetTracking:
    """A policy aims at what is left of a target return. This also reaches concave parts of a front."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def offer(self, limit: int) -> list[Preference]:
        goals = self.model.goals
        return list(map(TargetReturn, goals[np.sort(sets.thin(goals, limit, self.model.scale))]))

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """The target of a training episode. A better return in a gap shows only when something aims there."""
        goals = self.model.goals
        first, second = goals[rng.integers(len(goals), size=2)]
        kind, share = rng.random(2)
        if kind < _AIM_BETWEEN:
            return first + share * (second - first)
        is_raised = np.arange(len(first)) == rng.integers(2 * len(first))
        return first + is_raised * share * _AMBITION * self.model.scale

    def adopt(self, preference: Any) -> Preference:
        if isinstance(preference, TargetReturn):
            return preference
        goals = self.model.goals
        return TargetReturn(goals[(preference.vector @ goals.T).argmax(axis=-1)])
