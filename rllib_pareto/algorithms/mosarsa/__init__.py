"""Multi-table SARSA (thesis, Algorithm 6): all objectives bootstrap from the same choice."""

from typing import Literal

from rllib_pareto.algorithms.tabular import maths
from rllib_pareto.algorithms.tabular.config import QVectorConfig
from rllib_pareto.algorithms.tabular.pilots import NonDominatedModule
from rllib_pareto.rllib.algorithm import ParetoAlgorithm
from rllib_pareto.rllib.config import Share
from rllib_pareto.rllib.policy import ParetoPolicy


class MOSARSAModule(NonDominatedModule):
    kind = "MOSARSA"

    def make_rule(self) -> maths.Rule:
        target = maths.MEAN_OF_GREEDY if self.settings.bootstrap == "expected" else maths.ACTION_TAKEN
        return self.rule_of(maths.NON_DOMINATED, target)


class MOSARSAConfig(QVectorConfig):
    module_class = MOSARSAModule

    lr: Share = 0.5
    # From the mean of the non-dominated actions or, as in the thesis, from the action taken.
    bootstrap: Literal["expected", "taken"] = "expected"


class MOSARSAPolicy(ParetoPolicy):
    pass


class MOSARSA(ParetoAlgorithm):
    config_class = MOSARSAConfig
    policy_class = MOSARSAPolicy
