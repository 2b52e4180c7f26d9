import gzip
import json
import pickle
import shutil

import numpy as np
import pytest

from rllib_pareto.traffic.baselines import evaluate_controllers
from rllib_pareto.traffic.controllers import FixedTime
from rllib_pareto.traffic.plan_search import search_plans
from rllib_pareto.traffic.scenario import absolute, pack
from tests.traffic.crossroads import (
    EASTWARD,
    NORTHWARD,
    THESIS,
    car,
    grid_roadnet,
    stream,
    thesis_task,
    write,
)

STREAMS = ["training", "validation", "evaluation"]


def flow_file(folder, name, flows):
    (folder / name).write_text(json.dumps(flows))
    return str(folder / name)


@pytest.fixture
def config(tmp_path):
    """A flow is known by its number of cars: 1 and 2 train, 3 picks, and 4, 5 and 6 score."""
    files = [flow_file(tmp_path, f"{count}.json", [car(EASTWARD)] * count) for count in range(1, 7)]
    flows = {"flows": files[:2], "validation_flows": files[2], "evaluation_flows": files[3:]}
    return THESIS | {"scenario": str(write(tmp_path, [])), "episode_seconds": 60, **flows}


def cars(task, seed=None):
    task.reset(seed)
    task.step([0])
    return task.metrics()["spawned"]


def cars_by_stream(task):
    counts = []
    for name in STREAMS:
        task.use_stream(name)
        counts.append([cars(task, seed) for seed in range(task.flow_count)])
    return counts


def test_each_stream_runs_its_own_flows(config, engine):
    task = thesis_task(config | {"engine": engine})
    assert cars(task) == 1
    assert cars_by_stream(task) == cars_by_stream(task) == [[1, 2], [3], [4, 5, 6]]
    assert cars(thesis_task(config | {"evaluation": True})) == 4
    with pytest.raises(ValueError, match="Did you mean 'validation'"):
        task.use_stream("validate")


def test_a_stream_left_out_is_the_training_one(config):
    assert cars_by_stream(thesis_task(config | {"validation_flows": None}))[1:] == [[1, 2], [4, 5, 6]]
    assert cars_by_stream(thesis_task(config | {"evaluation_flows": None}))[1:] == [[3], [1, 2]]


def test_a_visit_to_another_stream_does_not_disturb_the_turn_of_the_flows(config):
    task = thesis_task(config)
    assert cars(task) == 1
    task.use_stream("evaluation")
    cars(task, 1)
    task.use_stream("training")
    assert cars(task) == 2


def test_randomness_is_that_of_the_stream(tmp_path):
    scenario = write(tmp_path, [], grid_roadnet(lanes=2))
    task = thesis_task({"scenario": scenario, "validation_flows": flow_file(tmp_path, "a", [car(EASTWARD)])})
    assert not task.is_random
    task.use_stream("validation")
    assert task.is_random


def test_equal_flows_share_a_simulation(config, tmp_path):
    task = thesis_task(config | {"validation_flows": shutil.copy(tmp_path / "1.json", tmp_path / "copy")})
    training = task.simulation
    task.use_stream("validation")
    task.reset()
    assert task.simulation is training


@pytest.mark.parametrize("key", ["flows", "validation_flows", "evaluation_flows"])
@pytest.mark.parametrize(
    ("flow", "message"), [(car(["road_x", "road_y"]), "unknown road"), (stream(EASTWARD, 1e-9), "limit")]
)
def test_a_bad_file_of_any_stream_is_refused_at_once(config, tmp_path, key, flow, message):
    with pytest.raises(ValueError, match=rf"bad\.json.*{message}"):
        thesis_task(config | {key: [None, flow_file(tmp_path, "bad.json", [flow])]})


def test_validation_flows_are_resolved_packed_and_pickled(config, tmp_path):
    assert absolute({"validation_flows": ["3.json"]}, tmp_path) == {
        "validation_flows": [f"{tmp_path}/3.json"]
    }
    task = thesis_task(config)
    task.use_stream("validation")
    cars(task)
    task.use_stream("evaluation")
    packed, pickled = pack(config), pickle.dumps(task)
    shutil.rmtree(tmp_path)
    copy = pickle.loads(pickled)
    np.testing.assert_equal(copy.step([1]), task.step([1]))
    assert (copy.metrics()["spawned"], cars(copy)) == (3, 4)
    assert cars_by_stream(thesis_task(packed)) == cars_by_stream(copy) == [[1, 2], [3], [4, 5, 6]]


