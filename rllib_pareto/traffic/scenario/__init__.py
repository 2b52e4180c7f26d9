"""Finding, generating and shipping scenarios."""

from rllib_pareto.traffic.scenario.base import Scenario
from rllib_pareto.traffic.scenario.loading import load_scenario
from rllib_pareto.traffic.scenario.portable import FLOW_KEYS, absolute, pack

__all__ = ["FLOW_KEYS", "Scenario", "absolute", "load_scenario", "pack"]
