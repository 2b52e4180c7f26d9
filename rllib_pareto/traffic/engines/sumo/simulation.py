"""SUMO as an engine."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from rllib_pareto.compiled import bind
from rllib_pareto.traffic.engines.interface import Simulation
from rllib_pareto.traffic.engines.state import MEASUREMENT, empty_state
from rllib_pareto.traffic.engines.sumo.conversion import converted_inputs, converted_network
from rllib_pareto.traffic.engines.sumo.lights import Lights
from rllib_pareto.traffic.engines.sumo.mirroring import COLUMNS, ENTRY, Mirror, mirror_step
from rllib_pareto.traffic.engines.sumo.wiring import own_wiring
from rllib_pareto.traffic.network.demand import TravelDemand
from rllib_pareto.traffic.network.records import NONE, TRIP
from rllib_pareto.traffic.scenario import Scenario
from rllib_pareto.traffic.scenario.sumo import SumoScenario
from rllib_pareto.traffic.sumo.demand import SumoDemand
from rllib_pareto.traffic.sumo.inputs import SumoInputs
from rllib_pareto.traffic.sumo.process import SumoProcess, package_folder

# Each task loads a scenario of its own and runs one episode at a time, so its simulations share a process.
_processes: WeakKeyDictionary[Scenario, SumoProcess] = WeakKeyDictionary()
_SPARE_VEHICLES = 1_000  # with twice the number in the demand's survey, more than any seed will bring
# The files were checked when they were read.
_UNCHECKED = dict.fromkeys(("xml-validation", "xml-validation.net", "xml-validation.routes"), "never")


class Stretch(NamedTuple):
    """Some steps that SUMO has run."""

    table: bytes  # the columns that `mirror_step` reads
    ends: list[int]  # where each step's vehicles end
    spawns: list[tuple[Any, ...]]  # for each new vehicle, the arguments of `_list_trip`
    letters: list[list[str]]  # under SUMO's own programs, what each light showed at each step


class SumoSimulation(Simulation):
    """SUMO runs ahead for as long as the lights are known, and its steps are then copied in one by one.

    A round trip to its process costs as much as a step of a small network, so there are few of them.
    """

    is_slow = True

    def __init__(
        self,
        scenario: Scenario,
        demand: TravelDemand,
        steps: int,
        fixed_plan: bool = False,
        repeatable: bool = True,
    ) -> None:
        super().__init__(scenario, demand, steps)
        listed = demand.trips(self.interval, steps)
        self._inputs: Callable[[int], SumoInputs]  # for a seed
        if isinstance(scenario, SumoScenario) and isinstance(demand, SumoDemand):
            self._inputs = lambda seed: scenario.inputs(demand.document)
            self._wiring, self._kind_of = own_wiring(scenario.network), demand.kind_of
            self.has_own_programs = True
        else:
            self._inputs = partial(converted_inputs, self.network, demand, listed, self.interval)
            _, self._wiring = converted_network(self.network)
            self._kind_of = {str(kind): kind for kind in range(len(demand.vehicles))}
        self._process, self._fixed_plan = _processes.setdefault(scenario, SumoProcess()), fixed_plan
        room, self._roads_driven = 2 * len(listed) + _SPARE_VEHICLES, demand.roads_driven(listed)
        entry_lanes = np.unique(np.array(list(self._wiring.entries.values()), np.int32))
        state = empty_state(
            self.network, self.interval, np.zeros(room, TRIP), demand.kinds(self.interval), entry_lanes
        )
        self.publish(state._replace(measurements=np.zeros(2 * room, MEASUREMENT)))
        self._mirror = Mirror(self._wiring.places, np.zeros(room, ENTRY))
        self._mirror_step = bind(
            mirror_step, self.state, self._mirror, then=(_as_table(bytes(8 * COLUMNS * 2)), 0, 0, 0)
        )
        self._lights = Lights(self._wiring.lights, self.state, self.interval)
        self.reset(scenario.seed)

    @classmethod
    def require_runnable(cls, scenario: Scenario, demand: TravelDemand, steps: int) -> None:
        super().require_runnable(scenario, demand, steps)
        package_folder("libsumo")

    @classmethod
    def release(cls, scenario: Scenario) -> None:
        if scenario in _processes:
            _processes[scenario].close()

    def roads_driven(self) -> int:
        return 3 * self._roads_driven + 10 * _SPARE_VEHICLES  # other seeds and jams give other routes

    def seed(self, seed: int) -> None:
        """SUMO takes its seed only at the first step."""
        self.sumo_seed = seed

    def reset(self, seed: int | None) -> None:
        """SUMO loads the files at the first step, so that an episode which is never run costs nothing."""
        self.seed(self.sumo_seed + 1 if seed is None else seed)
        self.state.status[["step", "spawned", "running", "finished", "finished_steps", "measured"]] = 0
        self.status["fixed_plan"] = self._fixed_plan
        self.state.tracks["buffered"], self.state.tracks["buffer_head"] = 0, NONE
        for light in range(len(self.state.lights)):
            self.set_phase(light, 0)
        self._ids: list[str] = []
        self._has_begun = False
        self._lights.reset()
        self._stretch, self._taken, self._expected = Stretch(b"", [], [], []), 0, 1

    def vehicle_ids(self, numbers: Any) -> list[str]:
        return [self._ids[number] for number in numbers]

    def average_travel_time(self) -> float:
        """A vehicle may be due between two steps."""
        early = self._mirror.entries["early"][: self.status["spawned"]]
        return super().average_travel_time() + (float(early.mean()) if len(early) else 0.0)

    def expect(self, steps: int) -> None:
        self._expected = steps

    def advance(self) -> None:
        if self._taken == len(self._stretch.ends):
            self._run_ahead()
        taken, ends = self._taken, self._stretch.ends
        if self._stretch.letters:
            self._lights.copy(self._stretch.letters[taken])
        self._mirror_step(self._table, ends[taken - 1] if taken else 0, ends[taken], len(self._ids))
        self._taken += 1

    def _run_ahead(self) -> None:
        if not self._has_begun:
            options = _UNCHECKED | {"seed": str(self.sumo_seed)}
            self._process.load("start", self._inputs(self.sumo_seed), options, self._wiring.lane_ids)
            self._process.user, self._has_begun = id(self), True
        if self._process.user != id(self):
            raise RuntimeError("SUMO no longer holds this episode. Call reset().")
        if self.status["fixed_plan"]:
            changes, watched = [], [light.program.name for light in self._wiring.lights]
        else:
            changes, watched = self._lights.changes(int(self.status["step"])), []
        self._stretch = Stretch(*self._process.call("run", self._expected, changes, watched))
        self._table, self._taken, self._expected = _as_table(self._stretch.table), 0, 1
        for spawn in self._stretch.spawns:
            self._list_trip(*spawn)

    def _list_trip(self, step: int, name: str, kind: str, roads: tuple[str, ...], overdue: float) -> None:
        number, entries = len(self._ids), self._wiring.entries
        if number == len(self.state.trips):
            raise ValueError(
                f"{self.demand.name}: this episode has over twice the vehicles of SUMO's default seed"
            )
        self._ids.append(name)
        self.state.trips[number] = step, 0, 0, self._kind_of[kind], 0, 0, 0
        # Whole steps of waiting are counted by the task. SUMO's clock runs in milliseconds.
        early = round(overdue * 1000) % round(self.interval * 1000) / 1000
        self._mirror.entries[number] = early, 0.0, entries[roads if roads in entries else roads[:1]]


def _as_table(content: bytes) -> np.ndarray:
    return np.frombuffer(content).reshape(COLUMNS, -1)
