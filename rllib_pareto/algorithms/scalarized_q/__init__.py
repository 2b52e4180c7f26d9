"""Q-learning on linear or Chebyshev scalarisations. Every step updates the table of every weight."""

from typing import Literal

import numpy as np

from rllib_pareto.algorithms.tabular import maths
from rllib_pareto.algorithms.tabular.config import ArchiveConfig
from rllib_pareto.algorithms.tabular.pilots import ArchiveModule
from rllib_pareto.pareto.indicators import as_vector, simplex_weights
from rllib_pareto.rllib.algorithm import ParetoAlgorithm
from rllib_pareto.rllib.config import Count, NonNegative
from rllib_pareto.rllib.policy import ParetoPolicy

_UTOPIA_MARGIN = 0.01


class ScalarizedQModule(ArchiveModule):
    kind = "ScalarizedQ"

    def make_rule(self) -> maths.Rule:
        given = self.settings.weights
        if isinstance(given, int):  # an even grid, on objectives of equal range
            weights = simplex_weights(self.n_objectives, given) / self.scale
        else:
            rows = given if given and isinstance(given[0], list) else [given]
            weights = np.array([as_vector(row, self.n_objectives, "Each of weights") for row in rows])
        if self.settings.scalarization == "linear":
            return self.rule_of(maths.LINEAR, maths.MEAN_OF_GREEDY, weights)
        utopia = np.array(self.problem.ceiling) + _UTOPIA_MARGIN * self.scale
        return self.rule_of(maths.CHEBYSHEV, maths.MEAN_OF_GREEDY, weights, utopia)


class ScalarizedQConfig(ArchiveConfig):
    module_class = ScalarizedQModule

    scalarization: Literal["linear", "chebyshev"] = "linear"
    # At most so many weights on an even grid, or the weights themselves, in the rewards' own units.
    weights: Count | list[NonNegative | list[NonNegative]] = 11


class ScalarizedQPolicy(ParetoPolicy):
    pass


class ScalarizedQ(ParetoAlgorithm):
    config_class = ScalarizedQConfig
    policy_class = ScalarizedQPolicy
