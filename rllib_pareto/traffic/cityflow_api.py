"""`Engine`: a stand-in for `cityflow.Engine`."""

import functools
import operator
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic.engines.builtin.following import leader_of
from rllib_pareto.traffic.engines.builtin.simulation import BuiltinSimulation
from rllib_pareto.traffic.engines.choice import choose_engine
from rllib_pareto.traffic.engines.cityflow.simulation import CityFlowSimulation
from rllib_pareto.traffic.engines.world import World
from rllib_pareto.traffic.files import formats
from rllib_pareto.traffic.network.records import NEVER, NONE
from rllib_pareto.traffic.render.replay import ReplayWriter, write_roadnet_log
from rllib_pareto.traffic.scenario.loading import load_config

Method = TypeVar("Method", bound=Callable[..., Any])

_FIRST_STEPS = 4096  # trips are listed this far ahead, and further when the clock gets there


class Archive(NamedTuple):
    """A snapshot. It can be pickled, and loaded into any engine on the same files."""

    source: tuple[Any, ...]
    snapshot: World


def _query(method: Method) -> Method:
    """Let the real CityFlow answer when it is the engine."""

    @functools.wraps(method)
    def ask(self: "Engine", *arguments: Any, **keywords: Any) -> Any:
        if isinstance(self._simulation, CityFlowSimulation):
            return getattr(self._simulation.real, method.__name__)(*arguments, **keywords)
        return method(self, *arguments, **keywords)

    return cast(Method, ask)


