"""MOSARSA with a network, which da Silva (2023) proposes in closing."""

from rllib_pareto import lazy

__getattr__ = lazy.algorithm_exports(__name__, "DeepMOSARSA")
