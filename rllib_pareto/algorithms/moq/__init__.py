"""Multi-table Q-learning (thesis, Algorithm 5): each objective bootstraps from its own best action."""

from rllib_pareto.algorithms.tabular import maths
from rllib_pareto.algorithms.tabular.config import QVectorConfig
from rllib_pareto.algorithms.tabular.pilots import NonDominatedModule
from rllib_pareto.rllib.algorithm import ParetoAlgorithm
from rllib_pareto.rllib.config import Share
from rllib_pareto.rllib.policy import ParetoPolicy


class MOQModule(NonDominatedModule):
    kind = "MOQ"

    def make_rule(self) -> maths.Rule:
        return self.rule_of(maths.NON_DOMINATED, maths.BEST_OF_EACH)


class MOQConfig(QVectorConfig):
    module_class = MOQModule

    lr: Share = 0.4


class MOQPolicy(ParetoPolicy):
    pass


class MOQ(ParetoAlgorithm):
    config_class = MOQConfig
    policy_class = MOQPolicy
