"""The signals, detectors and meters of a task as record arrays. Times are counted in steps."""

from typing import NamedTuple

import numpy as np

from rllib_pareto.traffic.compiler import record

# `green` is the action in force. Its phase shows from step `green_from`, after any clearance. `shown` is the
# phase that the light was seen to show, since step `shown_from`. `clearance` is its longest.
SIGNAL = record(
    "longest_wait_sum",
    "light green_count green green_from switches longest_wait shown shown_from clearance",
)
# `first_lane:first_exit` and `first_exit:end` are slices of `Control.movement_lanes`, and `link` is one of
# its tracks. A vehicle has waited at its red since step `called`, or NEVER. `rules.py` explains `home`.
MOVEMENT = record(integers="first_lane first_exit end link home called")
# Sums since the last decision. `agent` controls the lane's end, where `light` is, and `upstream` its start.
# `owner` answers for its delay and CO2, and `payer` for its queue, stops and fuel. A vehicle last stood on it
# at `stood_at`, and all have since `still_from`.
METER = record(
    "fuel delay co2 buffer_steps",
    "vehicle_steps queue_steps stops agent upstream owner payer light is_approach stood_at still_from",
)
DETECTOR = record(
    "reach mean_vehicles mean_queue",
    "vehicles queued buffered within_half within_one within_two longest_wait exit_vehicles exit_queued",
)
# A track's vehicles also count on `lane`, whose stop line is `metres` past the track's end.
FEED = record("metres", "lane")
SENSING = record("metres noise", "seed")
TOTALS = record(
    "fuel co2 speed_score approach_steps queue_steps stops lane_exits",
    "samples sample_steps sampled_on_lanes spawned first_waiting decided_at "
    "approaches longest_red shortest_green gridlocked",
)
RULES = record(integers="decision min_green max_green max_red is_ring")

# Then one for each road group, and one for each class of vehicle.
COSTS = ("pressure", "waiting", "stops", "max_wait", "fuel", "switches", "delay", "co2")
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
    "green_time",
    "red_time",
)


class Control(NamedTuple):
    """Everything that a task keeps above its engine. A spare last agent collects what belongs to no agent."""

    rules: np.ndarray  # one RULES
    sensing: np.ndarray  # one SENSING
    first_phases: np.ndarray  # (lights,): what each light shows when an episode starts
    signals: np.ndarray  # (agents + 1,)
    greens: np.ndarray  # (agents, P): the light's phase for each action
    clearances: np.ndarray  # (agents, P, P): the phase between one green and another
    clearance_steps: np.ndarray  # (agents, P): how long the clearance after each green lasts
    serves: np.ndarray  # (agents, P, M)
    ring_distances: np.ndarray  # (agents, P, M)
    home_calls: np.ndarray  # (P,): working space for the rules
    allowed: np.ndarray  # (agents, P)
    movements: np.ndarray  # (agents, M)
    other_movements: np.ndarray  # those that can be red, although no choice of green bears on them
    movement_lanes: np.ndarray
    counts: np.ndarray  # (agents, M, COUNTS)
    costs: np.ndarray  # (agents + 1, COSTS, road groups and classes), per second of the last interval
    cost_seconds: np.ndarray  # the same, summed over the seconds of the episode
    class_delays: np.ndarray  # (agents + 1, classes): the steps lost since the last decision
    meters: np.ndarray  # (lanes,)
    feeds: np.ndarray  # of FEED, grouped by track
    feed_starts: np.ndarray  # (tracks + 1,): where each track's begin
    detectors: np.ndarray  # (lanes,): what controllers see
    true_detectors: np.ndarray  # the same without range or noise; empty where there is neither
    groups: np.ndarray  # (lanes, road groups)
    totals: np.ndarray  # one TOTALS
    waits: np.ndarray  # how many completed visits to an intersection stood for each number of steps
