"""MOQ's RLlib classes."""

from rllib_pareto.algorithms.moq.model import MOQModel
from rllib_pareto.rllib.algorithm import ParetoAlgorithm
from rllib_pareto.rllib.config import ParetoConfig
from rllib_pareto.rllib.policy import ParetoPolicy


class MOQConfig(ParetoConfig):
    pass


class MOQPolicy(ParetoPolicy):
    pass


class MOQ(ParetoAlgorithm):
    model_class = MOQModel
    config_class = MOQConfig
    policy_class = MOQPolicy
