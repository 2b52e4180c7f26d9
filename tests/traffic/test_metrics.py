import gzip
import json

import numpy as np
import pytest

from rllib_pareto.traffic import SignalControl
from rllib_pareto.traffic.baselines import evaluate_controllers, run_episode
from rllib_pareto.traffic.controllers import Demand, FixedTime
from tests.traffic.crossroads import EASTWARD, NORTHWARD, car, grid_roadnet, node, stream, thesis_task, write

THROUGH_BOTH = [*EASTWARD, "road_2_1_0"]


def hold(task, action=0):
    """The sum of the mean rewards, and the metrics, with one green throughout."""
    rewards = run_episode(task, lambda task, random: (np.full(len(task.agents), action), task.decision_steps))
    return rewards.sum(axis=0), task.metrics()


@pytest.mark.cityflow_exact
def test_delay_by_hand(tmp_path, engine):
    config = {"objectives": ["delay"], "episode_seconds": 100, "engine": engine}
    # A free car covers 25 m in its first 5 s, and so loses 2.5 s.
    total, metrics = hold(thesis_task(config | {"scenario": write(tmp_path, [car(EASTWARD)])}))
    assert (total[0] * 20, metrics["mean_delay"]) == pytest.approx((-2.5, 2.5))
    # Whoever is held has lost all the time but that for the way so far, be it on the road or outside.
    task = thesis_task(config | {"scenario": write(tmp_path, [stream(NORTHWARD, 1)])})
    total, metrics = hold(task)
    lost = metrics["travel_time"] * 100 - task.simulation.vehicles().positions.sum() / 10
    assert metrics["waiting_to_enter"] > 50
    assert (-total[0] * 20, metrics["mean_delay"] * 100) == pytest.approx((lost, lost), rel=1e-3)


def test_a_queue_that_reaches_past_a_light_without_an_agent_still_costs(tmp_path):
    roadnet = grid_roadnet(1, 2, spacing=100)
    node(roadnet)["trafficLight"]["lightphases"] = [{"time": 30, "availableRoadLinks": list(range(12))}]
    config = {"scenario": write(tmp_path, [stream(THROUGH_BOTH, 2)], roadnet), "episode_seconds": 200}
    total, metrics = hold(thesis_task(config | {"objectives": ["delay"]}), action=1)
    assert metrics["waiting_to_enter"] > 50
    assert -total[0] * 20 == pytest.approx(metrics["mean_delay"] * metrics["spawned"])


def test_every_objective_has_a_metric_in_plain_units():
    names = ["delay", "stops", "waiting", "pressure", "fuel", "switches", "waiting_ns", "max_wait"]
    task = SignalControl({"scenario": {"rows": 1}, "objectives": names, "episode_seconds": 600})
    seconds = dict(zip(names, -run_episode(task, Demand()).sum(axis=0) * 5 * len(task.agents), strict=True))
    metrics = task.metrics()
    plain = {name: metrics[task.objective_units[name].metric] for name in names}
    per = dict.fromkeys(["delay", "stops"], metrics["spawned"]) | {"switches": 600 * 2 / 3600}
    per |= dict.fromkeys(["waiting", "pressure", "waiting_ns"], 600)
    assert {name: plain[name] for name in per} == pytest.approx(
        {name: seconds[name] / per[name] for name in per}
    )
    assert seconds["fuel"] / 1000 < plain["fuel"]  # which also counts the roads that leave the network
    assert plain["max_wait"] > seconds["max_wait"] / 1200


def test_the_shortest_green_leaves_out_the_one_that_the_episode_cuts(tmp_path):
    task = thesis_task({"scenario": write(tmp_path, []), "episode_seconds": 45, "phases": 2})
    run_episode(task, FixedTime([12, 9]))  # the last green shows for 3 s
    assert task.metrics()["shortest_green"] == 9
    assert hold(task)[1]["shortest_green"] == 45


def test_a_long_red_is_no_gridlock_but_a_green_that_moves_nobody_is(tmp_path):
    config = {"scenario": write(tmp_path, [stream(THROUGH_BOTH, 2)], grid_roadnet(1, 2, spacing=100))}

    def metrics(actions, seconds):
        task = thesis_task(config | {"episode_seconds": seconds})
        run_episode(task, lambda task, random: (actions, task.decision_steps))
        return task.metrics()

    starved = metrics([1, 0], 900)
    assert (starved["gridlocked"], starved["longest_red"] > 800) == (0, True)
    assert [metrics([0, 1], seconds)["gridlocked"] for seconds in (300, 500)] == [0, 1]


def test_a_gridlock_and_the_vehicles_kept_out_are_shown(reference):
    metrics = evaluate_controllers(
        {"scenario": "los_angeles_1x4", "protocol": "thesis"}, ["demand"], 1
    ).metrics
    assert metrics[0]["gridlocked"] == 1
    assert metrics[0]["waiting_to_enter"] > 500


def test_colight_travel_time_by_hand(tmp_path, engine):
    flows = [car(THROUGH_BOTH), car(NORTHWARD, 50), car(NORTHWARD, 99), car(NORTHWARD, 99)]
    config = {
        "scenario": write(tmp_path, flows, grid_roadnet(1, 2)),
        "episode_seconds": 100,
        "engine": engine,
    }
    # The first is on its lanes from 1 to 32 s and from 35 to 62 s. The next two are first seen at 51 and
    # 100 s, and the last never.
    assert hold(thesis_task(config))[1]["colight_travel_time"] == pytest.approx((31 + 27 + 49 + 0) / 3)


@pytest.mark.parametrize(("name", "seconds"), [("hangzhou_4x4", 315.9145), ("jinan_3x4", 279.5155)])
def test_colight_travel_time_of_the_recorded_runs(reference, name, seconds):
    trace = json.loads(gzip.decompress((reference[name] / "maxpressure.json.gz").read_bytes()))
    task = thesis_task({"scenario": name})
    for step in range(0, 3600, 20):
        schedules = (trace["schedule"][agent] for agent in task.agents)
        task.step([[phase for at, phase in schedule if at <= step + 3][-1] - 1 for schedule in schedules])
    assert task.metrics()["travel_time"] == pytest.approx(trace["final"]["average_travel_time"])
    assert task.metrics()["colight_travel_time"] == pytest.approx(seconds, abs=0.001)


def test_the_default_reference_point_tells_a_slow_controller_from_a_quick_one():
    task = SignalControl({"scenario": {"rows": 1, "columns": 1}, "evaluation": True})
    quick = evaluate_controllers(task, {"": Demand(2)}, episodes=1).points[0]
    volume = np.prod(quick - task.reference_point())
    assert (quick > task.reference_point()).all()
    assert 0 < np.prod(quick * [2, 1] - task.reference_point()) < 0.65 * volume


def test_the_default_discount_is_per_second():
    assert thesis_task().default_gamma == 0.8
    assert SignalControl().default_gamma ** 4 == pytest.approx(0.8)
