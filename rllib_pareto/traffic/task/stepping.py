"""Running any engine under a task's signals, meters and detectors."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rllib_pareto.compiled import bind
from rllib_pareto.traffic.compiler import inlined, kernel
from rllib_pareto.traffic.engines.builtin.simulation import BuiltinSimulation
from rllib_pareto.traffic.engines.builtin.stepping import step
from rllib_pareto.traffic.engines.interface import Simulation
from rllib_pareto.traffic.engines.state import State
from rllib_pareto.traffic.engines.world import World
from rllib_pareto.traffic.network.records import NONE
from rllib_pareto.traffic.task.approaches import APPROACH
from rllib_pareto.traffic.task.detectors import count_near, detect
from rllib_pareto.traffic.task.meters import close_interval, meter_step
from rllib_pareto.traffic.task.observations import View, refresh
from rllib_pareto.traffic.task.phase_policy import Workspace, new_workspace, score_row
from rllib_pareto.traffic.task.records import Control
from rllib_pareto.traffic.task.signals import (
    prepare_lights,
    request,
    show_first_phases,
    steady_steps,
    update_masks,
)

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


class _Play(NamedTuple):
    """A stretch of an episode under phase policies."""

    parameters: np.ndarray  # a matrix for each policy
    policy_of: np.ndarray  # (agents,)
    workspace: Workspace
    actions: np.ndarray  # (agents,)
    steps: np.ndarray  # (decisions,): the engine's steps after each
    costs: np.ndarray  # (decisions, agents, costs), to be filled


@inlined
def _choose_greens(control: Control, view: View, play: _Play) -> None:
    """The first of the best allowed greens, as a policy in Python would take."""
    for agent in range(len(play.actions)):
        scores, best = play.workspace.scores[agent], NONE
        score_row(view.rows[agent], play.parameters[play.policy_of[agent]], play.workspace.units, scores)
        for green in range(len(scores)):
            if control.allowed[agent, green] and (best == NONE or scores[green] > scores[best]):
                best = green
        play.actions[agent] = best


@kernel
def _play_builtin(
    world: World, state: State, control: Control, log: np.ndarray, view: View, play: _Play
) -> int:
    """The loop of `SignalControl.step`, with the policies inside. Returns a car that overran, or NONE."""
    for decision in range(len(play.steps)):
        refresh(state, control, view)
        _choose_greens(control, view, play)
        request(state, control, play.actions)
        if _run_builtin(world, state, control, log, play.steps[decision]) != NONE:
            break
        detect(state, control)
        close_interval(state, control)
        for agent in range(len(play.actions)):
            for cost in range(control.costs.shape[1]):
                play.costs[decision, agent, cost] = control.costs[agent, cost]
    return world.status[0].overrun


class Stepper:
    """The task's kernels, bound to one simulation's arrays."""

    def __init__(
        self, simulation: Simulation, control: Control, view: View, actions: np.ndarray, classes: list[str]
    ) -> None:
        self.simulation, self._control, self._view, self._actions = simulation, control, view, actions
        self.approaches = np.zeros(simulation.roads_driven(), APPROACH)
        simulation.state.kinds["vehicle_class"] = [
            classes.index(vehicle.vehicle_class) if vehicle.vehicle_class in classes else NONE
            for vehicle in simulation.demand.vehicles
        ]
        arrays, per_lane = (simulation.state, control), np.zeros(len(control.meters))
        self.update_masks = bind(update_masks, *arrays, then=(0,))
        self.count_near = bind(count_near, *arrays, then=(per_lane, per_lane))
        self.request = bind(request, *arrays, actions)
        self.refresh_view = bind(refresh, *arrays, view)
        self.close_interval = bind(close_interval, *arrays)
        self._show_first_phases = bind(show_first_phases, *arrays)
        self._prepare_lights = bind(prepare_lights, *arrays)
        self._steady_steps = bind(steady_steps, *arrays)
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
            while steps:
                steps -= self._run_steady(steps, watchers)
        self._detect()

    def _run_steady(self, most: int, watchers: Sequence[Watcher]) -> int:
        """Run until a green may have to end. Returns the steps taken."""
        self._prepare_lights()
        steps = min(self._steady_steps(), most)
        self.simulation.expect(steps)
        for taken in range(steps):
            if taken:
                self._prepare_lights()
            self.simulation.advance()
            self._meter_step()
            for watcher in watchers:
                watcher(self.simulation)
        return steps

    @property
    def can_play(self) -> bool:
        return self._builtin is not None and self._view.has_profile

    def play(self, parameters: np.ndarray, policy_of: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Make a decision before each run of `steps`. Returns the costs, (decisions, agents, costs)."""
        assert self._builtin is not None
        control, simulation = self._control, self._builtin
        costs = np.zeros((len(steps), *control.costs[:-1].shape))
        workspace = new_workspace(parameters, *control.allowed.shape)
        play = _Play(parameters, policy_of, workspace, self._actions, steps, costs)
        arrays = simulation.world, simulation.state, control, self.approaches, self._view, play
        if bind(_play_builtin, *arrays)() != NONE:
            raise simulation.overrun_error()
        return costs
