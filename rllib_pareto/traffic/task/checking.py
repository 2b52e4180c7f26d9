"""Reading a scenario in full, and describing it."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from warnings import catch_warnings

from rllib_pareto.traffic.engines.cityflow.guards import require_safe_flows
from rllib_pareto.traffic.task.junctions import plan_junctions, starved_movements
from rllib_pareto.traffic.task.settings import read_task
from rllib_pareto.traffic.task.timing import rules_in_steps


class Summary(NamedTuple):
    facts: dict[str, Any]
    warnings: list[str]


def check_scenario(source: Any, seconds: float | None = None) -> Summary:
    """Raises the error that an env would. The warnings are about things that run, but may not be meant."""
    settings, scenario = read_task({"scenario": source} | ({"episode_seconds": seconds} if seconds else {}))
    seconds = settings.episode_seconds
    with catch_warnings(action="ignore"):  # the summary has them
        network, demand = scenario.network, scenario.demand(None, seconds)
    junctions = plan_junctions(network, settings)
    agents = [junction for junction in junctions if junction.is_agent]
    trips = demand.trips(scenario.interval, max(round(seconds / scenario.interval), 1))
    facts = {
        "roadnet": network.name,
        "flow": demand.name,
        "intersections": len(network.intersections),
        "agents": len(agents),
        "greens per agent": sorted({len(agent.greens) for agent in agents}),
        "roads": len(network.roads),
        "lanes": network.lane_count,
        "routes": len(demand.roads),
        f"vehicles in {seconds:g} s": len(trips),
        "step length": scenario.interval,
        "depends on the seed": demand.has_lane_choice or scenario.has_random_drivers,
    }
    warnings = [demand.describe_unroutable()] if demand.unroutable else []
    if not agents:
        warnings.append("No intersection has two green phases, so there is nothing to control.")
    if not len(trips):
        warnings.append(f"No vehicle appears in {seconds:g} s.")
    if stuck := sorted({network.track_ids[lane] for lanes in demand.dead_ends.values() for lane in lanes}):
        warnings.append(
            f"Vehicles stop for ever on {len(stuck)} lanes, such as {stuck[0]!r}: "
            "no lane link continues their route."
        )
    if scenario.lane_change:
        warnings.append("laneChange is true, so the cityflow package is needed.")
    used_tracks = set(demand.paths.tolist())
    requirements: list[Callable[[], object]] = [
        *(partial(starved_movements, network, junction, used_tracks, settings) for junction in junctions),
        partial(rules_in_steps, settings, agents, scenario.interval),
    ]
    if not scenario.is_sumo:
        requirements += [
            network.require_fixed_plans,
            partial(require_safe_flows, network, demand, scenario.interval),
        ]
    for require in requirements:
        try:
            require()
        except ValueError as error:
            warnings.append(str(error))
    return Summary(facts, warnings)
