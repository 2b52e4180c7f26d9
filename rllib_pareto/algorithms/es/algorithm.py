"""ParetoES's RLlib classes."""

from rllib_pareto.algorithms.es.model import ParetoESModel
from rllib_pareto.algorithms.search.algorithm import SearchAlgorithm
from rllib_pareto.rllib.config import ParetoConfig
from rllib_pareto.rllib.policy import ParetoPolicy


class ParetoESConfig(ParetoConfig):
    pass


class ParetoESPolicy(ParetoPolicy):
    pass


class ParetoES(SearchAlgorithm):
    model_class = ParetoESModel
    config_class = ParetoESConfig
    policy_class = ParetoESPolicy
