"""Envelope Q-learning (Yang, Sun and Narasimhan, NeurIPS 2019). It uses the public extension API alone."""

from rllib_pareto import lazy

__getattr__ = lazy.algorithm_exports(__name__, "Envelope")
