"""Continuous actions: one actor and vector-valued critics, all given the weights."""

from rllib_pareto import lazy

__getattr__ = lazy.algorithm_exports(__name__, "ParetoActorCritic")
