"""Phase changes: clearance, and which actions are allowed."""

import numpy as np

from rllib_pareto.traffic.compiler import inlined, kernel
from rllib_pareto.traffic.engines.lights import show_phase
from rllib_pareto.traffic.engines.state import State
from rllib_pareto.traffic.network.records import NONE
from rllib_pareto.traffic.task.records import COUNTS, Control

_QUEUED = COUNTS.index("queued")


@inlined
def _most_overdue(control: Control, agent: int, step: int) -> int:
    """The movement with a queue that has been red the longest, if that is `max_red` or more."""
    overdue, longest = NONE, control.rules[0].max_red_steps - 1
    for movement in range(control.movements.shape[1]):
        red_steps = step - control.movements[agent, movement].red_from
        is_red = not control.serves[agent, control.signals[agent].green, movement]
        if is_red and red_steps > longest and control.counts[agent, movement, _QUEUED] > 0:
            overdue, longest = movement, red_steps
    return overdue


@inlined
def update_allowed(control: Control, agent: int, step: int) -> None:
    signal = control.signals[agent]
    is_committed = signal.green_from > 0 and step <= signal.green_from  # the chosen green has yet to show
    overdue = _most_overdue(control, agent, step)
    for green in range(signal.green_count):
        if is_committed:
            control.allowed[agent, green] = green == signal.green
        else:
            control.allowed[agent, green] = overdue == NONE or control.serves[agent, green, overdue]


@inlined
def _legal(control: Control, agent: int, action: int) -> int:
    if control.allowed[agent, action]:
        return action
    if control.allowed[agent, control.signals[agent].green]:
        return control.signals[agent].green
    action = 0
    while not control.allowed[agent, action]:
        action += 1
    return action


@inlined
def _change(state: State, control: Control, agent: int, green: int) -> None:
    signal, step = control.signals[agent], state.status[0].step
    for movement in range(control.movements.shape[1]):
        if control.serves[agent, signal.green, movement]:
            control.movements[agent, movement].red_from = step
    show_phase(state, np.int64(signal.light), np.int64(control.clearances[agent, signal.green]))
    signal.green, signal.green_from = green, step + control.rules[0].clearance_steps
    signal.switches += 1


@kernel
def request(state: State, control: Control, actions: np.ndarray) -> int:
    """Start the changes that the actions ask for. Returns an agent whose action is out of range, or NONE."""
    for agent in range(len(actions)):
        if not 0 <= actions[agent] < control.allowed.shape[1]:
            return agent
    for agent in range(len(actions)):
        green = _legal(control, agent, actions[agent])
        if green != control.signals[agent].green:
            _change(state, control, agent, green)
    return NONE


@kernel
def end_clearances(state: State, control: Control) -> None:
    for agent in range(len(control.greens)):
        signal = control.signals[agent]
        if signal.green_from == state.status[0].step:
            show_phase(state, np.int64(signal.light), np.int64(control.greens[agent, signal.green]))


@kernel
def show_first_phases(state: State, control: Control) -> None:
    for light in range(len(state.lights)):
        show_phase(state, light, control.first_phases[light])
