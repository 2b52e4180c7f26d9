"""Copying the real CityFlow's vehicles into a `World`, so that both engines share every measurement."""

import numpy as np

from rllib_pareto.traffic.compiler import Record, inlined, kernel
from rllib_pareto.traffic.engines.lights import follow_fixed_plans
from rllib_pareto.traffic.engines.spawning import finish, spawn
from rllib_pareto.traffic.engines.world import World
from rllib_pareto.traffic.network.records import NEVER, NONE


@inlined
def _leave_buffer(world: World, car: Record) -> None:
    lane, car.admitted = world.tracks[car.track], world.status[0].step
    lane.buffered -= 1
    while lane.buffer_head != NONE and world.cars[lane.buffer_head].admitted != NEVER:
        lane.buffer_head = world.cars[lane.buffer_head].behind


@kernel
def mirror_step(
    world: World, cars: np.ndarray, tracks: np.ndarray, positions: np.ndarray, speeds: np.ndarray
) -> None:
    """Take a step whose outcome is given. CityFlow hides its buffers, so they follow from our own draws."""
    status = world.status[0]
    spawn(world)
    for slot in range(len(cars)):
        car = world.cars[cars[slot]]
        if car.admitted == NEVER:
            _leave_buffer(world, car)
        car.track, car.position, car.speed, car.arrived = (
            tracks[slot],
            positions[slot],
            speeds[slot],
            status.step,
        )
    for slot in range(status.running):
        index = world.running[slot]
        # Whatever CityFlow reports, no car may finish twice: that would corrupt the hash of priorities.
        if world.cars[index].arrived != status.step and world.cars[index].finished == NONE:
            finish(world, index)
    for slot in range(len(cars)):
        world.running[slot] = cars[slot]
    status.running = len(cars)
    if status.fixed_plan:
        follow_fixed_plans(world)
    status.step += 1
