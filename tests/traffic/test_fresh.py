import json
import pickle
from collections import Counter

import numpy as np
import pytest

from rllib_pareto.traffic import SignalControl
from rllib_pareto.traffic.baselines import evaluate_controllers, run_episode
from rllib_pareto.traffic.controllers import Demand
from rllib_pareto.traffic.engines.cityflow import guards
from tests.traffic.crossroads import EASTWARD, NORTHWARD, car, stream, write
from tests.traffic.irregular import write_irregular

STREAMS = ["training", "validation", "evaluation"]


def arrivals(task, name, seed):
    """The step and the route of each vehicle."""
    task.use_stream(name)
    task.reset(seed)
    trips, flows = task.simulation.state.trips, task.simulation.demand.flows
    return tuple((step, flows[flow].route) for step, flow in trips[["step", "flow"]].tolist())


@pytest.mark.parametrize("is_generated", [True, False])
def test_no_two_streams_or_seeds_share_traffic_and_each_repeats(tmp_path, is_generated):
    scenario = {"rows": 1} if is_generated else write(tmp_path, [stream(EASTWARD, 7), stream(NORTHWARD, 11)])
    task = SignalControl({"scenario": scenario, "episode_seconds": 600})
    episodes = [(name, seed) for name in STREAMS for seed in (0, 1, 2**31)]
    drawn = [arrivals(task, *episode) for episode in episodes]
    assert len(set(drawn)) == 9
    assert drawn[::-1] == [arrivals(task, *episode) for episode in episodes[::-1]]
    assert task.is_random
    assert list(map(task.stream_data, STREAMS)) == [None] * 3


@pytest.mark.parametrize("interval", [1.0, 0.1])
def test_a_recorded_flow_keeps_its_routes_and_peaks(tmp_path, interval):
    flows = [car(EASTWARD, 10)] * 20 + [car(NORTHWARD, 400)] * 30
    task = SignalControl({"scenario": write(tmp_path, flows, interval=interval), "episode_seconds": 600})
    drawn = arrivals(task, "training", 0)
    counts = Counter((route[0], step * interval // 300) for step, route in drawn)
    assert counts == {(EASTWARD[0], 0): 20, (NORTHWARD[0], 1): 30}
    assert len(set(drawn)) > 40


def test_a_generated_grid_gets_new_arrivals_at_its_rates():
    task = SignalControl({"scenario": {"rows": 1, "columns": 1, "vehicles_per_hour": 400, "imbalance": 0.5}})
    counts = [Counter(route[0] for _, route in arrivals(task, "training", seed)) for seed in range(20)]
    eastward, northward = (np.array([each[route[0]] for each in counts]) for route in (EASTWARD, NORTHWARD))
    assert (eastward.mean(), northward.mean()) == pytest.approx((600, 200), rel=0.05)
    assert eastward.std() == pytest.approx(600**0.5, rel=0.5)


def test_given_flows_run_exactly_and_the_other_streams_draw_from_them(tmp_path):
    (tmp_path / "mine.json").write_text(json.dumps([car(NORTHWARD, 7)] * 5))
    config = {"scenario": write(tmp_path, [car(EASTWARD)]), "flows": "mine.json", "episode_seconds": 300}
    task, exact = SignalControl(config), ((7, tuple(NORTHWARD)),) * 5
    assert arrivals(task, "training", 3) == exact
    assert (task.is_random, len(task.stream_data("training"))) == (False, 1)
    for name in STREAMS[1:]:
        drawn = arrivals(task, name, 3)
        assert drawn != exact
        assert [route for _, route in drawn] == [tuple(NORTHWARD)] * 5
    assert arrivals(SignalControl(config | {"evaluation_flows": "mine.json"}), "evaluation", 3) == exact
    run_episode(task := SignalControl(config), Demand())
    assert evaluate_controllers(config, ["demand"]).metrics[0] == task.metrics()


@pytest.mark.filterwarnings("ignore:.*no vehicle can drive")
@pytest.mark.parametrize("seed", [0, 1])
def test_the_engines_agree_and_cityflow_is_not_opened_for_every_episode(
    tmp_path, cityflow, monkeypatch, seed
):
    scenario = write_irregular(tmp_path, seed, keep_unroutable=True)
    config = {"scenario": scenario, "episode_seconds": 150, "max_red": None}
    ours, real = (SignalControl(config | {"engine": name}) for name in ("builtin", "cityflow"))
    monkeypatch.delattr(guards, "open_cityflow")
    for episode in (4, 5):
        np.testing.assert_allclose(
            *(run_episode(task, Demand(), episode) for task in (ours, real)), atol=1e-6
        )
        assert ours.metrics() == pytest.approx(real.metrics())


def test_a_pickled_episode_of_fresh_traffic_carries_on():
    task = SignalControl({"episode_seconds": 300, "detector_noise": 0.3})
    task.reset(8)
    for _ in range(30):
        task.step([0] * 4)
    copy = pickle.loads(pickle.dumps(task))
    for _ in range(30):
        np.testing.assert_equal(copy.step([1] * 4), task.step([1] * 4))
    assert copy.metrics() == task.metrics()
    np.testing.assert_array_equal(run_episode(copy, Demand(), 8), run_episode(task, Demand(), 8))
