"""The public names of the classical signal controllers."""

from rllib_pareto.traffic.baselines.adaptive import (
    Actuated,
    AdvancedMaxPressure,
    Demand,
    MaxPressure,
    MaxWave,
    Random,
    Sotl,
    act_on_observations,
)
from rllib_pareto.traffic.baselines.controllers import CONTROLLERS, THESIS_CONTROLLERS, make_controller
from rllib_pareto.traffic.baselines.decisions import Controller, Decision
from rllib_pareto.traffic.baselines.pretimed import FixedTime, OwnPlan, Webster

__all__ = [
    "CONTROLLERS",
    "THESIS_CONTROLLERS",
    "Actuated",
    "AdvancedMaxPressure",
    "Controller",
    "Decision",
    "Demand",
    "FixedTime",
    "MaxPressure",
    "MaxWave",
    "OwnPlan",
    "Random",
    "Sotl",
    "Webster",
    "act_on_observations",
    "make_controller",
]
