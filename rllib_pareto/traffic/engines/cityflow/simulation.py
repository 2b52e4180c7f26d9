"""The real CityFlow as an engine."""

import os
import weakref
from collections import defaultdict
from typing import Any

import msgspec
import numpy as np

from rllib_pareto.traffic.engines.cityflow.guards import borrow_cityflow, import_cityflow, require_safe_flows
from rllib_pareto.traffic.engines.cityflow.mirroring import mirror_step
from rllib_pareto.traffic.engines.interface import Simulation
from rllib_pareto.traffic.engines.spawning import clear, seed_twister
from rllib_pareto.traffic.engines.world import World, cityflow_ids, new_world, planned_further, state_of
from rllib_pareto.traffic.network.demand import TravelDemand
from rllib_pareto.traffic.network.records import NONE
from rllib_pareto.traffic.scenario.base import Scenario


class CityFlowSimulation(Simulation):
    """Steps the real engine, and copies its vehicles into the state after each step.

    CityFlow disables an unroutable flow for good, which changes the random numbers of later runs. Where runs
    must repeat, it therefore gets no flows, and each vehicle is pushed in at its time instead. So is fresh
    traffic, which would otherwise need a new engine for every episode.
    """

    def __init__(
        self,
        scenario: Scenario,
        demand: TravelDemand,
        steps: int,
        fixed_plan: bool = False,
        repeatable: bool = True,
    ) -> None:
        super().__init__(scenario, demand, steps)
        import_cityflow()
        self._pushes = demand.is_redrawn or (repeatable and bool(demand.unroutable))
        self._adopt(new_world(scenario, demand, steps, fixed_plan, repeatable))
        require_safe_flows(self.network, demand, self.interval)
        self._instance, give_back = borrow_cityflow(scenario, None if self._pushes else demand, fixed_plan)
        self._real, self._process = self._instance.engine, os.getpid()
        self._release = weakref.finalize(self, give_back)
        self._track_index = {name: index for index, name in enumerate(self.network.track_ids)}
        self.reset(0)

    @classmethod
    def require_runnable(cls, scenario: Scenario, demand: TravelDemand, steps: int) -> None:
        super().require_runnable(scenario, demand, steps)
        require_safe_flows(scenario.network, demand, scenario.interval)

    @property
    def real(self) -> Any:
        """The `cityflow.Engine`."""
        if os.getpid() != self._process:
            raise RuntimeError(
                "A CityFlow engine hangs when it is used after a fork. Create it in the child."
            )
        if not self._release.alive:
            raise RuntimeError("This engine is closed.")
        return self._real

    def _adopt(self, world: World) -> None:
        self.world = world
        self.publish(state_of(world))
        cars = np.arange(len(world.trips))
        self._car_index = dict(zip(self.vehicle_ids(cars), cars.tolist(), strict=True))
        self._births: dict[int, list[tuple[int, int]]] = defaultdict(list)  # (flow, car) by step
        if self._pushes:
            for car, (step, flow) in enumerate(world.trips[["step", "flow"]].tolist()):
                self._births[step].append((flow, car))
            for step, flow in world.false_starts.tolist():
                self._births[step].append((flow, NONE))

    def seed(self, seed: int) -> None:
        seed_twister(self.world, seed)
        self.real.set_random_seed(seed)

    def reset(self, seed: int | None) -> None:
        self.real.reset()
        clear(self.world)
        if seed is not None:
            self.seed(seed)
        if self._pushes:
            self._car_index.clear()
        self._shown = self.phases

    def close(self) -> None:
        self._release()

    def average_travel_time(self) -> float:
        return self.real.get_average_travel_time()

    def vehicle_ids(self, numbers: Any) -> list[str]:
        return cityflow_ids(self.world, numbers)

    def advance(self) -> None:
        if self.status["step"] == self.status["planned_steps"]:
            self._plan_further()
        real, phases = self.real, self.phases
        if not self.status["fixed_plan"]:
            for light in np.flatnonzero(phases != self._shown):
                real.set_tl_phase(self.network.intersections[light].id, int(phases[light]))
            self._shown = phases
        self._push_vehicles()
        real.next_step()
        # Ids that are not ours are the shadows of lane changers.
        speeds, distances = real.get_vehicle_speed(), real.get_vehicle_distance()
        names = [name for name in speeds if name in self._car_index]
        cars = np.array([self._car_index[name] for name in names], np.int64)
        positions = np.array([distances[name] for name in names], float)
        tracks = self._read_tracks(names, cars, positions)
        mirror_step(self.world, cars, tracks, positions, np.array([speeds[name] for name in names], float))

    def _plan_further(self) -> None:
        names = self._car_index
        self._adopt(planned_further(self.world, self.demand))
        self._car_index |= names  # those of the vehicles that were pushed in

    def _push_vehicles(self) -> None:
        for index, car in sorted(self._births.get(int(self.status["step"]), ())):
            flow = self.demand.flows[index]
            numbers = {
                key: value for key, value in msgspec.to_builtins(flow.vehicle).items() if key != "class"
            }
            self._real.push_vehicle(numbers, flow.route)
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
