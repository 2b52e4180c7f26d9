"""Red lights and right of way."""

import math

import numpy as np

from rllib_pareto.traffic.compiler import Record, inlined
from rllib_pareto.traffic.engines.world import World
from rllib_pareto.traffic.network.records import NEVER, NONE, STRAIGHT

TURN_SPEED = 8.3333
YIELD_MARGIN = 5.0


@inlined
def _stopping_speed(speed: float, kind: Record, distance: float, dt: float) -> float:
    """The next speed of a car that must stop within `distance`."""
    faster = speed + kind.usual_accel * dt
    if (speed + faster) * dt / 2 + faster * faster / (2 * kind.usual_decel) < distance:
        return faster
    steps = 2 * distance / (speed + 1e-8) / dt
    return speed - speed / (np.floor(steps) if steps >= 1 else steps)


@inlined
def _braking_distance(speed: float, kind: Record) -> float:
    return speed * speed / (2 * kind.max_decel)


@inlined
def _arrival_steps(speed: float, kind: Record, rank: int, distance: float, dt: float) -> float:
    """CityFlow's estimate, with its two slips in the use of the step length."""
    target, accel = kind.max_speed if rank == STRAIGHT else TURN_SPEED, kind.usual_accel
    if speed > target:
        return np.ceil(distance / speed)
    steps = np.floor((target - speed) / accel / dt)
    reached = speed + steps * accel / dt
    covered = (speed + reached) * (steps * dt) / 2
    if reached < target:
        covered += (reached + target) * dt / 2
    if covered > distance:
        return np.ceil((math.sqrt(speed * speed + 2 * accel * distance) - speed) / accel / dt)
    return np.ceil((target - speed) / accel / dt) + np.ceil((distance - covered) / target / dt)


@inlined
def _find_foe(world: World, link: Record, point: float) -> tuple[int, float]:
    """The car that claims `point` on `link`, or NONE, and its distance to the point."""
    if link.leaving != NONE:
        foe = world.cars[link.leaving]
        length = world.kinds[foe.kind].length
        if (
            world.tracks[link.end_lane].tail == link.leaving
            and link.length - point + foe.position - length < 0
        ):
            return link.leaving, -(foe.position + link.length - point)
    index = link.head
    while index != NONE:
        foe = world.cars[index]
        if foe.position - point - world.kinds[foe.kind].length <= 0:
            return index, point - foe.position
        index = foe.behind
    if link.approaching != NONE and link.green:
        return link.approaching, world.tracks[link.lane].length - world.cars[
            link.approaching
        ].position + point
    return NONE, 0.0


@inlined
def _wins_tie(world: World, car: Record, distance: float, foe: Record, foe_distance: float) -> bool:
    entered = car.arrived if world.tracks[car.track].rank else NEVER
    foe_entered = foe.arrived if world.tracks[foe.track].rank else NEVER
    if entered != foe_entered:
        return entered < foe_entered
    if distance != foe_distance:
        return distance < foe_distance
    return car.priority > foe.priority


@inlined
def _goes_first(
    world: World, car: Record, rank: int, distance: float, foe: Record, foe_rank: int, foe_distance: float
) -> bool:
    dt, foe_kind = world.status[0].interval, world.kinds[foe.kind]
    if not _braking_distance(foe.speed, foe_kind) < foe_distance - YIELD_MARGIN:
        return False
    if rank > foe_rank:
        return True
    steps = _arrival_steps(car.speed, world.kinds[car.kind], rank, distance, dt)
    foe_steps = _arrival_steps(foe.speed, foe_kind, foe_rank, foe_distance, dt)
    if rank < foe_rank or steps != foe_steps:
        return steps < foe_steps
    return _wins_tie(world, car, distance, foe, foe_distance)


@inlined
def _is_deadlocked(cars: np.ndarray, index: int) -> bool:
    """Whether the chain of blockers from a car runs into a cycle (Floyd). Finished cars block nobody."""
    slow = fast = index
    while True:
        for _ in range(2):
            fast = cars[fast].blocker
            if fast == NONE:
                return False
        slow = cars[slow].blocker
        if slow == fast:
            return True


@inlined
def _conflict_speed(world: World, car: Record, kind: Record, link: Record, position: float) -> float:
    """The limit set by the first crossing at which the car yields, whose foe becomes its blocker."""
    braking = _braking_distance(car.speed, kind)
    for slot in range(link.first_conflict, link.end_conflict):
        conflict = world.conflicts[slot]
        other, distance = world.tracks[conflict.other_link], conflict.position - position
        # NONE has every bit set, so this tests three fields with one branch.
        unclaimed = (other.head & other.leaving & (other.approaching | (other.green - 1))) == NONE
        if unclaimed or not braking < distance - YIELD_MARGIN:
            continue
        foe, foe_distance = _find_foe(world, other, conflict.other_position)
        if foe == NONE or _goes_first(
            world, car, link.rank, distance, world.cars[foe], other.rank, foe_distance
        ):
            continue
        if not _is_deadlocked(world.cars, foe):
            car.next_blocker = foe
            return _stopping_speed(car.speed, kind, distance - YIELD_MARGIN, world.status[0].interval)
    return math.inf


@inlined
def _is_closed(world: World, link: Record, kind: Record) -> bool:
    if not link.green:
        return True
    index = world.tracks[link.end_lane].tail
    if index == NONE:
        return False
    tail = world.cars[index]
    return tail.position <= world.kinds[tail.kind].length + kind.length and tail.speed < 2


@inlined
def intersection_speed(world: World, car: Record, kind: Record, track: Record) -> float:
    """The limit for a car that is on a link, or on a lane and within its horizon of one."""
    link, position, limit = track, car.position, math.inf
    if not track.rank:
        link, remaining = world.tracks[car.next_track], track.length - car.position
        if _is_closed(world, link, kind) and _braking_distance(car.speed, kind) <= remaining:
            return _stopping_speed(car.speed, kind, remaining, world.status[0].interval)
        position = -remaining
        if link.rank != STRAIGHT:
            limit = TURN_SPEED
    return min(limit, _conflict_speed(world, car, kind, link, position))