class Engine:
    """Runs a CityFlow config file, with CityFlow's methods and results.

    `thread_num` is accepted and has no effect. `engine="cityflow"` runs the real module behind our checks.
    """

    def __init__(
        self, config_file: str | os.PathLike[str], thread_num: int = 1, engine: str | None = None
    ) -> None:
        if thread_num < 1:
            raise ValueError(f"thread_num must be at least 1, not {thread_num}")
        if engine == "sumo":
            raise ValueError(
                'Engine stands in for CityFlow: use "builtin" or "cityflow". SUMO runs in the env.'
            )
        scenario, self._config, base = load_config(Path(config_file))
        self._network, self._prefix = scenario.network, os.path.join(base.absolute(), self._config.dir)
        fixed_plan = not self._config.rl_traffic_light
        self._simulation = choose_engine(engine, scenario)(
            scenario, scenario.demand(), _FIRST_STEPS, fixed_plan, repeatable=False
        )
        self._simulation.seed(scenario.seed)
        self._inputs = [
            Path(name).resolve() for name in (config_file, scenario.roadnet.name, scenario.flow.name)
        ]
        self._lane_order = sorted(range(self._network.lane_count), key=self._network.lane_ids.__getitem__)
        self._sorted_lane_ids = [self._network.lane_ids[lane] for lane in self._lane_order]
        self._car_index: dict[str, int] = {}
        self._replay: ReplayWriter | None = None
        self._is_recording = self._config.save_replay
        if self._config.save_replay:
            if not (self._config.roadnet_log_file and self._config.replay_log_file):
                raise ValueError(f"{config_file}: saveReplay needs roadnetLogFile and replayLogFile")
            write_roadnet_log(self._network, self._output(self._config.roadnet_log_file))
            self.set_replay_file(self._config.replay_log_file)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_is_recording": False}  # or two engines would write to one file

    def next_step(self) -> None:
        self._simulation.advance()
        if self._is_recording and self._replay:
            self._replay(self._simulation)

    def reset(self, seed: bool = False) -> None:
        """Go back to time 0. With `seed` the config's seed is restored; without, the generator carries on."""
        self._simulation.reset(self._config.seed if seed else None)

    def set_random_seed(self, seed: int) -> None:
        self._simulation.seed(formats.convert(operator.index(seed), cast(type[int], formats.Seed), "seed"))

    def set_tl_phase(self, intersection_id: str, phase_id: int) -> None:
        if not self._config.rl_traffic_light:
            raise ValueError("set_tl_phase needs rlTrafficLight to be true in the config")
        light = self._network.light_index.get(intersection_id)
        if light is None:
            raise unknown_name("signalised intersection", intersection_id, list(self._network.light_index))
        count = len(self._network.intersections[light].traffic_light.lightphases)
        if not 0 <= phase_id < count:
            raise ValueError(
                f"Intersection {intersection_id!r} has phases 0 to {count - 1}, and no phase {phase_id}"
            )
        self._simulation.set_phase(light, operator.index(phase_id))

    def snapshot(self) -> Archive:
        return Archive(self._source(), self._simulation.snapshot())

    def load(self, archive: Archive) -> None:
        if archive.source != self._source():
            raise ValueError(
                "This snapshot was taken on another roadnet, flow, step length or rlTrafficLight"
            )
        self._simulation.restore(archive.snapshot)

    def _source(self) -> tuple[Any, ...]:
        files = self._network.document.content, self._simulation.demand.document.content
        return *files, self._config.interval, self._config.rl_traffic_light

    def set_replay_file(self, replay_file: str) -> None:
        if self._can_replay():
            self._replay = ReplayWriter(self._output(replay_file))

    def set_save_replay(self, open: bool) -> None:
        self._is_recording = self._can_replay() and open

    def _can_replay(self) -> bool:
        if not self._config.save_replay:
            warnings.warn("saveReplay is false in the config, so no replay is written", stacklevel=3)
        return self._config.save_replay

    def _output(self, name: str) -> Path:
        path = Path(self._prefix + name)
        if path.resolve() in self._inputs:
            raise ValueError(f"{path}: the replay would overwrite one of the scenario's own files")
        return path

    @_query
    def get_current_time(self) -> float:
        return self._simulation.time

    @_query
    def get_average_travel_time(self) -> float:
        return self._simulation.average_travel_time()

    @_query
    def get_vehicle_count(self) -> int:
        return len(self._simulation.running)

    @_query
    def get_vehicles(self, include_waiting: bool = False) -> list[str]:
        cars = self._simulation.running
        if include_waiting:
            cars = np.flatnonzero(self._world.cars["finished"][: self._simulation.status["spawned"]] == NONE)
        return self._simulation.vehicle_ids(cars[np.argsort(self._world.cars["priority"][cars])])

    @_query
    def get_lane_vehicle_count(self) -> dict[str, int]:
        return self._by_lane_id(self._simulation.lane_counts())

    @_query
    def get_lane_waiting_vehicle_count(self) -> dict[str, int]:
        return self._by_lane_id(self._simulation.lane_counts(queued_only=True))

    @_query
    def get_lane_vehicles(self) -> dict[str, list[str]]:
        cars = self._simulation.running
        names = dict(zip(cars.tolist(), self._simulation.vehicle_ids(cars), strict=True))
        behind = dict(zip(names, self._world.cars["behind"][cars].tolist(), strict=True))
        lanes: dict[str, list[str]] = {}
        for lane, car in zip(
            self._sorted_lane_ids, self._world.tracks["head"][self._lane_order].tolist(), strict=True
        ):
            lanes[lane] = []
            while car != NONE:
                lanes[lane].append(names[car])
                car = behind[car]
        return lanes

    @_query
    def get_vehicle_speed(self) -> dict[str, float]:
        return self._per_vehicle("speed")

    @_query
    def get_vehicle_distance(self) -> dict[str, float]:
        return self._per_vehicle("position")

    @_query
    def get_leader(self, vehicle_id: str) -> str:
        car = self._living(vehicle_id)
        leader = NONE if self._world.cars["admitted"][car] == NEVER else leader_of(self._world, car)
        return "" if leader == NONE else self._simulation.vehicle_ids([leader])[0]

    @_query
    def get_vehicle_info(self, vehicle_id: str) -> dict[str, str]:
        car, network = self._world.cars[self._living(vehicle_id)], self._network
        if car["admitted"] == NEVER:
            return {"running": "0"}
        info = {
            "running": "1",
            "speed": f"{car['speed']:.6f}",
            "distance": f"{car['position']:.6f}",
            "drivable": network.track_ids[car["track"]],
            "route": "".join(f"{road} " for road in self._roads_ahead(self._living(vehicle_id))),
        }
        if car["track"] < network.lane_count:
            road = network.lane_roads[car["track"]]
            info |= {"road": road.id, "intersection": road.end_intersection}
        return dict(sorted(info.items()))

    @property
    def _world(self) -> World:
        return cast(BuiltinSimulation, self._simulation).world  # CityFlow answers its own queries

    def _roads_ahead(self, car: int) -> list[str]:
        demand, starts, cursor = self._simulation.demand, self._world.starts, self._world.cars["cursor"][car]
        tracks_passed = cursor - starts[np.searchsorted(starts, cursor, side="right") - 1]
        return demand.roads[demand.flows[self._world.trips["flow"][car]].route][tracks_passed // 2 :]

    def _living(self, vehicle_id: str) -> int:
        spawned = int(self._simulation.status["spawned"])
        new = np.arange(len(self._car_index), spawned)
        self._car_index.update(zip(self._simulation.vehicle_ids(new), new.tolist(), strict=True))
        car = self._car_index.get(vehicle_id, spawned)
        if car >= spawned or self._world.cars["finished"][car] != NONE:
            raise RuntimeError(f"Vehicle '{vehicle_id}' not found")
        return car

    def _by_lane_id(self, counts: np.ndarray) -> dict[str, int]:
        return dict(zip(self._sorted_lane_ids, counts[self._lane_order].tolist(), strict=True))

    def _per_vehicle(self, field: str) -> dict[str, float]:
        cars = self._simulation.running
        return dict(
            sorted(
                zip(self._simulation.vehicle_ids(cars), self._world.cars[field][cars].tolist(), strict=True)
            )
        )
