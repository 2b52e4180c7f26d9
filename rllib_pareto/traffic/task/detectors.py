"""What the intersections see at one moment, within the range and the noise of their detectors."""

import math

import numpy as np

from rllib_pareto.traffic.compiler import Record, inlined, kernel
from rllib_pareto.traffic.engines.prefetch import running_car
from rllib_pareto.traffic.engines.state import State
from rllib_pareto.traffic.network.records import STANDING_SPEED
from rllib_pareto.traffic.task.meters import buffer_wait
from rllib_pareto.traffic.task.records import COUNTS, Control
from rllib_pareto.traffic.task.signals import update_masks

_VEHICLES, _QUEUED, _HALF, _ONE, _TWO, _EXIT_VEHICLES, _EXIT_QUEUED, _GREEN = range(8)
_WAIT, _GREEN_TIME, _RED_TIME = range(8, len(COUNTS))


@inlined
def _count_lanes(state: State, control: Control, detectors: np.ndarray, metres: float) -> None:
    """A lane's approach is seen back from its stop line, and its exit end from the intersection before."""
    for lane in range(len(detectors)):
        detector, track = detectors[lane], state.tracks[lane]
        detector.vehicles = detector.queued = detector.exit_vehicles = detector.exit_queued = 0
        detector.within_half = detector.within_one = detector.within_two = 0
        sees_entry = track.length <= metres
        detector.buffered = track.buffered * sees_entry
        detector.longest_wait = buffer_wait(state, track) * sees_entry
    for slot in range(state.status[0].running):
        car = state.cars[running_car(state, slot)]
        track = state.tracks[car.track]
        remaining = track.length - car.position
        if not track.rank:
            _count_car(detectors[car.track], car, remaining, metres)
            if car.position <= metres:
                detectors[car.track].exit_vehicles += 1
                detectors[car.track].exit_queued += car.speed < STANDING_SPEED
        for row in range(control.feed_starts[car.track], control.feed_starts[car.track + 1]):
            feed = control.feeds[row]
            _count_car(detectors[feed.lane], car, remaining + feed.metres, metres)


@inlined
def _count_car(detector: Record, car: Record, remaining: float, metres: float) -> None:
    moves = car.speed >= STANDING_SPEED
    if remaining <= metres:
        detector.vehicles += 1
        detector.queued += not moves
        detector.within_half += moves & (remaining <= detector.reach / 2)
        detector.within_one += moves & (remaining <= detector.reach)
        detector.within_two += moves & (remaining <= detector.reach * 2)
        detector.longest_wait = max(detector.longest_wait, car.wait)


@inlined
def _mix(bits: np.uint64) -> np.uint64:
    """SplitMix64 (Steele, Lea and Flood, OOPSLA 2014)."""
    bits += np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def _uniform(bits: np.uint64) -> float:
    return float(bits >> np.uint64(11)) / 2.0**53


@inlined
def lane_error(state: State, control: Control, lane: int) -> tuple[float, float]:
    """A lane's gain, and what to add before rounding down so that the rounding has no bias.

    They are a hash of the episode, the step and the lane, so they do not depend on how often anyone looks.
    """
    sensing = control.sensing[0]
    first = _mix(_mix(_mix(np.uint64(sensing.seed)) + np.uint64(state.status[0].step)) + np.uint64(lane))
    second = _mix(first)
    normal = math.sqrt(-2 * math.log(1 - _uniform(first))) * math.cos(2 * math.pi * _uniform(second))
    return max(1 + sensing.noise * normal, 0.0), _uniform(_mix(second))


@inlined
def _add_noise(detector: Record, gain: float, offset: float) -> None:
    detector.vehicles = int(detector.vehicles * gain + offset)
    detector.queued = int(detector.queued * gain + offset)
    detector.buffered = int(detector.buffered * gain + offset)
    detector.within_half = int(detector.within_half * gain + offset)
    detector.within_one = int(detector.within_one * gain + offset)
    detector.within_two = int(detector.within_two * gain + offset)
    detector.exit_vehicles = int(detector.exit_vehicles * gain + offset)
    detector.exit_queued = int(detector.exit_queued * gain + offset)


@inlined
def _detect_movement(state: State, control: Control, agent: int, index: int) -> None:
    movement, counts = control.movements[agent, index], control.counts[agent, index]
    signal, step, dt = control.signals[agent], state.status[0].step, state.status[0].interval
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
        counts[_EXIT_VEHICLES] += detector.exit_vehicles * share
        counts[_EXIT_QUEUED] += detector.exit_queued * share
    counts[_GREEN] = control.serves[agent, signal.green, index]
    counts[_GREEN_TIME] = counts[_GREEN] * max(step - signal.green_from, 0) * dt
    counts[_RED_TIME] = max(step - movement.called, 0) * dt


@kernel
def detect(state: State, control: Control) -> None:
    """Refresh the lanes' detectors, the movements' counts and the action masks."""
    sensing = control.sensing[0]
    _count_lanes(state, control, control.detectors, sensing.metres)
    if len(control.true_detectors):
        _count_lanes(state, control, control.true_detectors, math.inf)
    for lane in range(len(control.detectors) if sensing.noise else 0):
        gain, offset = lane_error(state, control, lane)
        _add_noise(control.detectors[lane], gain, offset)
    for agent in range(len(control.movements)):
        for index in range(control.movements.shape[1]):
            _detect_movement(state, control, agent, index)
    update_masks(state, control, np.int64(control.rules[0].decision))


@kernel
def count_near(state: State, control: Control, metres: np.ndarray, counts: np.ndarray) -> None:
    """Add to `counts` the vehicles that are seen within each lane's `metres` of its stop line."""
    sensing = control.sensing[0]
    for slot in range(state.status[0].running):
        car = state.cars[running_car(state, slot)]
        track = state.tracks[car.track]
        remaining = track.length - car.position
        if not track.rank:
            counts[car.track] += remaining <= min(metres[car.track], sensing.metres)
        for row in range(control.feed_starts[car.track], control.feed_starts[car.track + 1]):
            feed = control.feeds[row]
            counts[feed.lane] += remaining + feed.metres <= min(metres[feed.lane], sensing.metres)
    for lane in range(len(counts) if sensing.noise else 0):
        gain, offset = lane_error(state, control, lane)
        counts[lane] = int(counts[lane] * gain + offset)
