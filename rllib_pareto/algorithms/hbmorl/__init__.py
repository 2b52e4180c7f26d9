"""Hypervolume-based Q-learning (Van Moffaert, Drugan and Nowé 2013).

It takes the action whose Q-vector adds most to the hypervolume of those chosen so far in the episode.
"""

from rllib_pareto.algorithms.tabular import maths
from rllib_pareto.algorithms.tabular.config import ArchiveConfig
from rllib_pareto.algorithms.tabular.pilots import ArchiveModule
from rllib_pareto.rllib.algorithm import ParetoAlgorithm
from rllib_pareto.rllib.config import Share
from rllib_pareto.rllib.policy import ParetoPolicy


class HBMORLModule(ArchiveModule):
    kind = "HBMORL"

    def make_rule(self) -> maths.Rule:
        return self.rule_of(maths.HYPERVOLUME, maths.GREEDY_GIVEN_PATH)


class HBMORLConfig(ArchiveConfig):
    module_class = HBMORLModule

    lr: Share = 0.7


class HBMORLPolicy(ParetoPolicy):
    pass


class HBMORL(ParetoAlgorithm):
    config_class = HBMORLConfig
    policy_class = HBMORLPolicy
