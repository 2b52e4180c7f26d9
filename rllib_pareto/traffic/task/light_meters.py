"""How long reds and greens last, read from the lights that the engine shows and not from the actions."""

from rllib_pareto.traffic.compiler import Record, inlined
from rllib_pareto.traffic.engines.state import State
from rllib_pareto.traffic.network.records import NEVER
from rllib_pareto.traffic.task.records import Control

# A lane is gridlocked once its vehicles have all stood this long. A red of nearly that length explains it.
GRIDLOCK_SECONDS = 300
EXPLAINING_RED_SECONDS = 240


@inlined
def _time_red(state: State, control: Control, movement: Record) -> None:
    status, totals = state.status[0], control.totals[0]
    if state.tracks[movement.link].green:
        movement.called = NEVER
        return
    if movement.called == NEVER:
        for slot in range(movement.first_lane, movement.first_exit):
            if control.meters[control.movement_lanes[slot]].stood_at == status.step:
                movement.called = status.step - 1
    red_steps = status.step - movement.called
    totals.longest_red = max(totals.longest_red, red_steps)
    if red_steps * status.interval >= EXPLAINING_RED_SECONDS:
        for slot in range(movement.first_lane, movement.first_exit):
            control.meters[control.movement_lanes[slot]].still_from = status.step


@inlined
def _time_green(state: State, control: Control, agent: int) -> None:
    signal, totals, step = control.signals[agent], control.totals[0], state.status[0].step - 1
    phase = state.lights[signal.light].phase
    if phase != signal.shown:
        for green in range(signal.green_count):
            if control.greens[agent, green] == signal.shown:
                totals.shortest_green = min(totals.shortest_green, step - signal.shown_from)
        signal.shown, signal.shown_from = phase, step


@inlined
def meter_lights(state: State, control: Control) -> None:
    """After a step, once its cars are metered."""
    for agent in range(len(control.movements)):
        _time_green(state, control, agent)
        for index in range(control.movements.shape[1]):
            _time_red(state, control, control.movements[agent, index])
    for index in range(len(control.other_movements)):
        _time_red(state, control, control.other_movements[index])
