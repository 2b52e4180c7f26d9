"""Pareto Q-learning (Van Moffaert and Nowé 2014)."""

from rllib_pareto import lazy

__getattr__ = lazy.algorithm_exports(__name__, "PQL")
