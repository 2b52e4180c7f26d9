"""The real `cityflow` module as an engine, kept away from everything that crashes or hangs it."""

import ctypes
import importlib
import os
import tempfile
import weakref
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import msgspec
import numpy as np
from msgspec.structs import replace

from rllib_pareto.traffic import formats
from rllib_pareto.traffic.demand import Demand
from rllib_pareto.traffic.kernels.mirroring import mirror_step
from rllib_pareto.traffic.kernels.records import NONE, World
from rllib_pareto.traffic.network import Network
from rllib_pareto.traffic.simulation import Simulation, Snapshot


@dataclass
class _Instance:
    engine: Any
    pushed: int = 0  # CityFlow numbers the vehicles of `push_vehicle` on through every reset


# Destroying a CityFlow engine can hang for ever, so none is destroyed: idle ones wait here to be reused.
_idle: dict[tuple[Any, ...], list[_Instance]] = defaultdict(list)


def import_cityflow() -> Any:
    try:
        return importlib.import_module("cityflow")
    except ImportError as error:
        raise ImportError(
            f'engine="cityflow" and scenarios with laneChange need the cityflow package ({error}). '
            "Build it with `pip install git+https://github.com/cityflow-project/CityFlow`, "
            'or use engine="builtin", which gives the same traffic without lane changing.'
        ) from None


def require_safe_flows(network: Network, demand: Demand, interval: float) -> None:
    """Refuse the flows on which CityFlow aborts the process."""
    for index, flow in enumerate(demand.flows):
        place, vehicle = f"{demand.name}: flow {index}", flow.vehicle
        if flow.interval < 1 and flow.start_time != flow.end_time:
            raise ValueError(f'{place}: CityFlow aborts on an interval below 1 s. Use engine="builtin".')
        top = vehicle.max_speed
        room_to_stop = top * top / (2 * vehicle.max_neg_acc) + 2 * top * interval + vehicle.min_gap
        for lane in demand.dead_ends.get(flow.route, ()):
            if network.tracks["length"][lane] < room_to_stop or vehicle.min_gap < 0.1:
                raise ValueError(
                    f"{place}: no lane link continues the route from lane {network.track_ids[lane]!r}, "
                    "and its vehicles may not stop there in time, which makes CityFlow abort"
                )


def _with_all_red(node: formats.Boundary) -> formats.Boundary:
    if not isinstance(node, formats.Intersection):
        return node
    return replace(
        node, traffic_light=formats.TrafficLight([*node.traffic_light.lightphases, formats.Phase(1, [])])
    )


def open_cityflow(
    network: Network, flows: list[formats.Flow], interval: float, fixed_plan: bool, lane_change: bool
) -> Any:
    """A `cityflow.Engine` that is never destroyed. It reads checked, rewritten copies of the files."""
    cityflow, roadnet = import_cityflow(), network.roadnet
    if not fixed_plan:
        roadnet = replace(roadnet, intersections=list(map(_with_all_red, roadnet.intersections)))
    with tempfile.TemporaryDirectory() as folder:
        config = formats.Config(
            interval, 0, f"{folder}/", "roadnet", "flow", not fixed_plan, False, lane_change
        )
        for name, content in (("config", config), ("roadnet", roadnet), ("flow", flows)):
            Path(folder, name).write_bytes(msgspec.json.encode(content))
        engine = cityflow.Engine(f"{folder}/config", thread_num=1)
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(engine))  # it must outlive the interpreter's shutdown too
    return engine


