"""The traffic that a plan is designed for, in vehicles a second."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np

from rllib_pareto.traffic.network.demand import TravelDemand
from rllib_pareto.traffic.task.control import SignalControl

Movement = tuple[int, int]  # an agent, and one of its controlled movements
_SHORTEST_PERIOD = 300  # seconds; a handful of vehicles that come together are not a rate


class Platoon(NamedTuple):
    """Vehicles that take one movement and then, at the next agent, another."""

    source: Movement
    target: Movement
    rate: float
    seconds: float  # from one stop line to the other, at free speed


class Volumes(NamedTuple):
    flow_ratios: np.ndarray  # (agents, M): the share of the time that the movement's busiest lane needs
    platoons: list[Platoon]


def _paths(task: SignalControl, demand: TravelDemand) -> Iterator[tuple[list[int], np.void, float]]:
    """Each run of tracks with its kind of vehicle and its rate, over the time in which vehicles arrive."""
    interval = task.scenario.interval
    trips, kinds, tracks = (
        demand.trips(interval, task.episode_steps),
        demand.kinds(interval),
        demand.paths.tolist(),
    )
    period = max(np.ptp(trips["step"]) * interval if len(trips) else 0, _SHORTEST_PERIOD)
    routes = np.column_stack([trips[field] for field in ("first_start", "start_count", "kind")])
    for (first, choices, kind), count in zip(*np.unique(routes, axis=0, return_counts=True), strict=True):
        for start in demand.starts[first : first + choices]:
            path = takewhile(lambda track: track >= 0, map(tracks.__getitem__, range(start, len(tracks))))
            yield list(path), kinds[kind], count / choices / period


def design_volumes(task: SignalControl) -> Volumes:
    """The mean over the training flows, so that a plan never sees the traffic that scores it."""
    tracks, demands = task.network.tracks, task.training_demands()
    lengths, limits = tracks["length"], tracks["speed_limit"][tracks["lane"]]
    movement_of = {
        link.track: (agent, movement)
        for agent, junction in enumerate(task.junctions)
        for movement, links in enumerate(junction.movements)
        for link in links
    }
    lane_ratios, is_taken = np.zeros(task.network.lane_count), np.zeros(len(tracks), bool)
    rates: dict[tuple[Movement, Movement], float] = defaultdict(float)
    seconds = {}
    for demand in demands:
        for path, kind, rate in _paths(task, demand):
            speeds = np.minimum(limits[path], kind["max_speed"])
            times = np.cumsum(lengths[path] / speeds)
            stops = [index for index, track in enumerate(path) if track in movement_of]
            for index in stops:
                # The time between two vehicles of a queue that drives off.
                headway = (
                    max(kind["headway"], kind["min_gap"] / speeds[index]) + kind["length"] / speeds[index]
                )
                lane_ratios[path[index - 1]] += rate * headway / len(demands)
                is_taken[path[index]] = True
            for first, second in pairwise(stops):
                pair = movement_of[path[first]], movement_of[path[second]]
                rates[pair] += rate / len(demands)
                seconds[pair] = times[second - 1] - times[first - 1]
    flow_ratios = np.zeros(task.control.movements.shape)
    for track, movement in movement_of.items():
        flow_ratios[movement] = max(
            flow_ratios[movement], lane_ratios[tracks["lane"][track]] * is_taken[track]
        )
    return Volumes(flow_ratios, [Platoon(*pair, rate, seconds[pair]) for pair, rate in rates.items()])
