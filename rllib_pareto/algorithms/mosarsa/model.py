"""Q(s, a) moves towards r + gamma·Q(s', a'), with the same a' for every objective."""

from typing import Literal

import numpy as np

from rllib_pareto.algorithms.tabular.nearest import NonDominatedModel
from rllib_pareto.algorithms.tabular.rules import Rule, part
from rllib_pareto.algorithms.tabular.settings import QVectorSettings
from rllib_pareto.core.dominance import mark_non_dominated
from rllib_pareto.core.settings import Share


@part
def non_dominated(
    q: np.ndarray,
    allowed: np.ndarray,
    weights: np.ndarray,
    anchor: np.ndarray,
    path: np.ndarray,
    scores: np.ndarray,
) -> None:
    """1 for each action that no other dominates, so the greedy choice is even among them."""
    mark_non_dominated(q, allowed, scores)


@part
def next_action_value(q: np.ndarray, scores: np.ndarray, next_action: int, worth: np.ndarray) -> None:
    for i in range(len(worth)):
        worth[i] = q[next_action, i]


@part
def mean_of_non_dominated(q: np.ndarray, scores: np.ndarray, next_action: int, worth: np.ndarray) -> None:
    """Expected SARSA's target, for the greedy choice."""
    for i in range(len(worth)):
        total, count = 0.0, 0
        for action in range(len(q)):
            if scores[action] > 0:
                total, count = total + q[action, i], count + 1
        worth[i] = total / count


class MOSARSASettings(QVectorSettings):
    lr: Share = 0.5
    # From the mean of the non-dominated actions or, as published, from the action taken.
    bootstrap: Literal["expected", "taken"] = "expected"


class MOSARSAModel(NonDominatedModel):
    settings_class = MOSARSASettings

    def rule(self) -> Rule:
        if self.settings.bootstrap == "taken":
            return Rule(non_dominated, next_action_value, is_on_policy=True)
        return Rule(non_dominated, mean_of_non_dominated)
