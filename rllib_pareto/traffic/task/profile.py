"""Each movement's traffic profile: where its vehicles are, how fast they go, and whether they can leave."""

import math
from typing import NamedTuple

import numpy as np

from rllib_pareto.traffic.compiler import Record, inlined
from rllib_pareto.traffic.engines.prefetch import running_car
from rllib_pareto.traffic.engines.state import State
from rllib_pareto.traffic.task.detectors import lane_error
from rllib_pareto.traffic.task.records import COUNTS, Control
from rllib_pareto.traffic.task.zones import Zones

# Distances from the stop line, in seconds at the speed limit. A vehicle is shared between the two marks
# beside it, so a weighted sum of the features can be any piecewise linear function of its position.
MARKS = np.array([0, 1.5, 3, 5, 8, 12, 17, 24, 36])
_OTHERS = (
    "waiting_to_enter",
    "occupancy",
    "exit_blocked",
    "exit_occupancy",
    "exit_queue_share",
    "neighbours_green",
    "neighbours_red",
    "wait_age",
    "green_age",
    "red_age",
    "red_deadline",
)
PROFILE = (*(f"{name}_at_{mark:g}s" for name in ("vehicles", "speeds") for mark in MARKS), *_OTHERS)

_SPEEDS, _MARKED = len(MARKS), 2 * len(MARKS)
_ENTERING, _OCCUPANCY, _BLOCKED, _EXIT_OCCUPANCY, _EXIT_QUEUE, _NEIGHBOURS_GREEN, _NEIGHBOURS_RED = range(
    _MARKED, _MARKED + 7
)
_WAIT_AGE, _GREEN_AGE, _RED_AGE, _DEADLINE = range(_MARKED + 7, len(PROFILE))
_WAIT, _GREEN_TIME, _RED_TIME = map(COUNTS.index, ("longest_wait", "green_time", "red_time"))
_PER_VEHICLE = 0.5  # brings the counts to a size near 1
_METRES_PER_VEHICLE, _EXIT_METRES = 7.5, 20.0
_NEIGHBOUR_MARKS = 4  # a neighbour's vehicles count this near to its own stop line
_LONG_WAIT, _LONG_GREEN, _DEADLINE_SECONDS = 120.0, 30.0, 40.0


class Profiler(NamedTuple):
    zones: Zones
    # Working space, (lanes, 2 * marks + 1): the counts at the marks, then the slow vehicles at the entry.
    lanes: np.ndarray


def new_profiler(zones: Zones) -> Profiler:
    return Profiler(zones, np.zeros((len(zones.offsets), _MARKED + 1), np.float32))


@inlined
def locate(state: State, zones: Zones, car: Record) -> tuple[int, float]:
    """A car's lane, which on a link is the one that it is about to enter, and its metres to the stop line."""
    track = state.tracks[car.track]
    lane = track.end_lane if track.rank else car.track
    ahead = state.tracks[lane].length if track.rank else 0
    return lane, track.length - car.position + ahead + zones.offsets[lane]


@inlined
def between_marks(marks: np.ndarray, seconds: float, weight: float) -> tuple[int, float]:
    """The mark before this time, and the part of `weight` that goes to the mark after it."""
    seconds, mark = min(seconds, marks[-1]), len(marks) - 2
    while mark and marks[mark] > seconds:
        mark -= 1
    return mark, weight * (seconds - marks[mark]) / (marks[mark + 1] - marks[mark])


@inlined
def _count_car(state: State, profiler: Profiler, car: Record, sight: float) -> None:
    number, metres = locate(state, profiler.zones, car)
    lane, sums = state.tracks[number], profiler.lanes[number]
    speed = min(car.speed / lane.speed_limit, 1.0)
    if state.tracks[car.track].rank or car.position < min(_EXIT_METRES, sight):
        sums[_MARKED] += _PER_VEHICLE * (1 - speed)
    if metres <= sight:
        mark, farther = between_marks(MARKS, metres / lane.speed_limit, _PER_VEHICLE)
        sums[mark] += _PER_VEHICLE - farther
        sums[mark + 1] += farther
        sums[_SPEEDS + mark] += (_PER_VEHICLE - farther) * speed
        sums[_SPEEDS + mark + 1] += farther * speed


