"""Car following. Formulas keep CityFlow's order of operations, so that results agree bit for bit."""

import math

from rllib_pareto.traffic.compiler import Record, inlined, kernel
from rllib_pareto.traffic.engines.world import World
from rllib_pareto.traffic.network.records import NONE

_CLEAR_MARGIN = 1e-6  # metres; far above any rounding error


@inlined
def safe_speed(
    speed: float, decel: float, lead_speed: float, lead_decel: float, gap: float, wanted_gap: float, dt: float
) -> float:
    """The highest speed from which a car still stops `wanted_gap` behind a leader that brakes now."""
    c = speed * dt / 2 + wanted_gap - lead_speed * lead_speed / (2 * lead_decel) - gap
    a, b = 0.5 / decel, 0.5 * dt
    if b * b < 4 * a * c:
        return -100.0
    stopping = (0.5 / a) * (math.sqrt(b * b - 4 * a * c) - b)
    return min(stopping, 2 * lead_speed - lead_decel * dt + 2 * (gap - wanted_gap) / dt)


@inlined
def following_speed(
    limit: float, speed: float, kind: Record, lead_speed: float, lead: Record, gap: float, dt: float
) -> float:
    """`limit`, lowered to what the leader allows."""
    if (speed + lead_speed == 0) & (gap - kind.min_gap < lead.usual_decel * dt * dt / 2 - _CLEAR_MARGIN):
        return 0.0  # in a standing queue the safe speed is negative, and its value does not matter
    closing = max(speed - lead_speed, 0.0)
    limit = min(limit, (gap + (lead_speed + closing / 2) * dt - speed * dt / 2) / (kind.headway + dt / 2))
    # The safe speeds cost a root and four divisions each, so skip one that plainly exceeds the limit.
    room = gap - (speed + limit) * dt / 2 - _CLEAR_MARGIN
    step_room = gap + (2 * lead_speed - limit) * dt / 2 - _CLEAR_MARGIN
    own, other = limit * limit, lead_speed * lead_speed
    if (own * kind.max_stopping - other * lead.max_stopping > room) | (
        lead.max_decel * dt * dt / 2 > step_room
    ):
        limit = min(limit, safe_speed(speed, kind.max_decel, lead_speed, lead.max_decel, gap, 0.0, dt))
    if (own * kind.usual_stopping - other * lead.usual_stopping > room - kind.min_gap) | (
        lead.usual_decel * dt * dt / 2 > step_room - kind.min_gap
    ):
        limit = min(
            limit, safe_speed(speed, kind.usual_decel, lead_speed, lead.usual_decel, gap, kind.min_gap, dt)
        )
    return limit


@inlined
def _visible_tail(world: World, lane: int, car: Record) -> int:
    """A lane's tail. Cars admitted in this step are seen only by those admitted after them."""
    tail, step = world.tracks[lane].tail, world.status[0].step
    if tail >= 0 and world.cars[tail].admitted == step and not (car.admitted == step and lane < car.track):
        return world.cars[tail].ahead
    return tail


@inlined
def _gap_to(world: World, distance: float, other: int) -> float:
    return distance + world.cars[other].position - world.kinds[world.cars[other].kind].length


@inlined
def _nearest_on_links(world: World, lane: Record, distance: float) -> tuple[int, float]:
    leader, gap = NONE, math.inf
    for slot in range(lane.first_link, lane.end_link):
        tail = world.tracks[world.lane_links[slot]].tail
        if tail >= 0 and _gap_to(world, distance, tail) < gap:
            leader, gap = tail, _gap_to(world, distance, tail)
    return leader, gap


@inlined
def find_leader(world: World, car: Record) -> tuple[int, float]:
    """The car that `car` follows, or NONE, and the gap to it."""
    if car.ahead >= 0:
        ahead = world.cars[car.ahead]
        return car.ahead, ahead.position - world.kinds[ahead.kind].length - car.position
    behind = world.tracks[car.track]
    distance, cursor, index = behind.length - car.position, car.cursor + 1, car.next_track
    while index >= 0:
        if behind.rank:
            tail = _visible_tail(world, index, car)
            if tail >= 0:
                return tail, _gap_to(world, distance, tail)
        elif behind.on_links:
            return _nearest_on_links(world, behind, distance)
        behind = world.tracks[index]
        distance += behind.length
        if distance > world.kinds[car.kind].horizon:
            break
        cursor += 1
        index = world.paths[cursor]
    return NONE, 0.0


@kernel
def leader_of(world: World, index: int) -> int:
    return find_leader(world, world.cars[index])[0]
