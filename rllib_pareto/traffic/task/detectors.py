"""What the intersections see at one moment."""

from rllib_pareto.traffic.compiler import inlined, kernel
from rllib_pareto.traffic.engines.prefetch import running_car
from rllib_pareto.traffic.engines.state import State
from rllib_pareto.traffic.network.records import STANDING_SPEED
from rllib_pareto.traffic.task.meters import buffer_wait
from rllib_pareto.traffic.task.records import COUNTS, Control
from rllib_pareto.traffic.task.signals import update_allowed

_VEHICLES, _QUEUED, _HALF, _ONE, _TWO, _EXIT_VEHICLES, _EXIT_QUEUED, _GREEN, _WAIT = range(len(COUNTS))


@inlined
def _detect_lanes(state: State, control: Control) -> None:
    for lane in range(len(control.detectors)):
        detector = control.detectors[lane]
        detector.vehicles = detector.queued = detector.within_half = detector.within_one = (
            detector.within_two
        ) = 0
        detector.buffered, detector.longest_wait = (
            state.tracks[lane].buffered,
            buffer_wait(state, state.tracks[lane]),
        )
    for slot in range(state.status[0].running):
        car = state.cars[running_car(state, slot)]
        track = state.tracks[car.track]
        if not track.rank:
            detector, moves, remaining = (
                control.detectors[car.track],
                car.speed >= STANDING_SPEED,
                track.length - car.position,
            )
            detector.vehicles += 1
            detector.queued += not moves
            detector.within_half += moves & (remaining <= detector.reach / 2)
            detector.within_one += moves & (remaining <= detector.reach)
            detector.within_two += moves & (remaining <= detector.reach * 2)
            detector.longest_wait = max(detector.longest_wait, car.wait)


@inlined
def _detect_movement(control: Control, agent: int, index: int, dt: float) -> None:
    movement, counts = control.movements[agent, index], control.counts[agent, index]
    for column in range(len(counts)):
        counts[column] = 0.0
    for slot in range(movement.first_lane, movement.first_exit):
        detector = control.detectors[control.movement_lanes[slot]]
        counts[_VEHICLES] += detector.vehicles + detector.buffered
        counts[_QUEUED] += detector.queued + detector.buffered
        counts[_HALF] += detector.within_half
        counts[_ONE] += detector.within_one
        counts[_TWO] += detector.within_two
        counts[_WAIT] = max(counts[_WAIT], detector.longest_wait * dt)
    # The exit lanes' mean, once for each start lane, so that the two sides can be compared.
    share = (movement.first_exit - movement.first_lane) / max(movement.end - movement.first_exit, 1)
    for slot in range(movement.first_exit, movement.end):
        detector = control.detectors[control.movement_lanes[slot]]
        counts[_EXIT_VEHICLES] += detector.vehicles * share
        counts[_EXIT_QUEUED] += detector.queued * share
    counts[_GREEN] = control.serves[agent, control.signals[agent].green, index]


@kernel
def detect(state: State, control: Control) -> None:
    """Refresh the lanes' detectors, the movements' counts and the allowed actions."""
    _detect_lanes(state, control)
    for agent in range(len(control.movements)):
        for index in range(control.movements.shape[1]):
            _detect_movement(control, agent, index, state.status[0].interval)
        update_allowed(control, agent, state.status[0].step)
