"""Multi-table SARSA (da Silva 2023, Algorithm 6)."""

from rllib_pareto import lazy

__getattr__ = lazy.algorithm_exports(__name__, "MOSARSA")