class CityFlowSimulation(Simulation):
    """Steps the real engine, and copies its vehicles into the `World` after each step.

    CityFlow disables an unroutable flow for good, which changes the random numbers of later runs. Where runs
    must repeat, it therefore gets no flows, and each vehicle is pushed in at its time instead.
    """

    def __init__(
        self,
        network: Network,
        demand: Demand,
        interval: float,
        steps: int,
        fixed_plan: bool,
        repeatable: bool,
        lane_change: bool,
    ) -> None:
        import_cityflow()
        self._pushes = repeatable and bool(demand.unroutable)
        super().__init__(network, demand, interval, steps, fixed_plan, repeatable)
        require_safe_flows(network, demand, interval)
        self._process = os.getpid()
        options = (interval, fixed_plan, lane_change)
        idle = _idle[self._process, network.document, None if self._pushes else demand.document, *options]
        flows = [] if self._pushes else demand.flows
        self._instance = idle.pop() if idle else _Instance(open_cityflow(network, flows, *options))
        self._real = self._instance.engine
        is_reusable = self._pushes or not demand.unroutable
        self._release = weakref.finalize(self, (idle if is_reusable else []).append, self._instance)
        self._track_index = {name: index for index, name in enumerate(network.track_ids)}
        self.reset(0)

    @property
    def real(self) -> Any:
        if os.getpid() != self._process:
            raise RuntimeError(
                "A CityFlow engine hangs when it is used after a fork. Create it in the child."
            )
        if not self._release.alive:
            raise RuntimeError("This engine is closed.")
        return self._real

    def adopt(self, world: World, planned_steps: int) -> None:
        super().adopt(world, planned_steps)
        cars = np.arange(len(world.trips))
        self._car_index = dict(zip(self.vehicle_ids(cars), cars.tolist(), strict=True))
        self._births: dict[int, list[tuple[int, int]]] = defaultdict(list)  # (flow, car) by step
        if self._pushes:
            for car, (step, flow) in enumerate(world.trips[["step", "flow"]].tolist()):
                self._births[step].append((flow, car))
            for step, flow in world.false_starts.tolist():
                self._births[step].append((flow, NONE))

    def snapshot(self) -> NoReturn:
        raise TypeError('Snapshots and pickling need engine="builtin".')

    def restore(self, snapshot: Snapshot) -> NoReturn:
        self.snapshot()

    def seed(self, seed: int) -> None:
        super().seed(seed)
        self.real.set_random_seed(seed)

    def reset(self, seed: int | None) -> None:
        self.real.reset()
        super().reset(seed)
        if self._pushes:
            self._car_index.clear()
        self._shown = self.world.lights["phase"].copy()

    def close(self) -> None:
        self._release()

    def average_travel_time(self) -> float:
        return self.real.get_average_travel_time()

    def _take_step(self) -> None:
        real, phases = self.real, self.world.lights["phase"]
        if not self.status["fixed_plan"]:
            for light in np.flatnonzero(phases != self._shown):
                real.set_tl_phase(self.network.intersections[light].id, int(phases[light]))
            self._shown[:] = phases
        self._push_vehicles()
        real.next_step()
        # Ids that are not ours are the shadows of lane changers.
        speeds, distances = real.get_vehicle_speed(), real.get_vehicle_distance()
        names = [name for name in speeds if name in self._car_index]
        cars = np.array([self._car_index[name] for name in names], np.int64)
        positions = np.array([distances[name] for name in names], float)
        tracks = self._read_tracks(names, cars, positions)
        mirror_step(self.world, cars, tracks, positions, np.array([speeds[name] for name in names], float))

    def _push_vehicles(self) -> None:
        for index, car in sorted(self._births.get(int(self.status["step"]), ())):
            flow = self.demand.flows[index]
            self._real.push_vehicle(msgspec.to_builtins(flow.vehicle), flow.route)
            self._car_index[f"manually_pushed_{self._instance.pushed}"] = car
            self._instance.pushed += 1

    def _read_tracks(self, names: list[str], cars: np.ndarray, positions: np.ndarray) -> np.ndarray:
        lanes = self._real.get_lane_vehicles()
        lane_of = {name: self._track_index[lane] for lane, vehicles in lanes.items() for name in vehicles}
        tracks = np.array([lane_of.get(name, NONE) for name in names], np.int64)
        before = self.world.cars["track"][cars]
        was_here = (before >= self.network.lane_count) & (positions >= self.world.cars["position"][cars])
        tracks = np.where((tracks == NONE) & was_here, before, tracks)
        for slot in np.flatnonzero(tracks == NONE):  # asking is slow, so ask only on entering a link
            tracks[slot] = self._track_index[self._real.get_vehicle_info(names[slot])["drivable"]]
        return tracks
