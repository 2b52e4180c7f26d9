"""A log of the vehicles' stays on lanes that lead to a light, for the travel time of the CoLight papers."""

import numpy as np

from rllib_pareto.traffic.compiler import inlined, record
from rllib_pareto.traffic.engines.state import State
from rllib_pareto.traffic.network.records import NONE
from rllib_pareto.traffic.task.records import Control

# `entered` is the first time at which the car is seen there, and `left` the first at which it is not.
APPROACH = record(integers="car light entered left")


@inlined
def leave_approach(state: State, log: np.ndarray, index: int) -> None:
    car = state.cars[index]
    if car.approach != NONE:
        log[car.approach].left, car.approach = state.status[0].step, NONE


@inlined
def enter_lane(state: State, control: Control, log: np.ndarray, index: int, lane: int) -> None:
    car, totals, light = state.cars[index], control.totals[0], control.meters[lane].light
    if car.approach != NONE and log[car.approach].light == light:
        return  # it has changed lanes
    leave_approach(state, log, index)
    if light != NONE and totals.approaches < len(log):
        row, car.approach = log[totals.approaches], totals.approaches
        row.car, row.light, row.entered, row.left = index, light, state.status[0].step, NONE
        totals.approaches += 1


def colight_steps(state: State, log: np.ndarray) -> float:
    """The mean, over the vehicles seen, of the steps from first reaching each light to last leaving it.

    The papers' code keeps one pair of times for a vehicle and a light. So where a route passes a light twice,
    the time between counts there as well as at the lights on the way.
    """
    if not len(log):
        return 0.0
    finished = state.cars["finished"][log["car"]]
    left = np.where((log["left"] == NONE) & (finished != NONE), finished + 1, log["left"])
    pairs = log["car"].astype(np.int64) * len(state.lights) + log["light"]
    order = np.argsort(pairs, kind="stable")
    firsts = np.flatnonzero(np.diff(pairs[order], prepend=-1))
    last_left = np.maximum.reduceat(left[order], firsts)
    last_left[last_left == NONE] = state.status["step"][0]
    steps = (last_left - log["entered"][order[firsts]]).sum(dtype=np.int64)
    return float(steps / np.count_nonzero(np.bincount(log["car"])))
