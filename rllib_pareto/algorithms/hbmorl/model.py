"""The greedy action is the one whose Q-vector adds most to the hypervolume of the episode's earlier ones.

Q(s, a) moves towards r + gamma·Q(s', a'), where a' is that same greedy choice in the next state.
"""

import numpy as np

from rllib_pareto.algorithms.mosarsa.model import next_action_value
from rllib_pareto.algorithms.tabular.greedy import GreedyModel
from rllib_pareto.algorithms.tabular.rules import Rule, part
from rllib_pareto.algorithms.tabular.settings import GreedySettings
from rllib_pareto.core.settings import Share
from rllib_pareto.pareto import sets

_TIE_BREAK = 1e-6


@part
def added_hypervolume(
    q: np.ndarray,
    allowed: np.ndarray,
    weights: np.ndarray,
    anchor: np.ndarray,
    path: np.ndarray,
    scores: np.ndarray,
) -> None:
    for action in range(len(q)):
        scores[action] = sets.added_volume(path, q[action], anchor) if allowed[action] else -np.inf


@part
def added_then_own_hypervolume(
    q: np.ndarray,
    allowed: np.ndarray,
    weights: np.ndarray,
    anchor: np.ndarray,
    path: np.ndarray,
    scores: np.ndarray,
) -> None:
    """The path often covers every vector. A policy that must repeat itself then takes the largest."""
    added_hypervolume(q, allowed, weights, anchor, path, scores)
    for action in range(len(q)):
        scores[action] += _TIE_BREAK * sets.box_volume(q[action], anchor)


class HBMORLSettings(GreedySettings):
    lr: Share = 0.7


class HBMORLModel(GreedyModel):
    settings_class = HBMORLSettings

    def rule(self) -> Rule:
        return Rule(
            added_hypervolume, next_action_value, has_path=True, greedy_choice=added_then_own_hypervolume
        )
