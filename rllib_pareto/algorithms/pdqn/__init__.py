"""Pareto DQN (Reymond and Nowé 2019): Q-set = R ⊕ gamma·ND, with both from a network."""

from rllib_pareto import lazy

__getattr__ = lazy.algorithm_exports(__name__, "PDQN")
