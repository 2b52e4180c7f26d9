"""HBMORL's RLlib classes."""

from rllib_pareto.algorithms.hbmorl.model import HBMORLModel
from rllib_pareto.rllib.algorithm import ParetoAlgorithm
from rllib_pareto.rllib.config import ParetoConfig
from rllib_pareto.rllib.policy import ParetoPolicy


class HBMORLConfig(ParetoConfig):
    pass


class HBMORLPolicy(ParetoPolicy):
    pass


class HBMORL(ParetoAlgorithm):
    model_class = HBMORLModel
    config_class = HBMORLConfig
    policy_class = HBMORLPolicy
