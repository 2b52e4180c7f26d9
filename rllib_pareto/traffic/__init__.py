"""Traffic signal control on CityFlow scenarios. Needs neither Ray nor torch."""

from rllib_pareto.traffic.cityflow_api import Engine
from rllib_pareto.traffic.task.control import SignalControl
from rllib_pareto.traffic.task.readings import Readings

__all__ = ["Engine", "Readings", "SignalControl"]
