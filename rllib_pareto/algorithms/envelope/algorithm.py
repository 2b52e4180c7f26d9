"""Envelope's RLlib classes."""

from rllib_pareto import ParetoAlgorithm, ParetoConfig, ParetoPolicy
from rllib_pareto.algorithms.envelope.model import EnvelopeModel


class EnvelopeConfig(ParetoConfig):
    pass


class EnvelopePolicy(ParetoPolicy):
    pass


class Envelope(ParetoAlgorithm):
    model_class = EnvelopeModel
    config_class = EnvelopeConfig
    policy_class = EnvelopePolicy
