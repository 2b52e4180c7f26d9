"""The public names of the classical signal controllers."""

from rllib_pareto.traffic.baselines.controllers import (
    CONTROLLERS,
    Controller,
    Decision,
    Demand,
    FixedTime,
    MaxPressure,
    Random,
    Sotl,
    act_on_observations,
    make_controller,
)

__all__ = [
    "CONTROLLERS",
    "Controller",
    "Decision",
    "Demand",
    "FixedTime",
    "MaxPressure",
    "Random",
    "Sotl",
    "act_on_observations",
    "make_controller",
]
