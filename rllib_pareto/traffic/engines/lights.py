"""Traffic lights."""

from rllib_pareto.traffic.compiler import inlined, kernel
from rllib_pareto.traffic.engines.state import State


@kernel
def show_phase(state: State, index: int, phase: int) -> None:
    light = state.lights[index]
    light.phase = phase
    first_movement = state.phases[light.first_phase + phase].first_movement
    for link in range(light.first_link, light.end_link):
        state.tracks[link].green = state.phase_serves[first_movement + state.tracks[link].movement]


@inlined
def follow_fixed_plans(state: State) -> None:
    for index in range(len(state.lights)):
        light = state.lights[index]
        light.remaining -= state.status[0].interval
        while light.remaining <= 0:
            show_phase(state, index, (light.phase + 1) % light.phase_count)
            light.remaining += state.phases[light.first_phase + light.phase].time
