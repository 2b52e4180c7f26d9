"""PQL's RLlib classes."""

from rllib_pareto.algorithms.pql.model import PQLModel
from rllib_pareto.rllib.algorithm import ParetoAlgorithm
from rllib_pareto.rllib.config import ParetoConfig
from rllib_pareto.rllib.policy import ParetoPolicy


class PQLConfig(ParetoConfig):
    pass


class PQLPolicy(ParetoPolicy):
    pass


class PQL(ParetoAlgorithm):
    model_class = PQLModel
    config_class = PQLConfig
    policy_class = PQLPolicy
