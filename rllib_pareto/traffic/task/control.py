"""`SignalControl`: the control task on arrays, with one agent for each signalised intersection."""

import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from gymnasium.spaces import Box, Discrete

from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic.engines.interface import Simulation
from rllib_pareto.traffic.network.demand import TravelDemand
from rllib_pareto.traffic.network.records import NONE
from rllib_pareto.traffic.render import drawing
from rllib_pareto.traffic.render.replay import ReplayWriter, write_roadnet_log
from rllib_pareto.traffic.scenario.portable import pack
from rllib_pareto.traffic.task.building import build_control, road_groups, vehicle_classes
from rllib_pareto.traffic.task.junctions import plan_junctions
from rllib_pareto.traffic.task.metrics import episode_metrics, plain_units
from rllib_pareto.traffic.task.objectives import Objectives, name_of
from rllib_pareto.traffic.task.observations import new_view, own_observer, queues_observer
from rllib_pareto.traffic.task.profile import new_profiler
from rllib_pareto.traffic.task.protocols import PROTOCOLS
from rllib_pareto.traffic.task.readings import Readings
from rllib_pareto.traffic.task.records import COSTS
from rllib_pareto.traffic.task.settings import read_task, whole_steps
from rllib_pareto.traffic.task.stepping import Stepper, Watcher
from rllib_pareto.traffic.task.streams import SEEDS, STREAMS, Streams, Traffic, episode_seed
from rllib_pareto.traffic.task.zones import build_zones

Step = tuple[np.ndarray, np.ndarray, bool]
DISCOUNT, DISCOUNT_SECONDS = 0.8, 20  # da Silva (2023) discounts each decision of 20 s by 0.8


def _overwrite(arrays: Iterable[np.ndarray], contents: Iterable[np.ndarray]) -> None:
    for array, content in zip(arrays, contents, strict=True):
        array.view(np.uint8)[:] = content.view(np.uint8)  # as bytes, or numpy copies records field by field


