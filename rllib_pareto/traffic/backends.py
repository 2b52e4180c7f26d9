"""The choice between the two engines."""

from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic.demand import Demand
from rllib_pareto.traffic.real_cityflow import CityFlowSimulation, require_safe_flows
from rllib_pareto.traffic.scenario import Scenario
from rllib_pareto.traffic.simulation import Simulation

ENGINES = ("builtin", "cityflow")


def _needs_cityflow(engine: str | None, scenario: Scenario) -> bool:
    """With no engine named, the built-in one runs unless the scenario changes lanes."""
    if engine is not None and engine not in ENGINES:
        raise unknown_name("engine", engine, ENGINES)
    if engine == "builtin" and scenario.lane_change:
        raise ValueError(
            'The built-in engine does not change lanes. Set laneChange to false, or use engine="cityflow".'
        )
    return engine == "cityflow" or scenario.lane_change


def require_runnable(engine: str | None, scenario: Scenario, demand: Demand, steps: int) -> None:
    """Raise what `open_simulation` would for this flow, without the cost of opening it."""
    demand.trips(scenario.interval, steps)
    if _needs_cityflow(engine, scenario):
        require_safe_flows(scenario.network, demand, scenario.interval)


def open_simulation(
    engine: str | None,
    scenario: Scenario,
    demand: Demand,
    steps: int,
    fixed_plan: bool = False,
    repeatable: bool = True,
) -> Simulation:
    arguments = (scenario.network, demand, scenario.interval, steps, fixed_plan, repeatable)
    if _needs_cityflow(engine, scenario):
        return CityFlowSimulation(*arguments, scenario.lane_change)
    return Simulation(*arguments)
