"""Direct multi-objective policy search by an evolution strategy."""

from rllib_pareto import lazy

__getattr__ = lazy.algorithm_exports(__name__, "ParetoES")
