"""Running any engine under a task's signals, meters and detectors."""

from collections.abc import Callable, Sequence

import numpy as np

from rllib_pareto.compiled import bind
from rllib_pareto.traffic.compiler import kernel
from rllib_pareto.traffic.engines.builtin.simulation import BuiltinSimulation
from rllib_pareto.traffic.engines.builtin.stepping import step
from rllib_pareto.traffic.engines.interface import Simulation
from rllib_pareto.traffic.engines.state import State
from rllib_pareto.traffic.engines.world import World
from rllib_pareto.traffic.network.records import NONE
from rllib_pareto.traffic.task.approaches import APPROACH
from rllib_pareto.traffic.task.detectors import count_near, detect
from rllib_pareto.traffic.task.meters import close_interval, meter_step
from rllib_pareto.traffic.task.records import Control
from rllib_pareto.traffic.task.signals import prepare_lights, request, show_first_phases, update_masks

Watcher = Callable[[Simulation], None]


@kernel
def _run_builtin(world: World, state: State, control: Control, log: np.ndarray, steps: int) -> int:
    """The loop of `Stepper.run`, without leaving compiled code. Returns a car that overran, or NONE."""
    for _ in range(steps):
        prepare_lights(state, control)
        if step(world) != NONE:
            break
        meter_step(state, control, log)
    return world.status[0].overrun


class Stepper:
    """The task's kernels, bound to one simulation's arrays."""

    def __init__(self, simulation: Simulation, control: Control, actions: np.ndarray) -> None:
        self.simulation = simulation
        self.approaches = np.zeros(simulation.demand.roads_driven(simulation.state.trips), APPROACH)
        arrays, per_lane = (simulation.state, control), np.zeros(len(control.meters))
        self.update_masks = bind(update_masks, *arrays, then=(0,))
        self.count_near = bind(count_near, *arrays, then=(per_lane, per_lane))
        self.request = bind(request, *arrays, actions)
        self.close_interval = bind(close_interval, *arrays)
        self._show_first_phases = bind(show_first_phases, *arrays)
        self._prepare_lights = bind(prepare_lights, *arrays)
        self._meter_step = bind(meter_step, *arrays, self.approaches)
        self._detect = bind(detect, *arrays)
        self._builtin = simulation if isinstance(simulation, BuiltinSimulation) else None
        if self._builtin:
            self._run_builtin = bind(_run_builtin, self._builtin.world, *arrays, self.approaches, then=(0,))

    def start(self, seed: int) -> None:
        self.simulation.reset(seed)
        self._show_first_phases()
        self._detect()

    def run(self, steps: int, watchers: Sequence[Watcher]) -> None:
        if self._builtin and not watchers:
            if self._run_builtin(steps) != NONE:
                raise self._builtin.overrun_error()
        else:
            for _ in range(steps):
                self._prepare_lights()
                self.simulation.advance()
                self._meter_step()
                for watcher in watchers:
                    watcher(self.simulation)
        self._detect()
