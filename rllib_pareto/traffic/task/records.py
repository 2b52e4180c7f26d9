"""The signals, detectors and meters of a task as record arrays. Times are counted in steps."""

from typing import NamedTuple

import numpy as np

from rllib_pareto.traffic.compiler import record

# `green` is the action in force. Its phase shows from step `green_from`, after any clearance.
SIGNAL = record("longest_wait_sum", "light green_count green green_from switches longest_wait")
# `first_lane:first_exit` and `first_exit:end` are slices of `Control.movement_lanes`.
MOVEMENT = record(integers="first_lane first_exit end red_from")
# Sums since the last decision. `agent` controls the lane's end and `upstream` its start.
METER = record("fuel buffer_steps", "vehicle_steps queue_steps stops agent upstream is_approach")
DETECTOR = record(
    "reach mean_vehicles mean_queue",
    "vehicles queued buffered within_half within_one within_two longest_wait",
)
TOTALS = record(
    "fuel speed_score approach_steps queue_steps stops lane_exits",
    "samples sampled_on_lanes spawned decided_at",
)
RULES = record(integers="clearance_steps max_red_steps sample_steps")

COSTS = ("pressure", "waiting", "stops", "max_wait", "fuel", "switches")  # then one for each road group
COUNTS = (
    "vehicles",
    "queued",
    "within_half_interval",
    "within_one_interval",
    "within_two_intervals",
    "exit_vehicles",
    "exit_queued",
    "green",
    "longest_wait",
)


class Control(NamedTuple):
    """Everything that a task keeps above its engine. A spare last agent collects what belongs to no agent."""

    rules: np.ndarray  # one RULES
    first_phases: np.ndarray  # (lights,): what each light shows when an episode starts
    signals: np.ndarray  # (agents + 1,)
    greens: np.ndarray  # (agents, P): the light's phase for each action
    clearances: np.ndarray  # (agents, P): the phase that follows that green on a change
    serves: np.ndarray  # (agents, P, M)
    allowed: np.ndarray  # (agents, P)
    movements: np.ndarray  # (agents, M)
    movement_lanes: np.ndarray
    counts: np.ndarray  # (agents, M, COUNTS)
    costs: np.ndarray  # (agents + 1, COSTS and road groups), per second of the last interval
    meters: np.ndarray  # (lanes,)
    detectors: np.ndarray  # (lanes,)
    groups: np.ndarray  # (lanes, road groups)
    totals: np.ndarray  # one TOTALS
    waits: np.ndarray  # how many completed visits to an intersection stood for each number of steps
