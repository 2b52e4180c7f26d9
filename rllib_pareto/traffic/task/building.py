"""Laying out the signals, detectors and meters of a network as a `Control`."""

import math
from collections import deque
from itertools import chain

import numpy as np

from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic import limits
from rllib_pareto.traffic.network.demand import TravelDemand
from rllib_pareto.traffic.network.records import NEVER, NONE
from rllib_pareto.traffic.network.roads import Link, RoadNetwork
from rllib_pareto.traffic.task import records
from rllib_pareto.traffic.task.feeders import find_feeds
from rllib_pareto.traffic.task.junctions import Junction, starved_movements
from rllib_pareto.traffic.task.settings import Settings, whole_steps
from rllib_pareto.traffic.task.timing import clearance_steps, home_greens, ring_distances, rules_in_steps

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


def vehicle_classes(demands: list[TravelDemand], objectives: list[object]) -> list[str]:
    """Those whose delay is told apart. A class that is all the traffic is, if an objective names it."""
    classes = sorted(set[str]().union(*(demand.classes for demand in demands)))
    named = [
        name[len("delay_") :] for name in objectives if isinstance(name, str) and name.startswith("delay_")
    ]
    for name in named:
        if name not in classes:
            raise ValueError(
                f"The objective 'delay_{name}' needs vehicles of the class {name!r}, and the traffic has "
                f"only {classes}. A class is SUMO's vClass, or `class` in the `vehicle` of a CityFlow flow. "
                "A generated grid gets buses from `bus_headway`."
            )
    return classes if len(classes) > 1 or named else []


