"""One step of the simulation: spawn, admit, choose speeds, move."""

from rllib_pareto.traffic.compiler import Record, inlined, kernel
from rllib_pareto.traffic.engines.builtin.following import find_leader, following_speed, safe_speed
from rllib_pareto.traffic.engines.builtin.ordering import REORDER_STEPS, order_by_lane
from rllib_pareto.traffic.engines.builtin.yielding import intersection_speed
from rllib_pareto.traffic.engines.lights import follow_fixed_plans
from rllib_pareto.traffic.engines.prefetch import running_car
from rllib_pareto.traffic.engines.spawning import finish, spawn
from rllib_pareto.traffic.engines.world import World
from rllib_pareto.traffic.network.records import DEAD_END, NONE


@inlined
def _set_head(world: World, track: Record, index: int) -> None:
    """Also tell the link that a lane's head takes next, so that crossing traffic finds it at once."""
    if not track.rank:
        if track.head != NONE and world.cars[track.head].next_track >= 0:
            world.tracks[world.cars[track.head].next_track].approaching = NONE
        if index != NONE and world.cars[index].next_track >= 0:
            world.tracks[world.cars[index].next_track].approaching = index
    track.head = index


@inlined
def _join(world: World, track: Record, ahead: int, behind: int) -> None:
    """Make two cars neighbours on a track. Either may be NONE."""
    if ahead == NONE:
        _set_head(world, track, behind)
    else:
        world.cars[ahead].behind = behind
    if behind == NONE:
        track.tail = ahead
    else:
        world.cars[behind].ahead = ahead


@inlined
def _enter_track(world: World, index: int, arrived: int) -> None:
    """Append a car to its track, but ahead of those that arrived with it and are further back."""
    car = world.cars[index]
    track, car.arrived = world.tracks[car.track], arrived
    ahead, behind = track.tail, NONE
    while (
        ahead != NONE and world.cars[ahead].arrived == arrived and world.cars[ahead].position < car.position
    ):
        ahead, behind = world.cars[ahead].ahead, ahead
    _join(world, track, ahead, index)
    _join(world, track, index, behind)
    if track.rank:
        world.tracks[track.lane].on_links += 1


@inlined
def _has_room(world: World, lane: Record, car: Record) -> bool:
    if lane.tail == NONE:
        return True
    tail = world.cars[lane.tail]
    return tail.position > world.kinds[tail.kind].length + world.kinds[car.kind].min_gap


@inlined
def _admit(world: World) -> None:
    status = world.status[0]
    for slot in range(len(world.entry_lanes)):
        lane = world.tracks[world.entry_lanes[slot]]
        index = lane.buffer_head
        if index != NONE and _has_room(world, lane, world.cars[index]):
            lane.buffer_head = world.cars[index].behind
            lane.buffered -= 1
            world.cars[index].admitted = status.step
            _enter_track(world, index, NONE)
            world.running[status.running] = index
            status.running += 1


@inlined
def _choose_speed(world: World, car: Record, dt: float) -> None:
    kind, track = world.kinds[car.kind], world.tracks[car.track]
    speed = min(kind.max_speed, car.speed + kind.max_accel * dt, track.speed_limit)
    leader, gap = find_leader(world, car)
    if leader >= 0:
        lead = world.cars[leader]
        speed = following_speed(speed, car.speed, kind, lead.speed, world.kinds[lead.kind], gap, dt)
    car.next_blocker = NONE
    remaining = track.length - car.position
    if (track.rank != 0) | ((remaining <= kind.horizon) & (car.next_track >= 0)):
        speed = min(speed, intersection_speed(world, car, kind, track))
    elif car.next_track == DEAD_END:
        speed = min(speed, safe_speed(car.speed, kind.max_decel, 0.0, 1.0, remaining, kind.min_gap, dt))
    car.next_speed = max(speed, car.speed - kind.max_decel * dt)


@inlined
def _change_track(world: World, index: int) -> None:
    car, status = world.cars[index], world.status[0]
    left = world.tracks[car.track]
    _join(world, left, car.ahead, car.behind)
    if left.rank:
        world.tracks[left.lane].on_links -= 1
    car.previous_track = car.track
    while car.position > world.tracks[car.track].length:
        if car.next_track < 0:
            if car.next_track == DEAD_END:
                status.overrun = index
            finish(world, index)
            return
        car.position -= world.tracks[car.track].length
        car.cursor += 1
        car.track, car.next_track = car.next_track, world.paths[car.cursor + 1]
    _enter_track(world, index, status.step)
    if left.rank and left.end_lane == car.track and car.behind == NONE:
        left.leaving = index
    else:
        car.previous_track = NONE


@inlined
def _release_link(world: World, index: int) -> None:
    """A car claims the link it left only until its rear is well clear of it."""
    car = world.cars[index]
    link = world.tracks[car.previous_track]
    if link.leaving == index:
        link.leaving = NONE
    car.previous_track = NONE


@inlined
def _move(world: World, index: int, dt: float) -> None:
    car = world.cars[index]
    if car.next_speed >= 0:
        car.position += (car.speed + car.next_speed) * dt / 2
        car.speed = car.next_speed
    else:
        car.position += car.speed * car.speed / (2 * world.kinds[car.kind].max_decel)
        car.speed = 0.0
    car.blocker = car.next_blocker
    leaves = car.position > world.tracks[car.track].length
    if car.previous_track != NONE and (leaves or car.position > world.kinds[car.kind].length + 1):
        _release_link(world, index)
    if leaves:
        _change_track(world, index)


@kernel
def step(world: World) -> int:
    """Run one step. Returns the car that has overrun a dead end, or NONE."""
    status = world.status[0]
    dt = status.interval
    spawn(world)
    _admit(world)
    if status.step % REORDER_STEPS == 0:
        order_by_lane(world)
    for slot in range(status.running):
        _choose_speed(world, world.cars[running_car(world, slot)], dt)
    kept = 0
    for slot in range(status.running):
        index = running_car(world, slot)
        _move(world, index, dt)
        world.running[kept] = index
        kept += world.cars[index].finished == NONE
    status.running = kept
    if status.fixed_plan:
        follow_fixed_plans(world)
    status.step += 1
    return status.overrun
