"""Traffic signal control on CityFlow scenarios. Needs neither Ray nor torch."""

from rllib_pareto.traffic.control import SignalControl
from rllib_pareto.traffic.engine import Engine
from rllib_pareto.traffic.readings import Readings

__all__ = ["Engine", "Readings", "SignalControl"]
