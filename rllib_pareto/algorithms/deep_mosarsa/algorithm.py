"""DeepMOSARSA's RLlib classes."""

from rllib_pareto.algorithms.deep.algorithm import NetworkAlgorithm
from rllib_pareto.algorithms.deep_mosarsa.model import DeepMOSARSAModel
from rllib_pareto.rllib.config import ParetoConfig
from rllib_pareto.rllib.policy import ParetoPolicy


class DeepMOSARSAConfig(ParetoConfig):
    pass


class DeepMOSARSAPolicy(ParetoPolicy):
    pass


class DeepMOSARSA(NetworkAlgorithm):
    model_class = DeepMOSARSAModel
    config_class = DeepMOSARSAConfig
    policy_class = DeepMOSARSAPolicy