def build_control(
    network: RoadNetwork,
    junctions: list[Junction],
    groups: dict[str, np.ndarray],
    classes: list[str],
    demands: list[TravelDemand],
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
    padded_flags = len(agents) * green_count * max(movement_count, green_count)
    limits.require_at_most(
        padded_flags, limits.PHASE_FLAGS, f"{network.name}: phases times movements, padded"
    )
    greens = np.zeros((len(agents), green_count), np.int32)
    clearances = np.zeros((*greens.shape, green_count), np.int32)
    durations = np.zeros(greens.shape, np.int32)
    serves = np.zeros((*greens.shape, movement_count), bool)
    distances = np.zeros(serves.shape, np.int32)
    movements, lanes = _blank_movements((len(agents), movement_count)), list[int]()
    for index, agent in enumerate(agents):
        own_greens, own_movements = slice(len(agent.greens)), slice(len(agent.movements))
        greens[index, own_greens] = agent.greens
        clearances[index, own_greens, own_greens] = agent.clearances
        durations[index, own_greens] = clearance_steps(agent, settings, step_length)
        serves[index, own_greens, own_movements] = agent.serves
        distances[index, own_greens, own_movements] = ring_distances(agent)
        movements[index, own_movements] = _movements(agent.movements, lanes)
        movements["home"][index, own_movements] = home_greens(agent)
    other_movements = _movements(_uncontrolled_reds(network, junctions, demands, settings), lanes)
    detectors = np.zeros(network.lane_count, records.DETECTOR)
    detectors["reach"] = network.tracks["speed_limit"][: network.lane_count] * settings.decision_interval
    is_limited = settings.detector_range is not None or settings.detector_noise > 0
    costs = np.zeros((len(agents) + 1, len(records.COSTS) + len(groups) + len(classes)))
    meters = _meters(network, agents)
    feeds, feed_starts = find_feeds(network, meters["agent"] < len(agents))
    return records.Control(
        rules=rules_in_steps(settings, agents, step_length),
        sensing=np.array(
            [(settings.detector_range or math.inf, settings.detector_noise, 0)], records.SENSING
        ),
        first_phases=np.array([junction.greens[0] for junction in junctions], np.int64),
        signals=_signals(agents, durations),
        greens=greens,
        clearances=clearances,
        clearance_steps=durations,
        serves=serves,
        ring_distances=distances,
        home_calls=np.zeros(green_count, np.int64),
        allowed=np.zeros(greens.shape, bool),
        movements=movements,
        other_movements=other_movements,
        movement_lanes=np.array(lanes, np.int32),
        counts=np.zeros((*movements.shape, len(records.COUNTS))),
        costs=costs,
        cost_seconds=costs.copy(),
        class_delays=np.zeros((len(agents) + 1, len(classes))),
        meters=meters,
        feeds=feeds,
        feed_starts=feed_starts,
        detectors=detectors,
        true_detectors=detectors[: network.lane_count if is_limited else 0].copy(),
        groups=np.column_stack(list(groups.values())),
        totals=_totals(step_length),
        waits=np.zeros(whole_steps(settings.episode_seconds, step_length, "episode_seconds") + 1, np.int64),
    )


def _signals(agents: list[Junction], clearances: np.ndarray) -> np.ndarray:
    signals = np.zeros(len(agents) + 1, records.SIGNAL)
    signals["light"][:-1] = [agent.light for agent in agents]
    signals["green_count"][:-1] = [len(agent.greens) for agent in agents]
    signals["clearance"][:-1] = clearances.max(axis=1)
    signals["shown"] = NONE
    return signals


def _totals(step_length: float) -> np.ndarray:
    totals = np.zeros(1, records.TOTALS)
    totals["sample_steps"], totals["shortest_green"] = max(round(SAMPLE_SECONDS / step_length), 1), NEVER
    return totals


def _blank_movements(shape: int | tuple[int, int]) -> np.ndarray:
    """They have no lanes, so they never call."""
    movements = np.zeros(shape, records.MOVEMENT)
    movements["called"] = NEVER
    return movements


def _movements(listed: list[list[Link]], lanes: list[int]) -> np.ndarray:
    """Their start lanes and exit lanes are appended to `lanes`."""
    movements = _blank_movements(len(listed))
    for movement, links in zip(movements, listed, strict=True):
        movement["link"], movement["first_lane"] = links[0].track, len(lanes)
        lanes += sorted({link.lane for link in links})
        movement["first_exit"] = len(lanes)
        lanes += sorted({link.end_lane for link in links})
        movement["end"] = len(lanes)
    return movements


def _uncontrolled_reds(
    network: RoadNetwork, junctions: list[Junction], demands: list[TravelDemand], settings: Settings
) -> list[list[Link]]:
    has_unserved = any(junction.unserved for junction in junctions)
    used = {track for demand in demands if has_unserved for track in np.unique(demand.paths).tolist()}
    starved = chain(*(starved_movements(network, junction, used, settings) for junction in junctions))
    return [*starved, *chain(*(junction.interrupted for junction in junctions if junction.is_agent))]


def _meters(network: RoadNetwork, agents: list[Junction]) -> np.ndarray:
    index = {agent.name: number for number, agent in enumerate(agents)}
    meters = np.zeros(network.lane_count, records.METER)
    meters["agent"] = [index.get(road.end_intersection, len(agents)) for road in network.lane_roads]
    meters["upstream"] = [index.get(road.start_intersection, len(agents)) for road in network.lane_roads]
    meters["light"] = [network.light_index.get(road.end_intersection, NONE) for road in network.lane_roads]
    meters["is_approach"] = meters["light"] != NONE
    meters["owner"] = _owners(network, meters["agent"].tolist(), len(agents))
    meters["payer"] = meters["owner" if network.splits_roads else "agent"]
    return meters


def _owners(network: RoadNetwork, agents: list[int], nobody: int) -> list[int]:
    """For each lane the nearest agent ahead, or else the nearest behind.

    A queue that reaches back past an intersection without an agent thus still costs the agent that causes it.
    """
    owners = list(agents)
    pairs = [(link.end_lane, link.lane) for link in chain(*network.links)]
    for edges in (pairs, [pair[::-1] for pair in pairs]):
        neighbours: list[list[int]] = [[] for _ in owners]
        for lane, other in edges:
            neighbours[lane].append(other)
        reached = deque(lane for lane, owner in enumerate(owners) if owner != nobody)
        while reached:
            lane = reached.popleft()
            for other in neighbours[lane]:
                if owners[other] == nobody:
                    owners[other] = owners[lane]
                    reached.append(other)
    return owners
