"""The engines by name."""

from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic.engines.builtin.simulation import BuiltinSimulation
from rllib_pareto.traffic.engines.cityflow.simulation import CityFlowSimulation
from rllib_pareto.traffic.engines.interface import Simulation
from rllib_pareto.traffic.engines.sumo.simulation import SumoSimulation
from rllib_pareto.traffic.scenario.base import Scenario

ENGINES: dict[str, type[Simulation]] = {
    "builtin": BuiltinSimulation,
    "cityflow": CityFlowSimulation,
    "sumo": SumoSimulation,
}


def choose_engine(name: str | None, scenario: Scenario) -> type[Simulation]:
    """With no engine named, the built-in one runs unless the scenario is SUMO's or changes lanes."""
    if name is None:
        name = "sumo" if scenario.is_sumo else "cityflow" if scenario.lane_change else "builtin"
    if name not in ENGINES:
        raise unknown_name("engine", name, ENGINES)
    if name != "sumo" and scenario.is_sumo:
        raise ValueError(
            f'{scenario.roadnet.name} is a SUMO network. Leave out `engine`, or use engine="sumo".'
        )
    if name == "builtin" and scenario.lane_change:
        raise ValueError(
            'The built-in engine does not change lanes. Set laneChange to false, or use engine="cityflow".'
        )
    return ENGINES[name]
