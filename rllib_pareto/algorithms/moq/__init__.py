"""Multi-table Q-learning (da Silva 2023, Algorithm 5)."""

from rllib_pareto import lazy

__getattr__ = lazy.algorithm_exports(__name__, "MOQ")
