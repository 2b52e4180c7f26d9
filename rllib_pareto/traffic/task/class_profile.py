"""Where the vehicles of a class are, such as the buses, for the objectives that single them out."""

from typing import NamedTuple

import numpy as np

from rllib_pareto.traffic.compiler import inlined
from rllib_pareto.traffic.engines.state import State
from rllib_pareto.traffic.network.records import NONE
from rllib_pareto.traffic.task.detectors import lane_error
from rllib_pareto.traffic.task.profile import between_marks, locate
from rllib_pareto.traffic.task.records import Control
from rllib_pareto.traffic.task.zones import Zones

_MARKS = np.array([0.0, 6, 15, 36])  # fewer than the profile's, since such vehicles are rare
_WEIGHT = 8.0  # one bus has to be able to outweigh a queue of cars


class ClassProfiler(NamedTuple):
    first_columns: np.ndarray  # (classes,): where each class's marks begin, or NONE if it is not shown
    lanes: np.ndarray  # working space, (lanes, shown classes * marks)
    weight: float


def new_class_profiler(classes: list[str], shown: list[str], lanes: int) -> tuple[ClassProfiler, list[str]]:
    """With the names of its features."""
    names = [f"class_{name}_at_{mark:g}s" for name in shown for mark in _MARKS]
    firsts = [shown.index(name) * len(_MARKS) if name in shown else NONE for name in classes]
    return ClassProfiler(
        np.array(firsts, np.int64), np.zeros((lanes, len(names)), np.float32), _WEIGHT
    ), names


@inlined
def profile_classes(state: State, control: Control, zones: Zones, profiler: ClassProfiler) -> None:
    sums = profiler.lanes
    for lane in range(len(sums)):
        for column in range(sums.shape[1]):
            sums[lane, column] = 0
    for slot in range(state.status[0].running):
        car = state.cars[state.running[slot]]
        vehicle_class = state.kinds[car.kind].vehicle_class
        if vehicle_class != NONE and profiler.first_columns[vehicle_class] != NONE:
            lane, metres = locate(state, zones, car)
            if metres <= control.sensing[0].metres:
                gain, _ = lane_error(state, control, np.int64(lane))
                mark, farther = between_marks(_MARKS, metres / state.tracks[lane].speed_limit, gain)
                sums[lane, profiler.first_columns[vehicle_class] + mark] += gain - farther
                sums[lane, profiler.first_columns[vehicle_class] + mark + 1] += farther


@inlined
def class_features(zones: Zones, profiler: ClassProfiler, movement: int, features: np.ndarray) -> None:
    """Fill `features` for one of all agents' movements, once `profile_classes` has run."""
    for column in range(len(features)):
        count = 0.0
        for row in range(zones.lanes.starts[movement], zones.lanes.starts[movement + 1]):
            count += zones.lanes.rows[row].share * profiler.lanes[zones.lanes.rows[row].track, column]
        features[column] = profiler.weight * min(count, 1.0)  # capped, as a class may also be the cars
