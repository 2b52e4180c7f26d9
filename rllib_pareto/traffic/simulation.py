"""The built-in engine: one network and one flow, stepped by the kernels."""

import math
from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.compiled import bind
from rllib_pareto.traffic import limits
from rllib_pareto.traffic.demand import Demand
from rllib_pareto.traffic.kernels import records, stepping
from rllib_pareto.traffic.kernels.lights import show_phase
from rllib_pareto.traffic.kernels.spawning import TWISTER_WORDS, seed_twister
from rllib_pareto.traffic.network import Network


class Snapshot(NamedTuple):
    world: records.World
    planned_steps: int


class Simulation:
    """Holds the `World` and keeps its list of trips ahead of the clock.

    An unroutable flow draws random numbers when it starts. CityFlow then disables it for good, so its first
    run differs from those after a reset. With `repeatable`, every run is like the first.
    """

    def __init__(
        self,
        network: Network,
        demand: Demand,
        interval: float,
        steps: int,
        fixed_plan: bool = False,
        repeatable: bool = True,
    ) -> None:
        if fixed_plan:
            network.require_fixed_plans()
        self.network, self.demand, self.interval, self.repeatable = network, demand, interval, repeatable
        status = np.zeros(1, records.STATUS)
        status["interval"], status["fixed_plan"] = interval, fixed_plan
        trips = demand.trips(interval, steps)
        world = records.World(
            status=status,
            cars=np.zeros(len(trips), records.CAR),
            running=np.zeros(len(trips), np.uint32),
            tracks=network.tracks.copy(),
            lights=network.lights.copy(),
            twister=np.zeros(TWISTER_WORDS, np.int64),
            buckets=np.zeros(len(trips) + 1024, np.int32),
            trips=trips,
            false_starts=demand.false_starts(interval, steps),
            kinds=demand.kinds(interval),
            paths=demand.paths,
            starts=demand.starts,
            entry_lanes=demand.entry_lanes,
            lane_links=network.lane_links,
            conflicts=network.conflicts,
            phases=network.phases,
            phase_serves=network.phase_serves,
        )
        self.adopt(world, steps)
        self._clear()

    @property
    def real(self) -> Any:
        """The `cityflow.Engine` behind this simulation, if there is one."""
        return None

    def adopt(self, world: records.World, planned_steps: int) -> None:
        """Carry on from a world whose trips cover the first `planned_steps` steps."""
        self.world, self.planned_steps = world, planned_steps
        self.status = world.status[0]
        self._steps = world.status["step"]
        self._step = bind(stepping.step, world)
        self._clear = bind(stepping.clear, world)
        self.show_phase = bind(show_phase, world, then=(0, 0))
        self._seed = bind(seed_twister, world, then=(0,))

    def snapshot(self) -> Snapshot:
        return Snapshot(_copy(self.world), self.planned_steps)

    def restore(self, snapshot: Snapshot) -> None:
        self.adopt(_copy(snapshot.world), snapshot.planned_steps)

    def __getstate__(self) -> tuple[Any, ...]:
        return self.network, self.demand, self.interval, self.repeatable, self.snapshot()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.network, self.demand, self.interval, self.repeatable, snapshot = state
        self.restore(snapshot)

    def seed(self, seed: int) -> None:
        self._seed(seed)

    def reset(self, seed: int | None) -> None:
        """Without a seed the random generator carries on."""
        self._clear()
        if self.repeatable:
            self.status["false_starts"] = 0
        if seed is not None:
            self.seed(seed)

    def step(self) -> None:
        if self._steps[0] == self.planned_steps:
            self._plan_further()
        self._take_step()

    def _take_step(self) -> None:
        if self._step() != records.NONE:
            self.raise_overrun()

    def close(self) -> None:
        pass

    def _plan_further(self) -> None:
        steps = max(min(math.ceil(self.planned_steps * 1.25), limits.STEPS), self.planned_steps + 1)
        trips = self.demand.trips(self.interval, steps)
        cars, running = np.resize(self.world.cars, len(trips)), np.resize(self.world.running, len(trips))
        false_starts = self.demand.false_starts(self.interval, steps)
        self.adopt(
            self.world._replace(trips=trips, false_starts=false_starts, cars=cars, running=running), steps
        )

    def raise_overrun(self) -> None:
        car = self.status["overrun"]
        lane = self.network.track_ids[self.world.cars["track"][car]]
        raise ValueError(
            f"{self.demand.name}: vehicle {self.vehicle_ids([car])[0]} ran off the end of lane {lane!r}, "
            "from which no lane link continues its route"
        )

    @property
    def time(self) -> float:
        return int(self._steps[0]) * self.interval

    @property
    def running(self) -> np.ndarray:
        """The indices of the cars in the network."""
        return self.world.running[: self.status["running"]]

    def vehicle_ids(self, cars: Any) -> list[str]:
        flows, numbers = self.world.trips["flow"][cars].tolist(), self.world.trips["number"][cars].tolist()
        return [f"flow_{flow}_{number}" for flow, number in zip(flows, numbers, strict=True)]

    def average_travel_time(self) -> float:
        """Over all spawned vehicles. Those that have not finished count their time so far."""
        spawned = int(self.status["spawned"])
        births = self.world.trips["step"][:spawned][self.world.cars["finished"][:spawned] == records.NONE]
        steps = self.status["finished_steps"] + (self.status["step"] - births).sum(dtype=np.int64)
        return float(steps * self.interval / spawned) if spawned else 0.0


def _copy(world: records.World) -> records.World:
    return records.World(*(array.copy() for array in world))
