"""MOSARSA with a network, the thesis's closing proposal (4.2 and 5)."""

from typing import Literal

from rllib_pareto.algorithms.deep.config import NetworkConfig
from rllib_pareto.algorithms.deep_mosarsa.module import DeepMOSARSAModule
from rllib_pareto.rllib.algorithm import ParetoAlgorithm
from rllib_pareto.rllib.policy import ParetoPolicy


class DeepMOSARSAConfig(NetworkConfig):
    module_class = DeepMOSARSAModule

    # The greedy choice: even among the non-dominated actions, or the one with the largest hypervolume.
    behaviour: Literal["non_dominated", "hypervolume"] = "non_dominated"


class DeepMOSARSAPolicy(ParetoPolicy):
    pass


class DeepMOSARSA(ParetoAlgorithm):
    config_class = DeepMOSARSAConfig
    policy_class = DeepMOSARSAPolicy
