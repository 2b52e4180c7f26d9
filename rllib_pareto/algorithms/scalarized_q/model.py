"""A table for each weight. Its greedy action has the best scalarised Q-vector, and every step updates all."""

from typing import Literal

import numpy as np

from rllib_pareto.algorithms.tabular.greedy import GreedyModel
from rllib_pareto.algorithms.tabular.rules import Rule, first_best, part
from rllib_pareto.algorithms.tabular.settings import GreedySettings
from rllib_pareto.core.settings import Count, NonNegative
from rllib_pareto.pareto.indicators import as_vector, simplex_weights

_UTOPIA_MARGIN = 0.01


@part
def linear(
    q: np.ndarray,
    allowed: np.ndarray,
    weights: np.ndarray,
    anchor: np.ndarray,
    path: np.ndarray,
    scores: np.ndarray,
) -> None:
    for action in range(len(q)):
        scores[action] = 0.0 if allowed[action] else -np.inf
        for i in range(len(weights)):
            scores[action] += weights[i] * q[action, i]


@part
def chebyshev(
    q: np.ndarray,
    allowed: np.ndarray,
    weights: np.ndarray,
    anchor: np.ndarray,
    path: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Minus the largest weighted distance from the utopian point `anchor`."""
    for action in range(len(q)):
        scores[action] = 0.0 if allowed[action] else -np.inf
        for i in range(len(weights)):
            scores[action] = min(scores[action], -weights[i] * abs(q[action, i] - anchor[i]))


@part
def greedy_value(q: np.ndarray, scores: np.ndarray, next_action: int, worth: np.ndarray) -> None:
    """Equal scalars may hide different vectors, so it follows one of them and not their mean."""
    best = first_best(scores)
    for i in range(len(worth)):
        worth[i] = q[best, i]


class ScalarizedQSettings(GreedySettings):
    scalarization: Literal["linear", "chebyshev"] = "linear"
    # At most so many weights on an even grid, or the weights themselves, in the rewards' own units.
    weights: Count | list[NonNegative | list[NonNegative]] = 11


class ScalarizedQModel(GreedyModel):
    settings_class = ScalarizedQSettings

    def rule(self) -> Rule:
        return Rule(linear if self.settings.scalarization == "linear" else chebyshev, greedy_value)

    def table_weights(self) -> np.ndarray:
        given = self.settings.weights
        if isinstance(given, int):  # an even grid, on objectives of equal range
            return simplex_weights(self.n_objectives, given) / self.scale
        rows = given if given and isinstance(given[0], list) else [given]
        return np.array([as_vector(row, self.n_objectives, "Each of weights") for row in rows])

    def anchor(self) -> np.ndarray:
        return np.array(self.env.ceiling) + _UTOPIA_MARGIN * self.scale
