import numpy as np
import pytest

from rllib_pareto.traffic import SignalControl
from rllib_pareto.traffic.baselines import evaluate_controllers, run_episode
from rllib_pareto.traffic.controllers import FixedTime
from rllib_pareto.traffic.observation import VEHICLES_PER_UNIT, split
from tests.traffic.crossroads import EASTWARD, NORTHWARD, THESIS, car, stream, thesis_task, write

SMALL = {"scenario": {"rows": 1, "columns": 2}, "episode_seconds": 400}
LIMITS = [{"detector_range": 25}, {"detector_noise": 0.5}]


@pytest.mark.parametrize(("metres", "approach", "exit_"), [(None, 5, 1), (135, 2, 1), (61, 1, 1), (59, 0, 0)])
@pytest.mark.cityflow_exact
def test_the_range_by_hand(tmp_path, engine, metres, approach, exit_):
    flows = [car(EASTWARD, time) for time in (0, 15, 22, 31, 39, 39)]
    task = thesis_task({"scenario": write(tmp_path, flows), "detector_range": metres, "engine": engine})
    task.step([0])
    # At 40 s one car is 60 m along its exit. The next are 60, 130, 220 and 284 m short of the line.
    east = dict(
        zip(task.layout.features, split(task.step([0])[0]).movements[0, 1] * VEHICLES_PER_UNIT, strict=True)
    )
    assert (east["vehicles"], east["exit_vehicles"] * 3) == pytest.approx((approach, exit_))
    lane = task.network.lane_ids.index("road_0_1_0_1")
    assert task.readings.vehicles[lane] == approach
    assert task.vehicles_near(140)[lane] == min(approach, 2)


def test_noise_has_the_given_size_and_no_bias_and_repeats(tmp_path):
    config = {"scenario": write(tmp_path, [stream(NORTHWARD, 1) | {"endTime": 29}]), "decision_interval": 1}
    task = thesis_task(config | {"detector_noise": 0.2, "observation": "queues", "episode_seconds": 1200})

    def queues(seed):
        task.reset(seed)
        return np.array([task.step([0])[0][0, 3] for _ in range(task.horizon)])[200:]

    first = queues(0)
    assert task.is_random
    assert (first.mean(), first.std()) == pytest.approx((30, 6), abs=0.6)
    assert np.array_equal(first, queues(0))
    assert abs(np.corrcoef(first, queues(1))[0, 1]) < 0.1


@pytest.mark.parametrize("limit", LIMITS)
def test_what_is_scored_is_exact(limit):
    def queued(readings):
        return [
            -readings.queued[lanes].sum() - readings.mean_queue[lanes].sum() for lanes in readings.incoming
        ]

    def vehicles(readings):
        return readings.vehicles.sum()

    config = SMALL | {"objectives": ["delay", "pressure", queued], "metrics": [vehicles]}
    exact, limited = SignalControl(config), SignalControl(config | limit)
    np.testing.assert_array_equal(run_episode(exact, FixedTime()), run_episode(limited, FixedTime()))
    assert exact.metrics() == limited.metrics()
    assert exact.reference_point() == limited.reference_point()
    with pytest.raises(ValueError, match="mean_queue"):
        SignalControl(SMALL | limit | {"observation": lambda readings: readings.mean_queue})


@pytest.mark.parametrize("limit", LIMITS)
def test_every_rule_that_looks_is_limited(limit):
    names = ["actuated", "sotl", "max_pressure", "advanced_mp", "max_wave", "demand"]
    config = THESIS | SMALL | {"scenario": {"rows": 1, "columns": 2, "vehicles_per_hour": 1200}}
    exact, limited = (evaluate_controllers(config | each, names, episodes=1) for each in ({}, limit))
    assert (exact.points != limited.points).any(axis=1).all()
