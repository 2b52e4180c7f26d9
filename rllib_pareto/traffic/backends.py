"""The choice between the two engines."""

from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic.demand import Demand
from rllib_pareto.traffic.real_cityflow import CityFlowSimulation
from rllib_pareto.traffic.scenario import Scenario
from rllib_pareto.traffic.simulation import Simulation

ENGINES = ("builtin", "cityflow")


def open_simulation(
    engine: str | None, scenario: Scenario, demand: Demand, steps: int, fixed_plan: bool = False
) -> Simulation:
    """With no engine named, the built-in one runs unless the scenario changes lanes."""
    if engine is not None and engine not in ENGINES:
        raise unknown_name("engine", engine, ENGINES)
    if engine == "builtin" and scenario.lane_change:
        raise ValueError(
            'The built-in engine does not change lanes. Set laneChange to false, or use engine="cityflow".'
        )
    arguments = (scenario.network, demand, scenario.interval, steps, fixed_plan)
    if engine == "cityflow" or scenario.lane_change:
        return CityFlowSimulation(*arguments, scenario.lane_change)
    return Simulation(*arguments)
