"""How cars enter and leave a `World`, and the random numbers that they draw."""

import numpy as np

from rllib_pareto.traffic.compiler import Record, inlined, kernel
from rllib_pareto.traffic.engines.buffers import join_buffer
from rllib_pareto.traffic.engines.lights import show_phase
from rllib_pareto.traffic.engines.world import TWISTER_WORDS, World
from rllib_pareto.traffic.network.records import NEVER, NONE


@kernel
def seed_twister(world: World, seed: int) -> None:
    word = seed & 0xFFFFFFFF
    for index in range(TWISTER_WORDS):
        world.twister[index] = word
        word = (1812433253 * (word ^ (word >> 30)) + index + 1) & 0xFFFFFFFF
    world.status[0].draw = 0


@inlined
def _draw(status: Record, words: np.ndarray) -> int:
    """The next 32 bits of MT19937 (Matsumoto and Nishimura), twisting one word at a time."""
    index = status.draw
    status.draw = (index + 1) % TWISTER_WORDS
    mixed = (words[index] & 0x80000000) | (words[status.draw] & 0x7FFFFFFF)
    word = words[(index + 397) % TWISTER_WORDS] ^ (mixed >> 1) ^ (0x9908B0DF * (mixed & 1))
    words[index] = word
    word ^= word >> 11
    word ^= (word << 7) & 0x9D2C5680
    word ^= (word << 15) & 0xEFC60000
    return word ^ (word >> 18)


@inlined
def _draw_priority(world: World) -> np.int32:
    """A priority that no living car has."""
    while True:
        priority = np.int32(_draw(world.status[0], world.twister))
        other = world.buckets[priority % len(world.buckets)]
        while other != NONE and world.cars[other].priority != priority:
            other = world.cars[other].same_bucket
        if other == NONE:
            _draw(world.status[0], world.twister)  # CityFlow goes on to draw a thread for the vehicle
            return priority


@inlined
def _create_car(world: World, index: int) -> None:
    car = world.cars[index]
    car.admitted, car.finished, car.priority = NEVER, NONE, _draw_priority(world)
    bucket = car.priority % len(world.buckets)
    car.same_bucket, world.buckets[bucket] = world.buckets[bucket], index


@inlined
def _draw_for_false_starts(world: World, before_flow: int) -> None:
    status = world.status[0]
    while status.false_starts < len(world.false_starts):
        start = world.false_starts[status.false_starts]
        if start.step != status.step or start.flow >= before_flow:
            return
        _draw_priority(world)
        status.false_starts += 1


@inlined
def _release_priority(world: World, index: int) -> None:
    car = world.cars[index]
    bucket = car.priority % len(world.buckets)
    other = world.buckets[bucket]
    if other == index:
        world.buckets[bucket] = car.same_bucket
        return
    while world.cars[other].same_bucket != index:
        other = world.cars[other].same_bucket
    world.cars[other].same_bucket = car.same_bucket


@inlined
def _draw_first_lane(world: World, index: int) -> None:
    trip, car = world.trips[index], world.cars[index]
    car.cursor = world.starts[trip.first_start + _draw(world.status[0], world.twister) % trip.start_count]
    car.track, car.next_track, car.kind = world.paths[car.cursor], world.paths[car.cursor + 1], trip.kind
    car.blocker = car.previous_track = NONE
    join_buffer(world, index)


@inlined
def spawn(world: World) -> None:
    """Create this step's vehicles and queue each outside its first lane."""
    status = world.status[0]
    first = status.spawned
    while status.spawned < len(world.trips) and world.trips[status.spawned].step == status.step:
        _draw_for_false_starts(world, world.trips[status.spawned].flow)
        _create_car(world, status.spawned)
        status.spawned += 1
    _draw_for_false_starts(world, NEVER)
    for index in range(first, status.spawned):
        _draw_first_lane(world, world.trips[index].lane_order)


@inlined
def finish(world: World, index: int) -> None:
    car, status = world.cars[index], world.status[0]
    _release_priority(world, index)
    car.finished, car.blocker = status.step, NONE
    status.finished += 1
    status.finished_steps += status.step - world.trips[index].step


@kernel
def clear(world: World) -> None:
    """Go back to time 0. The random generator carries on."""
    status = world.status[0]
    status.step = status.spawned = status.running = status.finished = status.finished_steps = 0
    status.overrun = NONE
    if status.repeatable:
        status.false_starts = 0
    for index in range(len(world.buckets)):
        world.buckets[index] = NONE
    for index in range(len(world.tracks)):
        track = world.tracks[index]
        track.head = track.tail = track.approaching = track.leaving = track.buffer_head = NONE
        track.on_links = track.buffered = 0
    for index in range(len(world.lights)):
        show_phase(world, index, np.int64(0))  # a literal would compile the kernel again
        world.lights[index].remaining = world.phases[world.lights[index].first_phase].time