@inlined
def profile_lanes(state: State, control: Control, profiler: Profiler) -> None:
    sensing, sums = control.sensing[0], profiler.lanes
    for lane in range(len(sums)):
        for column in range(_MARKED + 1):
            sums[lane, column] = 0
    for slot in range(state.status[0].running):
        _count_car(state, profiler, state.cars[running_car(state, slot)], sensing.metres)
    for lane in range(len(sums) if sensing.noise else 0):
        gain, _ = lane_error(state, control, lane)
        for column in range(_MARKED + 1):
            sums[lane, column] *= gain


@inlined
def _filled(vehicles: int, lane: Record) -> float:
    return min(vehicles * _METRES_PER_VEHICLE / lane.length, 1.0)


@inlined
def _add_zone(state: State, control: Control, profiler: Profiler, number: int, features: np.ndarray) -> None:
    lanes, neighbours, entering = profiler.zones.lanes, profiler.zones.neighbours, 0.0
    for row in range(lanes.starts[number], lanes.starts[number + 1]):
        part = lanes.rows[row]
        for column in range(_MARKED):
            features[column] += np.float32(part.share) * profiler.lanes[part.track, column]
        if profiler.zones.offsets[part.track] + state.tracks[part.track].length <= control.sensing[0].metres:
            entering += part.share * control.detectors[part.track].buffered
    features[_ENTERING] = math.log1p(entering) / 2 if entering else 0.0
    for row in range(neighbours.starts[number], neighbours.starts[number + 1]):
        part = neighbours.rows[row]
        link, near = state.tracks[part.track], 0.0
        for mark in range(_NEIGHBOUR_MARKS):
            near += profiler.lanes[link.lane, mark]
        features[_NEIGHBOURS_GREEN if link.green else _NEIGHBOURS_RED] += part.share * near


@inlined
def _add_room(
    state: State, control: Control, profiler: Profiler, movement: Record, features: np.ndarray
) -> None:
    """Means over the movement's start lanes and over its exit lanes."""
    for slot in range(movement.first_lane, movement.first_exit):
        lane = control.movement_lanes[slot]
        filled = _filled(control.detectors[lane].vehicles, state.tracks[lane])
        features[_OCCUPANCY] += filled / (movement.first_exit - movement.first_lane)
    for slot in range(movement.first_exit, movement.end):
        lane, share = control.movement_lanes[slot], 1 / (movement.end - movement.first_exit)
        features[_BLOCKED] += share * profiler.lanes[lane, _MARKED]
        features[_EXIT_OCCUPANCY] += share * _filled(
            control.detectors[lane].exit_vehicles, state.tracks[lane]
        )
        features[_EXIT_QUEUE] += share * _filled(control.detectors[lane].exit_queued, state.tracks[lane])


@inlined
def profile_movement(
    state: State, control: Control, profiler: Profiler, agent: int, index: int, features: np.ndarray
) -> None:
    """Fill `features` with the `PROFILE`, once `profile_lanes` has run."""
    for column in range(len(features)):
        features[column] = 0
    _add_zone(state, control, profiler, agent * control.movements.shape[1] + index, features)
    _add_room(state, control, profiler, control.movements[agent, index], features)
    counts, max_red = control.counts[agent, index], control.rules[0].max_red * state.status[0].interval
    features[_WAIT_AGE] = min(counts[_WAIT] / _LONG_WAIT, 2.0)
    features[_GREEN_AGE] = min(counts[_GREEN_TIME] / _LONG_GREEN, 2.0)
    features[_RED_AGE] = min(counts[_RED_TIME] / _LONG_WAIT, 2.0)
    if counts[_RED_TIME]:
        features[_DEADLINE] = max(1 - (max_red - counts[_RED_TIME]) / _DEADLINE_SECONDS, 0.0)
