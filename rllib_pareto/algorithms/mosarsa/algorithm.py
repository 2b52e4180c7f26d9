"""MOSARSA's RLlib classes."""

from rllib_pareto.algorithms.mosarsa.model import MOSARSAModel
from rllib_pareto.rllib.algorithm import ParetoAlgorithm
from rllib_pareto.rllib.config import ParetoConfig
from rllib_pareto.rllib.policy import ParetoPolicy


class MOSARSAConfig(ParetoConfig):
    pass


class MOSARSAPolicy(ParetoPolicy):
    pass


class MOSARSA(ParetoAlgorithm):
    model_class = MOSARSAModel
    config_class = MOSARSAConfig
    policy_class = MOSARSAPolicy
