"""The built-in engine: CityFlow's rules, as kernels that step a `World`."""

from typing import Any

from rllib_pareto.compiled import bind
from rllib_pareto.traffic.engines.builtin.stepping import step
from rllib_pareto.traffic.engines.interface import Simulation
from rllib_pareto.traffic.engines.spawning import clear, seed_twister
from rllib_pareto.traffic.engines.world import World, cityflow_ids, new_world, planned_further, state_of
from rllib_pareto.traffic.network.demand import TravelDemand
from rllib_pareto.traffic.network.records import NONE
from rllib_pareto.traffic.scenario.base import Scenario


class BuiltinSimulation(Simulation):
    def __init__(
        self,
        scenario: Scenario,
        demand: TravelDemand,
        steps: int,
        fixed_plan: bool = False,
        repeatable: bool = True,
    ) -> None:
        super().__init__(scenario, demand, steps)
        self._adopt(new_world(scenario, demand, steps, fixed_plan, repeatable))
        self._clear()

    def _adopt(self, world: World) -> None:
        self.world = world
        self.publish(state_of(world))
        self._step, self._clear = bind(step, world), bind(clear, world)
        self._seed = bind(seed_twister, world, then=(0,))
        # Reading a field of `status` would take longer than a step of a small network.
        self._steps, self._planned_steps = world.status["step"], int(self.status["planned_steps"])

    def reset(self, seed: int | None) -> None:
        self._clear()
        if seed is not None:
            self.seed(seed)

    def seed(self, seed: int) -> None:
        self._seed(seed)

    def advance(self) -> None:
        if self._steps[0] == self._planned_steps:
            self._adopt(planned_further(self.world, self.demand))
        if self._step() != NONE:
            raise self.overrun_error()

    def overrun_error(self) -> ValueError:
        car = self.status["overrun"]
        lane = self.network.track_ids[self.world.cars["track"][car]]
        return ValueError(
            f"{self.demand.name}: vehicle {self.vehicle_ids([car])[0]} ran off the end of lane {lane!r}, "
            "from which no lane link continues its route"
        )

    def vehicle_ids(self, numbers: Any) -> list[str]:
        return cityflow_ids(self.world, numbers)

    def snapshot(self) -> World:
        return _copy(self.world)

    def restore(self, snapshot: World) -> None:
        self._adopt(_copy(snapshot))


def _copy(world: World) -> World:
    return World(*(array.copy() for array in world))
