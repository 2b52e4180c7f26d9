"""Traffic lights."""

from rllib_pareto.traffic.kernels.compiler import inlined, kernel
from rllib_pareto.traffic.kernels.records import World


@kernel
def show_phase(world: World, index: int, phase: int) -> None:
    light = world.lights[index]
    light.phase = phase
    first_movement = world.phases[light.first_phase + phase].first_movement
    for link in range(light.first_link, light.end_link):
        world.tracks[link].green = world.phase_serves[first_movement + world.tracks[link].movement]


@inlined
def follow_fixed_plans(world: World) -> None:
    for index in range(len(world.lights)):
        light = world.lights[index]
        light.remaining -= world.status[0].interval
        while light.remaining <= 0:
            show_phase(world, index, (light.phase + 1) % light.phase_count)
            light.remaining += world.phases[light.first_phase + light.phase].time
