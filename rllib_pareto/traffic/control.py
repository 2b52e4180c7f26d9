"""`SignalControl`: the control task on arrays, with one agent for each signalised intersection."""

import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from gymnasium.spaces import Box, Discrete

from rllib_pareto.compiled import bind
from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic import drawing
from rllib_pareto.traffic.backends import open_simulation
from rllib_pareto.traffic.junctions import plan_junctions
from rllib_pareto.traffic.kernels import meters, sensors, signals
from rllib_pareto.traffic.kernels.records import COSTS, NONE, Control
from rllib_pareto.traffic.metrics import episode_metrics
from rllib_pareto.traffic.objectives import Objectives, name_of
from rllib_pareto.traffic.observation import LanesObserver, Layout, own_observer, queues_observer
from rllib_pareto.traffic.readings import Readings
from rllib_pareto.traffic.reference_point import below_random_play
from rllib_pareto.traffic.replay import Replay, write_roadnet_log
from rllib_pareto.traffic.scenario import load_scenario, pack
from rllib_pareto.traffic.settings import read_settings, whole_steps
from rllib_pareto.traffic.simulation import Simulation
from rllib_pareto.traffic.streams import STREAMS, Streams
from rllib_pareto.traffic.wiring import road_groups, wire

Step = tuple[np.ndarray, np.ndarray, bool]
Watcher = Callable[[Simulation], None]
SEEDS = 2**31


def _overwrite(arrays: Iterable[np.ndarray], contents: Iterable[np.ndarray]) -> None:
    for array, content in zip(arrays, contents, strict=True):
        array.view(np.uint8)[:] = content.view(np.uint8)  # as bytes, or numpy copies records field by field


class _Kernels:
    """The control kernels, bound to one simulation's arrays."""

    def __init__(self, simulation: Simulation, control: Control, actions: np.ndarray) -> None:
        state = (simulation.world, control)
        self.start = bind(signals.show_first_phases, *state)
        self.request = bind(signals.request, *state, actions)
        self.end_clearances = bind(signals.end_clearances, *state)
        self.meter_step = bind(meters.meter_step, *state)
        self.run = bind(meters.run_metered, *state, then=(0,))
        self.close_interval = bind(meters.close_interval, *state)
        self.sense = bind(sensors.sense, *state)