class SignalControl:
    """An episode is a pure function of the seed and the actions. docs/traffic.md describes `env_config`."""

    def __init__(self, env_config: Mapping[str, Any] | None = None) -> None:
        self.settings, self.scenario = settings, scenario = read_task(env_config)
        self.network = scenario.network
        self.decision_steps = whole_steps(settings.decision_interval, scenario.interval, "decision_interval")
        self.episode_steps = whole_steps(settings.episode_seconds, scenario.interval, "episode_seconds")
        self.horizon = math.ceil(self.episode_steps / self.decision_steps)
        self.default_gamma: float = DISCOUNT ** (settings.decision_interval / DISCOUNT_SECONDS)

        self._streams = Streams(scenario, settings, self.episode_steps)
        self._next_seeds = dict.fromkeys(STREAMS, scenario.seed % SEEDS)
        self._steppers: dict[Traffic, Stepper] = {}
        self._reference_point: list[float] | None = None
        self.use_stream("evaluation" if settings.evaluation else "training")

        junctions, groups = (
            plan_junctions(self.network, settings),
            road_groups(self.network, settings.road_groups),
        )
        self.junctions = [junction for junction in junctions if junction.is_agent]
        self.agents = [junction.name for junction in self.junctions]
        self.groups = list(groups)
        self.classes = vehicle_classes(self._streams.demands, settings.objectives)
        self.control = build_control(
            self.network, junctions, groups, self.classes, self._streams.demands, settings, scenario.interval
        )
        self.longest_clearance = float(self.control.clearance_steps.max() * scenario.interval)  # seconds
        self._blank = [array.copy() for array in self.control]
        self._actions = np.zeros(len(self.agents), np.int64)

        cost_names = [
            *COSTS,
            *(f"waiting_{group}" for group in groups),
            *(f"delay_{name}" for name in self.classes),
        ]
        self.readings, self._exact_readings = (
            Readings(self.control, self.network.lane_ids, cost_names, scenario.interval, is_exact)
            for is_exact in (False, True)
        )
        self._rewards = Objectives(settings.objectives, cost_names, self.control, self._exact_readings)
        self.objectives = self._rewards.names
        self.objective_units = plain_units(settings.objectives)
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
        records = (*self.control, self._stepper.approaches)
        episode = (self._traffic, self.simulation.snapshot(), records, self.elapsed_steps)
        state = (self.stream, self._next_seeds, *episode)
        return SignalControl, (pack(msgspec.structs.asdict(self.settings)),), state

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        stream, next_seeds, traffic, snapshot, records, self.elapsed_steps = state
        self.use_stream(stream)
        self._next_seeds.update(next_seeds)
        self._load(traffic)
        self.simulation.restore(snapshot)
        self._stepper = self._steppers[traffic] = self._new_stepper(self.simulation)
        _overwrite((*self.control, self._stepper.approaches), records)

    def use_stream(self, stream: str) -> None:
        """Take the flows of "training", "validation" or "evaluation" from the next reset on."""
        self.flow_count = len(self._streams.flows(stream))
        self.is_random = self._streams.is_random(stream) or self.settings.detector_noise > 0
        self.is_fresh = stream in self._streams.fresh
        self.stream = stream

    def stream_data(self, stream: str) -> list[str] | None:
        """A digest for each of the stream's flows, equal where the vehicles are. Fresh traffic has none."""
        return self._streams.digests(stream)

    def training_demands(self) -> list[TravelDemand]:
        """The flows that training runs or draws from. A controller may plan with them."""
        return [self._streams.demands[flow] for flow in self._streams.flows("training")]

    def reference_point(self) -> list[float]:
        """The default reference for hypervolumes on the evaluation stream. This task is left as it is."""
        # The classical controllers are built on this class, so they cannot be imported before it.
        from rllib_pareto.traffic.baselines.reference_point import below_the_rules

        if self._reference_point is None:
            changes = {"evaluation": True, "replay": None, "detector_range": None, "detector_noise": 0}
            cheapest = {"observation": "queues"}  # the rules read none
            with closing(SignalControl(msgspec.structs.asdict(self.settings) | changes | cheapest)) as twin:
                self._reference_point = below_the_rules(twin)
        return list(self._reference_point)

    def _choose_observation(self) -> None:
        observation, control = self.settings.observation, self.control
        settings, rules = self.settings, control.rules[0]
        self.masked = bool(
            settings.max_red is not None
            or settings.max_green is not None
            or rules["is_ring"]
            or int(control.clearance_steps.max()) + int(rules["min_green"]) > self.decision_steps
            or (settings.clearance or 0) >= settings.decision_interval
            or (control.signals["green_count"][:-1] < self.action_count).any()
        )
        profiler = new_profiler(build_zones(self.network, control))
        shows_timers = PROTOCOLS[settings.protocol].shows_timers
        self._view, layout = new_view(
            control,
            profiler,
            self.objectives,
            self.groups,
            self.classes,
            shows_timers,
            observation == "profile",
        )
        self.layout = layout if observation in ("profile", "lanes") else None
        self._observe: Callable[[], np.ndarray]
        if self.layout:
            self._observe = self._refreshed_rows
        elif observation == "queues":
            self._observe = queues_observer(control, self.masked)
        elif callable(observation):
            self._observe = own_observer(observation, self.readings, control, self.masked)
        else:
            raise unknown_name("traffic observation", str(observation), ["profile", "lanes", "queues"])

    def _refreshed_rows(self) -> np.ndarray:
        self._stepper.refresh_view()
        return self._view.rows.copy()

    def observe(self) -> np.ndarray:
        """The current observations, (agents, size)."""
        return self._observe()

    def vehicles_near(self, metres: float | np.ndarray) -> np.ndarray:
        """Per lane, the vehicles seen within `metres` of its stop line: one distance, or one a lane."""
        counts = np.zeros(self.network.lane_count)
        self._stepper.count_near(counts + metres, counts)
        return counts

    def reset(self, seed: int | None = None) -> np.ndarray:
        """Start an episode on flow `seed % flow_count`. Without a seed, take the stream's next one."""
        seed = self._next_seeds[self.stream] if seed is None else int(seed)
        self._next_seeds[self.stream] = seed + 1
        self._begin(seed)
        return self._observe()

    def _load(self, traffic: Traffic) -> None:
        """Make a simulation the current one. It is opened on first use, and only one draw is kept."""
        if traffic not in self._steppers:
            for old in [old for old in self._steppers if old.draw]:
                self._steppers.pop(old).simulation.close()
            self._steppers[traffic] = self._new_stepper(self._streams.open(traffic))
        self._traffic, self._stepper = traffic, self._steppers[traffic]

    def _new_stepper(self, simulation: Simulation) -> Stepper:
        return Stepper(simulation, self.control, self._view, self._actions, self.classes)

    @property
    def simulation(self) -> Simulation:
        """That of the current episode."""
        return self._stepper.simulation

    def _begin(self, seed: int) -> None:
        self._load(self._streams.traffic(self.stream, seed))
        _overwrite(self.control, self._blank)
        self.elapsed_steps = 0
        if self.settings.detector_noise:
            self.control.sensing["seed"] = (
                episode_seed(self.stream, seed).spawn(1)[0].generate_state(1) % SEEDS
            )
        self._stepper.start(self._streams.engine_seed(self.stream, seed))

    def follow_own_programs(self) -> bool:
        """Leave the lights to the engine for this episode, if it has programs. Actions then do nothing."""
        if self.simulation.has_own_programs and self.elapsed_steps == 0:
            self.simulation.status["fixed_plan"] = True
        return bool(self.simulation.status["fixed_plan"])

    def step(self, actions: Any) -> Step:
        """Run one decision interval. Returns observations, rewards (agents, objectives) and `truncated`."""
        end = self._interval_end()
        self._request(actions)
        self._run(end - self.elapsed_steps)
        return self._conclude()

    def step_with(self, decide: Callable[[], tuple[Any, int]]) -> Step:
        """Run one interval under a controller that keeps its own time.

        `decide` returns the actions, and the number of engine steps after which to ask it again. Since it
        may change at any step, the rules overrule it only at the last one.
        """
        end = self._interval_end()
        while self.elapsed_steps < end:
            actions, steps = decide()
            self._stepper.update_masks(1)
            self._request(actions)
            self._run(min(max(steps, 1), end - self.elapsed_steps))
        return self._conclude()

    @property
    def can_play(self) -> bool:
        """Whether nothing in an episode needs Python, so that `play` can run it."""
        is_watched = bool(self.watchers or self.settings.replay)
        return self._stepper.can_play and self._rewards.are_built_in and not is_watched

    def play(self, seed: int, parameters: np.ndarray, policy_of: np.ndarray, decisions: int) -> np.ndarray:
        """An episode of at most so many decisions in compiled code, with a `phase_policy` for each agent.

        Returns the rewards, (decisions, agents, objectives), exactly as `reset` and `step` would give them.
        """
        self.reset(seed)
        starts = np.arange(min(decisions, self.horizon)) * self.decision_steps
        steps = np.minimum(self.decision_steps, self.episode_steps - starts)
        costs = self._stepper.play(parameters, policy_of, steps)
        self.elapsed_steps = int(steps.sum())
        return self._rewards.of_costs(costs)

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
        if (agent := self._stepper.request()) != NONE:
            raise ValueError(
                f"Intersection {self.agents[agent]!r} has no action {self._actions[agent]}: "
                f"actions run from 0 to {self.action_count - 1}"
            )

    def _run(self, steps: int) -> None:
        if self.settings.replay and self.elapsed_steps == 0:
            self._start_replay(Path(self.settings.replay).expanduser())
        self._stepper.run(steps, self.watchers + self._replay)
        self.elapsed_steps += steps

    def _start_replay(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        write_roadnet_log(self.network, folder / "replay_roadnet.json")
        self._replay = [ReplayWriter(folder / "replay.txt")]

    def _conclude(self) -> Step:
        self._stepper.close_interval()
        return self._observe(), self._rewards(), self.elapsed_steps == self.episode_steps

    def metrics(self) -> dict[str, float]:
        """The episode so far."""
        own = {name_of(metric): float(metric(self._exact_readings)) for metric in self.settings.metrics}
        return (
            episode_metrics(
                self.simulation, self.control, self._stepper.approaches, self.groups, self.classes
            )
            | own
        )

    def geometry(self) -> dict[str, Any]:
        """The lanes and intersections, as plain lists to draw."""
        return drawing.network_geometry(self.network)

    def record(self) -> list[drawing.Frame]:
        """A list that gains a frame with every step of the engine, until `watchers` is cleared."""
        frames: list[drawing.Frame] = []
        self.watchers.append(lambda simulation: frames.append(drawing.frame(simulation)))
        return frames

    def close(self) -> None:
        for stepper in self._steppers.values():
            stepper.simulation.close()
        self.simulation.release(self.scenario)