def test_digests_follow_the_traffic_and_not_its_name_or_spelling(tmp_path):
    flows = [car(EASTWARD, 0), car(EASTWARD, 30)]
    (tmp_path / "same.json.gz").write_bytes(gzip.compress(json.dumps(flows, indent=2).encode()))
    same = ["same.json.gz", flow_file(tmp_path, "periodic", [stream(EASTWARD, 30)])]
    truck = flows[1] | {"vehicle": flows[1]["vehicle"] | {"length": 12}}
    others = [
        flow_file(tmp_path, f"other{i}", [flows[0], second])
        for i, second in enumerate([car(EASTWARD, 31), car(NORTHWARD, 30), truck])
    ]
    config = {"scenario": write(tmp_path, flows), "episode_seconds": 60}
    task = thesis_task(config | {"validation_flows": same, "evaluation_flows": others})
    own, validation, evaluation = map(task.stream_data, STREAMS)
    assert validation == own * 2
    assert len({*own, *evaluation}) == 4


def test_the_replay_follows_the_stream(config, tmp_path):
    task = thesis_task(config | {"replay": tmp_path / "out"})
    for name, count in zip(STREAMS, (1, 3, 4), strict=True):
        task.use_stream(name)
        cars(task, 0)
        lines = (tmp_path / "out" / "replay.txt").read_text().splitlines()
        assert (len(lines), lines[-1].count("flow_")) == (20, count)


def test_the_reference_point_depends_on_the_evaluation_stream_alone(config, tmp_path):
    def always_minus_two(readings):
        return [-2]

    config |= {"objectives": ["waiting", always_minus_two], "replay": tmp_path / "out"}
    task = thesis_task(config)
    task.reset()
    observations, _, _ = task.step([1])
    point = task.reference_point()
    assert point[1] == pytest.approx(3 * -2 * 3)
    assert point == thesis_task(config | {"flows": None, "evaluation": True}).reference_point()
    assert point[0] < thesis_task(config | {"evaluation_flows": None}).reference_point()[0] < 0
    np.testing.assert_array_equal(task.observe(), observations)
    assert (tmp_path / "out" / "replay.txt").read_text().count("\n") == 20
    assert (task.stream, task.flow_count, cars(task)) == ("training", 2, 2)


def test_the_longest_wait_of_a_rule_is_that_of_its_worst_flow(tmp_path):
    flows = [flow_file(tmp_path, route[0], [car(route)]) for route in (EASTWARD, NORTHWARD)]
    config, rule = (
        THESIS | {"scenario": write(tmp_path, []), "episode_seconds": 100},
        {"east": FixedTime(100)},
    )
    free, held, both = (
        evaluate_controllers(config | {"flows": each}, rule) for each in (flows[0], flows[1], flows)
    )
    assert free.metrics["longest_wait"] == 0 < held.metrics["longest_wait"] == both.metrics["longest_wait"]
    assert both.metrics["finished"] == 0.5
    assert both.scored_on == "2 episodes of the evaluation traffic"


def test_plans_are_picked_on_validation_and_all_of_them_are_scored(tmp_path):
    busy = flow_file(tmp_path, "busy", [stream(EASTWARD, 4), stream(NORTHWARD, 4)])
    config = {"scenario": write(tmp_path, []), "objectives": ["waiting_ns", "waiting_ew"], "phases": 2}
    config |= THESIS | {"episode_seconds": 200}
    same = search_plans(config | {"flows": busy}, 8, 2)
    assert (same.validation, same.scored_on.endswith("also picked the plans")) == (None, True)
    front = search_plans(config | {"validation_flows": busy}, 8, 2)  # on empty roads, all plans tie
    assert len(front) > 1
    assert front.labels == same.labels
    assert not front.points.any()
    assert front.scored_on == "1 episode of the evaluation traffic"
    np.testing.assert_array_equal(front.validation.points, same.points)
