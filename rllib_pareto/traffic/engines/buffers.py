"""The queues of cars that wait outside the network, one for each lane."""

from rllib_pareto.traffic.compiler import Record, inlined
from rllib_pareto.traffic.engines.state import State
from rllib_pareto.traffic.network.records import NEVER, NONE


@inlined
def join_buffer(state: State, index: int) -> None:
    """That of the car's `track`."""
    car = state.cars[index]
    lane = state.tracks[car.track]
    car.position = car.speed = 0.0
    car.behind = NONE
    if lane.buffer_head == NONE:
        lane.buffer_head = index
    else:
        state.cars[lane.buffer_tail].behind = index
    lane.buffer_tail = index
    lane.buffered += 1


@inlined
def leave_buffer(state: State, car: Record) -> None:
    """For simulators that may admit a car before those that came earlier."""
    lane, car.admitted = state.tracks[car.track], state.status[0].step
    lane.buffered -= 1
    while lane.buffer_head != NONE and state.cars[lane.buffer_head].admitted != NEVER:
        lane.buffer_head = state.cars[lane.buffer_head].behind
