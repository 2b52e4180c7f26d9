"""Setting the lights. Every change of a green passes through here, and so through the signal rules."""

import numpy as np

from rllib_pareto.traffic.compiler import inlined, kernel
from rllib_pareto.traffic.engines.lights import show_phase
from rllib_pareto.traffic.engines.state import State
from rllib_pareto.traffic.network.records import NEVER, NONE
from rllib_pareto.traffic.task.records import Control
from rllib_pareto.traffic.task.rules import allow, is_held, keeps_limits, oldest_call, safe_until


@kernel
def update_masks(state: State, control: Control, pace: int) -> None:
    """Allow the greens that need no change between choices `pace` steps apart, or else all that are legal."""
    for agent in range(len(control.allowed)):
        for attempt in (pace, 1):
            if allow(control, agent, state.status[0].step, attempt):
                break


@inlined
def _most_urgent(control: Control, agent: int) -> int:
    """The allowed change that serves the oldest call, the first on a tie; without any, the current green."""
    current = control.signals[agent].green
    best, oldest = current, NEVER + 1
    for green in range(control.signals[agent].green_count):
        called = oldest_call(control, agent, green, True)
        if control.allowed[agent, green] and green != current and called < oldest:
            best, oldest = green, called
    return best


@inlined
def _legal(control: Control, agent: int, action: int) -> int:
    """A ring has only one way on, so there any wish for a change takes it."""
    current = control.signals[agent].green
    if control.allowed[agent, action]:
        return action
    if control.allowed[agent, current] and not control.rules[0].is_ring:
        return current
    return _most_urgent(control, agent)


@inlined
def _change(state: State, control: Control, agent: int, green: int) -> None:
    signal = control.signals[agent]
    if green != signal.green and not state.status[0].fixed_plan:
        steps = control.clearance_steps[agent, signal.green]
        show_phase(state, np.int64(signal.light), np.int64(control.clearances[agent, signal.green, green]))
        light = state.lights[signal.light]
        light.remaining, light.next_phase = steps * state.status[0].interval, control.greens[agent, green]
        signal.green, signal.green_from = green, state.status[0].step + steps
        signal.switches += 1


@kernel
def request(state: State, control: Control, actions: np.ndarray) -> int:
    """Start the changes that the actions ask for. Returns an agent whose action is out of range, or NONE."""
    for agent in range(len(actions)):
        if not 0 <= actions[agent] < control.allowed.shape[1]:
            return agent
    for agent in range(len(actions)):
        _change(state, control, agent, _legal(control, agent, actions[agent]))
    return NONE


@inlined
def _follow_programs(state: State, control: Control) -> None:
    """The engine runs the lights, so take note of the greens that it has shown."""
    for agent in range(len(control.greens)):
        signal = control.signals[agent]
        for green in range(signal.green_count):
            if green != signal.green and control.greens[agent, green] == signal.shown:
                signal.green, signal.green_from = green, signal.shown_from
                signal.switches += signal.shown_from > 0


@kernel
def prepare_lights(state: State, control: Control) -> None:
    """Before each step: end the greens that may not go on, and show those whose clearance is over."""
    if state.status[0].fixed_plan:
        _follow_programs(state, control)
        return
    step, rules = state.status[0].step, control.rules[0]
    has_limits = min(rules.max_green, rules.max_red) != NEVER
    for agent in range(len(control.greens)):
        signal = control.signals[agent]
        may_end = has_limits and not is_held(control, agent, step)
        if may_end and not keeps_limits(control, agent, np.int64(signal.green), step, np.int64(1)):
            allow(control, agent, step, np.int64(1))
            _change(state, control, agent, _most_urgent(control, agent))
        if signal.green_from == step:
            show_phase(state, np.int64(signal.light), np.int64(control.greens[agent, signal.green]))


@kernel
def steady_steps(state: State, control: Control) -> int:
    """After `prepare_lights`: the steps in which no green ends, unless a controller asks."""
    step, until = state.status[0].step, NEVER
    for agent in range(0 if state.status[0].fixed_plan else len(control.greens)):
        until = min(until, safe_until(control, agent, step))
    return max(until - step, 1)


@kernel
def show_first_phases(state: State, control: Control) -> None:
    for light in range(len(state.lights)):
        show_phase(state, light, control.first_phases[light])
