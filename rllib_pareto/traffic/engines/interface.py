"""What an engine has to provide."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.compiled import bind
from rllib_pareto.traffic.engines.lights import show_phase
from rllib_pareto.traffic.engines.state import State
from rllib_pareto.traffic.network.demand import TravelDemand
from rllib_pareto.traffic.network.records import NONE, STANDING_SPEED
from rllib_pareto.traffic.scenario.base import Scenario

_NO_SNAPSHOTS = 'Snapshots and pickling need engine="builtin".'


class Vehicles(NamedTuple):
    """The vehicles in the network, one row each."""

    numbers: np.ndarray  # they identify a vehicle throughout an episode
    tracks: np.ndarray
    positions: np.ndarray  # metres from the start of the track to the vehicle's front
    speeds: np.ndarray
    sizes: np.ndarray  # (n, 2): length and width


class Simulation(ABC):
    """One flow on one network, run by some engine.

    An engine gives `publish` a `State`, and keeps it current in `reset` and `advance`. The lights are set and
    the traffic is read through that state, so all that is written once for every engine.
    """

    is_slow = False  # whether an episode takes seconds, and a process of its own
    has_own_programs = False  # whether it runs the lights itself while `status.fixed_plan` is set

    @abstractmethod
    def __init__(
        self,
        scenario: Scenario,
        demand: TravelDemand,
        steps: int,
        fixed_plan: bool = False,
        repeatable: bool = True,
    ) -> None:
        """Prepare to run for `steps` steps. With `fixed_plan` the lights follow the network's own times.

        With `repeatable` a run depends on its seed alone. Without, the engine may carry over a reset what the
        simulator that it stands for does: CityFlow keeps unroutable flows disabled.
        """
        self.network, self.interval, self.demand = scenario.network, scenario.interval, demand

    @classmethod
    def require_runnable(cls, scenario: Scenario, demand: TravelDemand, steps: int) -> None:
        """Refuse a flow that this engine cannot run, without the cost of opening it."""
        demand.trips(scenario.interval, steps)

    @classmethod  # noqa: B027
    def release(cls, scenario: Scenario) -> None:
        """Release what all simulations of this scenario share."""

    @abstractmethod
    def reset(self, seed: int | None) -> None:
        """Go back to time 0, with each light in its first phase. Without a seed the generator carries on."""

    @abstractmethod
    def seed(self, seed: int) -> None:
        """Seed the random generator at once."""

    @abstractmethod
    def advance(self) -> None:
        """Run one step under the phases in `state.lights`."""

    @abstractmethod
    def vehicle_ids(self, numbers: Any) -> list[str]:
        """The engine's own names for some vehicles."""

    def expect(self, steps: int) -> None:  # noqa: B027
        """No green will end in so many steps, so the engine may run those ahead.

        A light that has begun a clearance goes on to its `next_phase` once `remaining` is over.
        """

    def roads_driven(self) -> int:
        """At least the number of roads on the routes of all its vehicles."""
        return self.demand.roads_driven(self.state.trips)

    def snapshot(self) -> Any:
        raise TypeError(_NO_SNAPSHOTS)

    def restore(self, snapshot: Any) -> None:
        raise TypeError(_NO_SNAPSHOTS)

    def close(self) -> None:  # noqa: B027 (an engine that holds nothing has nothing to do)
        """Release what the engine holds outside Python."""

    def __getstate__(self) -> tuple[Any, ...]:
        return self.network, self.interval, self.demand, self.snapshot()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.network, self.interval, self.demand, snapshot = state
        self.restore(snapshot)

    def publish(self, state: State) -> None:
        self.state, self.status = state, state.status[0]
        self._show_phase = bind(show_phase, state, then=(0, 0))

    def set_phase(self, light: int, phase: int) -> None:
        """Show a phase from the next step on. One past the light's last phase is all red."""
        self._show_phase(light, phase)

    @property
    def phases(self) -> np.ndarray:
        """The phase that each light shows."""
        return self.state.lights["phase"].copy()

    @property
    def time(self) -> float:
        return int(self.status["step"]) * self.interval

    @property
    def running(self) -> np.ndarray:
        """The numbers of the vehicles in the network."""
        return self.state.running[: self.status["running"]]

    def vehicles(self) -> Vehicles:
        numbers = self.running.copy()
        tracks, positions, speeds, kinds = (
            self.state.cars[field][numbers] for field in ("track", "position", "speed", "kind")
        )
        sizes = np.column_stack([self.state.kinds["length"], self.state.kinds["width"]])
        return Vehicles(numbers, tracks, positions, speeds, sizes[kinds])

    def lane_counts(self, queued_only: bool = False) -> np.ndarray:
        """The vehicles on each lane, or only those that stand."""
        cars, lanes = self.running, self.network.lane_count
        if queued_only:
            cars = cars[self.state.cars["speed"][cars] < STANDING_SPEED]
        return np.bincount(self.state.cars["track"][cars], minlength=lanes)[:lanes]

    def green_lanes(self) -> np.ndarray:
        """For each lane, whether every link that leaves it is green."""
        links = self.state.tracks[self.network.lane_count :]
        return np.bincount(links["lane"], links["green"] == 0, minlength=self.network.lane_count) == 0

    def average_travel_time(self) -> float:
        """Over all spawned vehicles. Those that have not finished count their time so far."""
        spawned = int(self.status["spawned"])
        births = self.state.trips["step"][:spawned][self.state.cars["finished"][:spawned] == NONE]
        steps = self.status["finished_steps"] + (self.status["step"] - births).sum(dtype=np.int64)
        return float(steps * self.interval / spawned) if spawned else 0.0
