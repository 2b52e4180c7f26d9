"""The signal rules: which greens an agent may choose now.

A movement calls from the first step in which it is red and a vehicle stands on one of its lanes, until it is
green. A choice is allowed if every call can still be served in time afterwards, by a plan that is always at
hand: the ring, or else the calls' home greens with the oldest call first. Calls that come later go to the
end of that plan, and `timing.rules_in_steps` has made sure that the whole plan fits into `max_red`.
"""

import numpy as np

from rllib_pareto.traffic.compiler import inlined
from rllib_pareto.traffic.network.records import NEVER, NONE
from rllib_pareto.traffic.task.records import Control


@inlined
def oldest_call(control: Control, agent: int, green: int, is_served: bool) -> int:
    """The step of the oldest call that a green serves, or that it does not. NEVER if there is none."""
    oldest = NEVER
    for movement in range(control.movements.shape[1]):
        if control.serves[agent, green, movement] == is_served:
            oldest = min(oldest, control.movements[agent, movement].called)
    return oldest


@inlined
def _next_in_ring(control: Control, agent: int) -> int:
    signal = control.signals[agent]
    for distance in range(1, signal.green_count):
        green = (signal.green + distance) % signal.green_count
        if oldest_call(control, agent, green, True) != NEVER:
            return green
    return NONE


@inlined
def _ring_is_in_time(control: Control, agent: int, green: int, first_start: int, turn: int) -> bool:
    """Any green on the way may yet be called, so none counts as skipped."""
    for movement in range(control.movements.shape[1]):
        distance = control.ring_distances[agent, green, movement]
        deadline = control.movements[agent, movement].called + control.rules[0].max_red
        if distance and first_start + (distance - 1) * turn > deadline:
            return False
    return True


@inlined
def _oldest_first_is_in_time(control: Control, agent: int, green: int, first_start: int, turn: int) -> bool:
    calls, green_count = control.home_calls, control.signals[agent].green_count
    for home in range(green_count):
        calls[home] = NEVER
    for index in range(control.movements.shape[1]):
        movement = control.movements[agent, index]
        if not control.serves[agent, green, index]:
            calls[movement.home] = min(calls[movement.home], movement.called)
    for home in range(green_count):
        if calls[home] != NEVER:
            ahead = -1
            for other in range(green_count):
                ahead += calls[other] <= calls[home]
            if first_start + ahead * turn > calls[home] + control.rules[0].max_red:
                return False
    return True


@inlined
def _round_up(steps: int, pace: int) -> int:
    return steps if pace == 1 else (steps + pace - 1) // pace * pace


@inlined
def keeps_limits(control: Control, agent: int, green: int, step: int, pace: int) -> bool:
    """Whether `max_green` and `max_red` can be kept after this choice, with a choice every `pace` steps."""
    signal, rules = control.signals[agent], control.rules[0]
    start = (
        signal.green_from if green == signal.green else step + control.clearance_steps[agent, signal.green]
    )
    if start > oldest_call(control, agent, green, True) + rules.max_red:
        return False
    left_waiting = oldest_call(control, agent, green, False)
    if left_waiting == NEVER:
        return True
    end = step + _round_up(max(start + rules.min_green - step, 1), pace)
    if end > start + rules.max_green:
        return False
    first_start, turn = end + signal.clearance, _round_up(signal.clearance + rules.min_green, pace)
    if first_start + signal.green_count * turn <= left_waiting + rules.max_red:
        return True  # there is time for every green, as on most steps
    if rules.is_ring:
        return _ring_is_in_time(control, agent, green, first_start, turn)
    return _oldest_first_is_in_time(control, agent, green, first_start, turn)


@inlined
def is_held(control: Control, agent: int, step: int) -> bool:
    """Whether the chosen green has yet to show for `min_green`. Before the first step none has shown."""
    return 0 < step < control.signals[agent].green_from + control.rules[0].min_green


@inlined
def safe_until(control: Control, agent: int, step: int) -> int:
    """The first step at which the limits could end the chosen green, whatever calls come from now on."""
    signal, rules = control.signals[agent], control.rules[0]
    oldest = min(oldest_call(control, agent, np.int64(signal.green), False), step)
    every_green = signal.clearance + signal.green_count * (signal.clearance + rules.min_green)
    limit = min(signal.green_from + rules.max_green, oldest + rules.max_red - every_green)
    return max(limit, signal.green_from + rules.min_green)


@inlined
def allow(control: Control, agent: int, step: int, pace: int) -> bool:
    """Fill the agent's row of `control.allowed`. Returns whether any green is, as one is at a pace of 1."""
    signal, is_ring, held = control.signals[agent], control.rules[0].is_ring, is_held(control, agent, step)
    following = _next_in_ring(control, agent) if is_ring else NONE
    has_any = False
    for green in range(signal.green_count):
        if held:
            is_allowed = green == signal.green
        else:
            is_in_order = not is_ring or green == signal.green or green == following
            is_allowed = is_in_order and keeps_limits(control, agent, green, step, pace)
        control.allowed[agent, green] = is_allowed
        has_any |= is_allowed
    return has_any
