"""The classical controllers by name."""

from collections.abc import Callable
from typing import Any

from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic.baselines import adaptive, pretimed
from rllib_pareto.traffic.baselines.decisions import Controller

CONTROLLERS: dict[str, Callable[..., Controller]] = {
    "fixed_time": pretimed.FixedTime,
    "own_plan": pretimed.OwnPlan,
    "webster": pretimed.Webster,
    "actuated": adaptive.Actuated,
    "sotl": adaptive.Sotl,
    "max_pressure": adaptive.MaxPressure,
    "advanced_mp": adaptive.AdvancedMaxPressure,
    "max_wave": adaptive.MaxWave,
    "demand": adaptive.Demand,
    "random": adaptive.Random,
}

# The classical rows of Table 3.3 in da Silva (2023).
THESIS_CONTROLLERS: dict[str, Controller] = {
    "fixed_time": pretimed.FixedTime(58),
    "sotl": adaptive.Sotl(),
    "max_pressure": adaptive.MaxPressure(min_green=20),
}


def make_controller(name: str, **options: Any) -> Controller:
    if name not in CONTROLLERS:
        raise unknown_name("controller", name, CONTROLLERS)
    return CONTROLLERS[name](**options)
