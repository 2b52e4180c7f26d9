"""Copying the real CityFlow's vehicles into a `World`, so that both engines share every measurement."""

import numpy as np

from rllib_pareto.traffic.compiler import kernel
from rllib_pareto.traffic.engines.buffers import leave_buffer
from rllib_pareto.traffic.engines.lights import follow_fixed_plans
from rllib_pareto.traffic.engines.spawning import finish, spawn
from rllib_pareto.traffic.engines.world import World
from rllib_pareto.traffic.network.records import NEVER, NONE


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
            leave_buffer(world, car)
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