class SignalControl:
    """An episode is a pure function of the seed and the actions. docs/traffic.md describes `env_config`."""

    simulation: Simulation

    def __init__(self, env_config: Mapping[str, Any] | None = None) -> None:
        self.settings = settings = read_settings(env_config)
        self.scenario = scenario = load_scenario(settings.scenario)
        self.network = scenario.network
        self.decision_steps = whole_steps(settings.decision_interval, scenario.interval, "decision_interval")
        self.episode_steps = whole_steps(settings.episode_seconds, scenario.interval, "episode_seconds")
        self.horizon = math.ceil(self.episode_steps / self.decision_steps)

        self._streams = Streams(scenario, settings, self.episode_steps)
        self._next_seeds = dict.fromkeys(STREAMS, scenario.seed % SEEDS)
        self._opened: dict[int, tuple[Simulation, _Kernels]] = {}
        self._reference_point: list[float] | None = None
        self.use_stream("evaluation" if settings.evaluation else "training")

        junctions, groups = (
            plan_junctions(self.network, settings),
            road_groups(self.network, settings.road_groups),
        )
        self.junctions = [junction for junction in junctions if junction.is_agent]
        self.agents = [junction.name for junction in self.junctions]
        self.groups = list(groups)
        self.control = wire(self.network, junctions, groups, settings, scenario.interval)
        self._blank = [array.copy() for array in self.control]
        self._actions = np.zeros(len(self.agents), np.int64)

        cost_names = [*COSTS, *(f"waiting_{group}" for group in groups)]
        self.readings = Readings(self.control, self.network.lane_ids, cost_names, scenario.interval)
        self._rewards = Objectives(settings.objectives, cost_names, self.control, self.readings)
        self.objectives = self._rewards.names
        for metric in settings.metrics:
            if not callable(metric):
                raise ValueError(
                    f"env_config['metrics'] takes functions, not {metric!r}. Ours are always reported."
                )
        self.action_count: int = self.control.greens.shape[1]
        self.action_space: Discrete = Discrete(self.action_count)
        self._choose_observation()

        self.watchers: list[Watcher] = []  # called after every step of the engine
        self._replay: list[Watcher] = []
        self._begin(self._next_seeds[self.stream])
        low = -np.inf if callable(settings.observation) else 0.0
        self.observation_space = Box(low, np.inf, self._observe().shape[1:], np.float32)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the settings and the episode so far. The arrays' views and kernels are made afresh."""
        episode = (self._flow, self.simulation.snapshot(), self.control, self.elapsed_steps)
        state = (self.stream, self._next_seeds, *episode)
        return SignalControl, (pack(msgspec.structs.asdict(self.settings)),), state

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        stream, next_seeds, flow, snapshot, control, self.elapsed_steps = state
        self.use_stream(stream)
        self._next_seeds.update(next_seeds)
        self._load_flow(flow)
        self.simulation.restore(snapshot)
        self._kernels = _Kernels(self.simulation, self.control, self._actions)
        self._opened[flow] = self.simulation, self._kernels
        _overwrite(self.control, control)

    def use_stream(self, stream: str) -> None:
        """Take the flows of "training", "validation" or "evaluation" from the next reset on."""
        self.flow_count = len(self._streams.flows(stream))
        self.is_random = self._streams.is_random(stream)
        self.stream = stream

    def stream_data(self, stream: str) -> list[str]:
        """A digest for each of the stream's flows. Flows that bring the same vehicles have the same one."""
        return self._streams.digests(stream)

    def reference_point(self) -> list[float]:
        """The default reference for hypervolumes on the evaluation stream. This task is left as it is."""
        if self._reference_point is None:
            settings = msgspec.structs.asdict(self.settings) | {"evaluation": True, "replay": None}
            with closing(SignalControl(settings)) as twin:
                self._reference_point = below_random_play(twin)
        return list(self._reference_point)

    def _choose_observation(self) -> None:
        observation, control = self.settings.observation, self.control
        self.layout: Layout | None = None
        self.masked = bool(
            self.settings.max_red is not None
            or self.settings.clearance >= self.settings.decision_interval
            or (control.signals["green_count"][:-1] < self.action_count).any()
        )
        self._observe: Callable[[], np.ndarray]
        if observation == "lanes":
            self._observe = lanes = LanesObserver(control, self.objectives, self.groups)
            self.layout = lanes.layout
        elif observation == "queues":
            self._observe = queues_observer(control, self.masked)
        elif callable(observation):
            self._observe = own_observer(observation, self.readings, control, self.masked)
        else:
            raise unknown_name("traffic observation", str(observation), ["lanes", "queues"])

    def observe(self) -> np.ndarray:
        """The current observations, (agents, size)."""
        return self._observe()

    def reset(self, seed: int | None = None) -> np.ndarray:
        """Start an episode on flow `seed % flow_count`. Without a seed, take the stream's next one."""
        seed = self._next_seeds[self.stream] if seed is None else int(seed)
        self._next_seeds[self.stream] = seed + 1
        self._begin(seed)
        return self._observe()

    def _load_flow(self, flow: int) -> None:
        """Make a flow's simulation the current one. It is opened on first use."""
        if flow not in self._opened:
            demand = self._streams.demands[flow]
            simulation = open_simulation(self.settings.engine, self.scenario, demand, self.episode_steps)
            self._opened[flow] = simulation, _Kernels(simulation, self.control, self._actions)
        self._flow = flow
        self.simulation, self._kernels = self._opened[flow]

    def _begin(self, seed: int) -> None:
        self._load_flow(self._streams.flows(self.stream)[seed % self.flow_count])
        # Without a choice of lanes the seed only breaks exact ties. Fixing it makes such episodes repeat.
        self.simulation.reset(seed % SEEDS if self.is_random else self.scenario.seed)
        _overwrite(self.control, self._blank)
        self.elapsed_steps = 0
        self._kernels.start()
        self._kernels.sense()

    def step(self, actions: Any) -> Step:
        """Run one decision interval. Returns observations, rewards (agents, objectives) and `truncated`."""
        end = self._interval_end()
        self._request(actions)
        self._run(end - self.elapsed_steps)
        return self._conclude()

    def step_with(self, decide: Callable[[], tuple[Any, int]]) -> Step:
        """Run one interval under a controller that keeps its own time.

        `decide` returns the actions, and the number of engine steps after which to ask it again.
        """
        end = self._interval_end()
        while self.elapsed_steps < end:
            actions, steps = decide()
            self._request(actions)
            self._run(min(max(steps, 1), end - self.elapsed_steps))
        return self._conclude()

    def _interval_end(self) -> int:
        if self.elapsed_steps >= self.episode_steps:
            raise RuntimeError("The episode is over. Call reset().")
        return min(self.elapsed_steps + self.decision_steps, self.episode_steps)

    def _request(self, actions: Any) -> None:
        actions = np.asarray(actions)
        if actions.size != len(self.agents) or actions.dtype.kind not in "iu":
            raise ValueError(
                f"Expected an integer action for each of the {len(self.agents)} agents, not {actions}"
            )
        self._actions[:] = actions.ravel()
        if (agent := self._kernels.request()) != NONE:
            raise ValueError(
                f"Intersection {self.agents[agent]!r} has no action {self._actions[agent]}: "
                f"actions run from 0 to {self.action_count - 1}"
            )

    def _run(self, steps: int) -> None:
        if self.settings.replay and self.elapsed_steps == 0:
            self._start_replay(Path(self.settings.replay).expanduser())
        if self.watchers or self._replay or self.simulation.real is not None:
            for _ in range(steps):
                self._kernels.end_clearances()
                self.simulation.step()
                self._kernels.meter_step()
                for watcher in self.watchers + self._replay:
                    watcher(self.simulation)
        elif self._kernels.run(steps) != NONE:
            self.simulation.raise_overrun()
        self.elapsed_steps += steps
        self._kernels.sense()

    def _start_replay(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        write_roadnet_log(self.network, folder / "replay_roadnet.json")
        self._replay = [Replay(folder / "replay.txt")]

    def _conclude(self) -> Step:
        self._kernels.close_interval()
        return self._observe(), self._rewards(), self.elapsed_steps == self.episode_steps

    def metrics(self) -> dict[str, float]:
        """The episode so far."""
        own = {name_of(metric): float(metric(self.readings)) for metric in self.settings.metrics}
        return episode_metrics(self.simulation, self.control) | own

    def geometry(self) -> dict[str, Any]:
        """The lanes and intersections, as plain lists to draw."""
        return drawing.network_geometry(self.network)

    def record(self) -> list[drawing.Frame]:
        """A list that gains a frame with every step of the engine, until `watchers` is cleared."""
        frames: list[drawing.Frame] = []
        self.watchers.append(lambda simulation: frames.append(drawing.frame(simulation)))
        return frames

    def close(self) -> None:
        for simulation, _ in self._opened.values():
            simulation.close()
