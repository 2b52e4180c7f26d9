"""Pareto Q-learning (Van Moffaert and Nowé 2014; thesis 2.3.1)."""

from typing import ClassVar, Literal

from rllib_pareto.algorithms.pql.module import PQLModule
from rllib_pareto.algorithms.tabular.config import TableConfig
from rllib_pareto.rllib.algorithm import ParetoAlgorithm
from rllib_pareto.rllib.config import Count
from rllib_pareto.rllib.policy import ParetoPolicy


class PQLConfig(TableConfig):
    module_class = PQLModule
    refused: ClassVar[dict[str, str]] = TableConfig.refused | {
        "lr": "It averages rewards and counts outcomes."
    }

    action_score: Literal["hypervolume", "cardinality", "pareto"] = "hypervolume"
    exploration: Literal["directed", "epsilon_greedy"] = "directed"
    # None means 256, or 48 once the env has shown chance, since sums of sets grow with the square.
    max_set_size: Count | None = None


class PQLPolicy(ParetoPolicy):
    pass


class PQL(ParetoAlgorithm):
    config_class = PQLConfig
    policy_class = PQLPolicy
