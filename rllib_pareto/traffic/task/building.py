"""Laying out the signals, detectors and meters of a network as a `Control`."""

import math

import numpy as np

from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic import limits
from rllib_pareto.traffic.network.records import NEVER
from rllib_pareto.traffic.network.roads import RoadNetwork
from rllib_pareto.traffic.task import records
from rllib_pareto.traffic.task.junctions import Junction
from rllib_pareto.traffic.task.settings import Settings, whole_steps

SAMPLE_SECONDS = 5


def road_groups(network: RoadNetwork, named: dict[str, list[str]]) -> dict[str, np.ndarray]:
    """A flag per lane for each group: `ns` and `ew` by the direction of approach, then the user's own."""
    ends = [road.points[-2:] for road in network.lane_roads]
    is_ns = np.array([abs(end.y - start.y) > abs(end.x - start.x) for start, end in ends], bool)
    groups = {"ns": is_ns, "ew": ~is_ns}
    for name, roads in named.items():
        groups[name] = np.zeros(network.lane_count, bool)
        for road in roads:
            if road not in network.roads:
                raise unknown_name(f"road in the group {name!r}", road, list(network.roads))
            groups[name][network.road_lanes[road]] = True
    return groups


def build_control(
    network: RoadNetwork,
    junctions: list[Junction],
    groups: dict[str, np.ndarray],
    settings: Settings,
    step_length: float,
) -> records.Control:
    agents = [junction for junction in junctions if junction.is_agent]
    if not agents:
        raise ValueError(
            f"{network.name}: no intersection has two green phases, so there is nothing to control"
        )
    green_count = max(len(agent.greens) for agent in agents)
    movement_count = max(1, *(len(agent.movements) for agent in agents))
    padded_flags = len(agents) * green_count * movement_count
    limits.require_at_most(
        padded_flags, limits.PHASE_FLAGS, f"{network.name}: phases times movements, padded"
    )
    signals = np.zeros(len(agents) + 1, records.SIGNAL)
    greens = np.zeros((len(agents), green_count), np.int32)
    clearances = np.zeros_like(greens)
    serves = np.zeros((len(agents), green_count, movement_count), bool)
    for index, agent in enumerate(agents):
        signals[["light", "green_count"]][index] = agent.light, len(agent.greens)
        greens[index, : len(agent.greens)] = agent.greens
        clearances[index, : len(agent.greens)] = agent.clearances
        serves[index, : len(agent.greens), : len(agent.movements)] = agent.serves
    movements, movement_lanes = _movements(agents, movement_count)
    detectors = np.zeros(network.lane_count, records.DETECTOR)
    detectors["reach"] = network.tracks["speed_limit"][: network.lane_count] * settings.decision_interval
    return records.Control(
        rules=_rules(settings, step_length),
        first_phases=np.array([junction.greens[0] for junction in junctions], np.int64),
        signals=signals,
        greens=greens,
        clearances=clearances,
        serves=serves,
        allowed=np.zeros(greens.shape, bool),
        movements=movements,
        movement_lanes=movement_lanes,
        counts=np.zeros((*movements.shape, len(records.COUNTS))),
        costs=np.zeros((len(signals), len(records.COSTS) + len(groups))),
        meters=_meters(network, agents),
        detectors=detectors,
        groups=np.column_stack(list(groups.values())),
        totals=np.zeros(1, records.TOTALS),
        waits=np.zeros(whole_steps(settings.episode_seconds, step_length, "episode_seconds") + 1, np.int64),
    )


def _rules(settings: Settings, step_length: float) -> np.ndarray:
    clearance = whole_steps(min(settings.clearance, settings.episode_seconds), step_length, "clearance")
    max_red = min(math.ceil((settings.max_red or NEVER) / step_length), NEVER)
    return np.array([(clearance, max_red, max(round(SAMPLE_SECONDS / step_length), 1))], records.RULES)


def _movements(agents: list[Junction], count: int) -> tuple[np.ndarray, np.ndarray]:
    movements = np.zeros((len(agents), count), records.MOVEMENT)
    lanes: list[int] = []
    for index, agent in enumerate(agents):
        for slot, links in enumerate(agent.movements):
            starts, exits = sorted({link.lane for link in links}), sorted({link.end_lane for link in links})
            movements[index, slot] = (
                len(lanes),
                len(lanes) + len(starts),
                len(lanes) + len(starts) + len(exits),
                0,
            )
            lanes += starts + exits
    return movements, np.array(lanes, np.int32)


def _meters(network: RoadNetwork, agents: list[Junction]) -> np.ndarray:
    index = {agent.name: number for number, agent in enumerate(agents)}
    meters = np.zeros(network.lane_count, records.METER)
    meters["agent"] = [index.get(road.end_intersection, len(agents)) for road in network.lane_roads]
    meters["upstream"] = [index.get(road.start_intersection, len(agents)) for road in network.lane_roads]
    meters["is_approach"] = [road.end_intersection in network.light_index for road in network.lane_roads]
    return meters
