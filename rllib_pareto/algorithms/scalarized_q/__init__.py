"""Q-learning on linear or Chebyshev scalarisations (Van Moffaert, Drugan and Nowé 2013)."""

from rllib_pareto import lazy

__getattr__ = lazy.algorithm_exports(__name__, "ScalarizedQ")
