"""The task runs on any `Simulation`, and needs nothing from the two engines that ship."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from rllib_pareto import traffic
from rllib_pareto.traffic.engines.choice import ENGINES
from rllib_pareto.traffic.engines.interface import Simulation
from rllib_pareto.traffic.engines.state import empty_state
from rllib_pareto.traffic.network.records import NONE
from tests.traffic.crossroads import NORTHWARD, car, thesis_task, write


class OneCar(Simulation):
    """The only car stands 100 m into its first lane, and creeps on at 1 m/s while that lane has green."""

    def __init__(self, scenario, demand, steps):
        super().__init__(scenario, demand, steps)
        trips, kinds = demand.trips(self.interval, steps), demand.kinds(self.interval)
        self.publish(empty_state(self.network, self.interval, trips, kinds, demand.entry_lanes))
        self.car = self.state.cars[0]

    def seed(self, seed):
        pass

    def reset(self, seed):
        self.status["step"] = self.status["spawned"] = self.status["running"] = 0
        self.car["track"], self.car["position"], self.car["finished"] = self.demand.entry_lanes[0], 100, NONE

    def advance(self):
        self.status["spawned"] = self.status["running"] = 1
        self.car["speed"] = self.green_lanes()[self.car["track"]]
        self.car["position"] += self.car["speed"]
        self.status["step"] += 1

    def vehicle_ids(self, numbers):
        return ["the_car" for _ in numbers]


def test_a_third_engine_gets_signals_objectives_observations_metrics_and_replays(tmp_path, monkeypatch):
    monkeypatch.setitem(ENGINES, "one_car", OneCar)
    config = {"scenario": write(tmp_path, [car(NORTHWARD)]), "engine": "one_car", "replay": tmp_path}
    task = thesis_task(config | {"objectives": ["waiting", "max_wait"], "observation": "queues"})
    for _ in range(2):
        task.reset()
        observations, rewards, _ = task.step([0])
        assert (observations.sum(), rewards.tolist()) == (1, [[-1, -10.5]])
        assert task.simulation.lane_counts(queued_only=True).sum() == 1
        observations, rewards, _ = task.step([1])
        assert (observations.sum(), rewards[0, 0]) == (0, -3 / 20)  # it stood through the clearance
        assert [task.metrics()[name] for name in ("travel_time", "longest_wait")] == [40, 23]
        np.testing.assert_array_equal(task.simulation.vehicles().positions, [117])
    assert (tmp_path / "replay.txt").read_text().count("the_car") == 40
    with pytest.raises(TypeError, match="builtin"):
        pickle.dumps(task)


def test_no_engine_is_built_on_another():
    assert {engine.__bases__ for engine in ENGINES.values()} == {(Simulation,)}


def test_traffic_needs_neither_ray_nor_torch():
    """The package's own `__init__` is left out, so that this depends on traffic alone."""
    script = (
        "import sys, types\n"
        "sys.modules |= {'ray': None, 'torch': None, 'rllib_pareto': types.ModuleType('rllib_pareto')}\n"
        "sys.modules['rllib_pareto'].__path__ = [sys.argv[1]]\n"
        "from rllib_pareto.traffic import baselines, controllers, observation, plan_search, scenario\n"
        "baselines.evaluate_controllers({'episode_seconds': 20})"
    )
    subprocess.run([sys.executable, "-c", script, Path(traffic.__file__).parents[1]], check=True)
