"""ScalarizedQ's RLlib classes."""

from rllib_pareto.algorithms.scalarized_q.model import ScalarizedQModel
from rllib_pareto.rllib.algorithm import ParetoAlgorithm
from rllib_pareto.rllib.config import ParetoConfig
from rllib_pareto.rllib.policy import ParetoPolicy


class ScalarizedQConfig(ParetoConfig):
    pass


class ScalarizedQPolicy(ParetoPolicy):
    pass


class ScalarizedQ(ParetoAlgorithm):
    model_class = ScalarizedQModel
    config_class = ScalarizedQConfig
    policy_class = ScalarizedQPolicy
