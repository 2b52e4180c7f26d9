"""Hypervolume-based Q-learning (Van Moffaert, Drugan and Nowé 2013)."""

from rllib_pareto import lazy

__getattr__ = lazy.algorithm_exports(__name__, "HBMORL")
