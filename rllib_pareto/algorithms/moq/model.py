"""MOSARSA's choice, but each objective bootstraps from its own best action."""

import numpy as np

from rllib_pareto.algorithms.mosarsa.model import non_dominated
from rllib_pareto.algorithms.tabular.nearest import NonDominatedModel
from rllib_pareto.algorithms.tabular.rules import Rule, part
from rllib_pareto.algorithms.tabular.settings import QVectorSettings
from rllib_pareto.core.settings import Share


@part
def best_of_each_objective(q: np.ndarray, scores: np.ndarray, next_action: int, worth: np.ndarray) -> None:
    for i in range(len(worth)):
        worth[i] = -np.inf
        for action in range(len(q)):
            if scores[action] > -np.inf:
                worth[i] = max(worth[i], q[action, i])


class MOQSettings(QVectorSettings):
    lr: Share = 0.4


class MOQModel(NonDominatedModel):
    settings_class = MOQSettings

    def rule(self) -> Rule:
        return Rule(non_dominated, best_of_each_objective)
