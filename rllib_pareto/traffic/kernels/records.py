"""The simulator's state: record arrays, gathered in two named tuples.

A track is a lane or a lane link. Lanes come first, in file order. Times are counted in steps.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

Record: TypeAlias = Any

NONE = -1
DEAD_END = -2  # ends a path that stops short of its destination; NONE ends the others
NEVER = 2**31 - 1
STANDING_SPEED = 0.1
STRAIGHT = 3  # the rank of a movement that is not a turn


# numba tests every signed index for wrapping round. These are never negative, and used at every step.
_UNSIGNED = ("track", "kind", "lane", "end_lane", "other_link", "agent")


def _record(reals: str = "", integers: str = "") -> np.dtype:
    fields = [(name, "f8") for name in reals.split()]
    fields += [(name, "u4" if name in _UNSIGNED else "i4") for name in integers.split()]
    return np.dtype(fields, align=True)


STATUS = _record(
    "interval finished_steps", "step spawned running finished overrun draw fixed_plan false_starts"
)
KIND = _record(
    "length width min_gap max_speed headway max_accel usual_accel max_decel usual_decel horizon "
    "max_stopping usual_stopping"  # 1 / (2 * deceleration): the braking distance per squared speed
)
# `lane_order` names the trip that takes this trip's turn at drawing a first lane.
TRIP = _record(integers="step flow number kind first_start start_count lane_order")
# A vehicle without a route. It draws its random numbers and vanishes.
FALSE_START = _record(integers="step flow")
FLOW = _record("interval", "first_step end_step kind first_start start_count first_road")
CAR = _record(
    "position speed next_speed metered_speed",
    "track next_track ahead kind blocker next_blocker wait metered_lane "
    "behind cursor previous_track arrived admitted finished priority same_bucket sampled_lane",
)
# `lane` is the track itself or the lane that a link leaves. `approaching` heads that lane and takes this
# link next. `leaving` was the last to drive off it. `on_links` counts the cars on links that leave a lane.
TRACK = _record(
    "length speed_limit",
    "head tail approaching leaving green rank lane end_lane on_links first_conflict end_conflict "
    "first_link end_link buffer_head buffer_tail buffered movement",
)
CONFLICT = _record("position other_position", "link other_link")
LIGHT = _record("remaining", "phase first_phase phase_count first_link end_link")
PHASE = _record("time", "first_movement")


class World(NamedTuple):
    status: np.ndarray  # one STATUS
    cars: np.ndarray  # a CAR for each trip
    running: np.ndarray  # the first `status.running` entries are the cars in the network
    tracks: np.ndarray
    lights: np.ndarray  # a LIGHT for each intersection that is not virtual
    twister: np.ndarray  # the random generator's words
    buckets: np.ndarray  # the living cars, hashed by priority
    trips: np.ndarray  # in order of spawning
    false_starts: np.ndarray  # in order; the first `status.false_starts` have happened
    kinds: np.ndarray
    paths: np.ndarray  # runs of tracks, each ended by NONE or DEAD_END
    starts: np.ndarray  # where in `paths` each choice of first lane begins
    entry_lanes: np.ndarray
    lane_links: np.ndarray  # links, grouped by the lane they leave
    conflicts: np.ndarray  # grouped by link, in order of position
    phases: np.ndarray
    phase_serves: np.ndarray  # per phase, a flag for each movement of its intersection


# `green` is the action in force. Its phase shows from step `green_from`, after any clearance.
SIGNAL = _record("longest_wait_sum", "light green_count green green_from switches longest_wait")
# `first_lane:first_exit` and `first_exit:end` are slices of `Control.movement_lanes`.
MOVEMENT = _record(integers="first_lane first_exit end red_from")
# Sums since the last decision. `agent` controls the lane's end and `upstream` its start.
METER = _record("fuel buffer_steps", "vehicle_steps queue_steps stops agent upstream is_approach")
SENSOR = _record(
    "reach mean_vehicles mean_queue",
    "vehicles queued buffered within_half within_one within_two longest_wait",
)
TOTALS = _record(
    "fuel speed_score approach_steps queue_steps stops lane_exits",
    "samples sampled_on_lanes spawned decided_at",
)
RULES = _record(integers="clearance_steps max_red_steps sample_steps")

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
    """The signals and the instruments. A spare last agent collects what belongs to no agent."""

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
    sensors: np.ndarray  # (lanes,)
    groups: np.ndarray  # (lanes, road groups)
    totals: np.ndarray  # one TOTALS
    waits: np.ndarray  # how many completed visits to an intersection stood for each number of steps
