import pickle

import numpy as np
import pytest

from rllib_pareto.traffic.observation import SECONDS_PER_UNIT, VEHICLES_PER_UNIT, split
from tests.traffic.crossroads import (
    CENTRE,
    EASTWARD,
    NORTHWARD,
    car,
    grid_roadnet,
    node,
    stream,
    thesis_task,
    without_road,
    write,
)
from tests.traffic.irregular import write_irregular

ALL_OBJECTIVES = ["pressure", "waiting", "stops", "max_wait", "fuel", "switches", "waiting_ns", "waiting_ew"]
EAST_STRAIGHT, NORTH_STRAIGHT = 1, 3  # among the controlled movements


@pytest.fixture
def make(tmp_path, engine):
    def make(flows, roadnet=None, **env_config):
        return thesis_task({"scenario": write(tmp_path, flows, roadnet), "engine": engine, **env_config})

    return make


def play(task, actions):
    """The last observation, and the last rewards of the first agent by name."""
    for action in actions:
        observations, rewards, _ = task.step(np.full(len(task.agents), action))
    return observations, dict(zip(task.objectives, rewards[0], strict=True))


def phases_shown(task, actions):
    shown = []
    task.watchers.append(lambda simulation: shown.append(int(simulation.phases[0])))
    play(task, actions)
    return shown


def features(task, observations, movement):
    return dict(zip(task.layout.features, split(observations).movements[0, movement].tolist(), strict=True))


def random_episode(task, seed=0):
    random, steps = np.random.default_rng(0), [task.reset(seed)]
    for _ in range(task.horizon):
        steps += task.step(random.integers(task.action_space.n, size=len(task.agents)))[:2]
    return np.concatenate([step.ravel() for step in steps])


def test_clearance_comes_at_a_change_only(make):
    assert phases_shown(make([]), [0, 0, 1]) == [1] * 40 + [0] * 3 + [2] * 17


def test_all_red_is_added_when_phase_0_is_an_ordinary_green(make):
    roadnet = grid_roadnet()
    del node(roadnet)["trafficLight"]["lightphases"][0]
    task = make([], roadnet)
    frames = task.record()
    assert phases_shown(task, [0, 0, 1]) == [0] * 40 + [8] * 3 + [1] * 17
    approaches = task.readings.incoming[0]
    assert [frame.green[approaches].sum() for frame in frames[39:44]] == [6, 0, 0, 0, 6]


def with_phases(*phases):
    """The crossroads with these (seconds, road links). Links 1 and 7 run east-west, 4 and 10 north-south."""
    roadnet = grid_roadnet()
    listed = [{"time": time, "availableRoadLinks": links} for time, links in phases]
    node(roadnet)["trafficLight"]["lightphases"] = listed
    return roadnet


@pytest.mark.parametrize(
    ("phases", "shown"),
    [
        # Each yellow keeps a part of its green.
        ([(30, [0, 1, 7]), (3, [0]), (30, [3, 4, 10]), (3, [3])], [0, 0, 1, 2, 3, 0]),
        # The list starts with the last green's yellow.
        ([(5, [3]), (30, [0, 1, 7]), (5, [0]), (30, [3, 4, 10])], [1, 1, 2, 3, 0, 1]),
        # An all red follows one yellow, and serves for the green that has none.
        ([(30, [0, 1, 7]), (3, [0]), (2, []), (30, [3, 4, 10])], [0, 0, 1, 3, 2, 0]),
        # Another green's yellow does not.
        ([(30, [0, 1, 7]), (3, [0]), (30, [3, 4, 10])], [0, 0, 1, 2, 3, 0]),
        # A longer phase is a green, although it serves what the yellow does.
        ([(30, [0, 1, 7]), (3, [0]), (6, [0]), (3, []), (30, [4, 10]), (3, [])], [0, 0, 1, 2, 3, 4, 5, 0]),
        ([(30, [0, 1, 7]), (3, [0]), (6, [0])], [0, 0, 1, 2, 1, 0]),
        # A short phase that starts a movement is a green too.
        ([(30, [1, 7]), (3, [1]), (4, [4]), (3, [])], [0, 0, 1, 2, 3, 0]),
    ],
)
def test_each_green_of_a_converted_light_has_its_own_clearance(make, phases, shown):
    task = make([], with_phases(*phases), decision_interval=2, clearance=1)
    assert phases_shown(task, [*range(task.action_count), 0]) == shown


def test_the_greens_of_the_data_sets(reference):
    eight = [1, 2, 3, 4, 5, 6, 7, 8]
    expected = dict.fromkeys(["hangzhou_1x1", "hangzhou_4x4", "jinan_3x4", "manhattan_16x3"], (eight,))
    expected |= dict.fromkeys(["los_angeles_1x4", "atlanta_1x5"], (eight[:2], eight[:4]))
    for name, greens in expected.items():
        junctions = thesis_task({"scenario": name, "episode_seconds": 20}).junctions
        assert {tuple(junction.greens) for junction in junctions} == set(map(tuple, greens))
        assert {phase for junction in junctions for row in junction.clearances for phase in row} == {0}


def test_greens_and_clearance_can_be_chosen(make):
    task = make([], phases={CENTRE: [4, 2]}, clearance_phase="all_red", decision_interval=4, clearance=1)
    assert phases_shown(task, [0, 1]) == [4, 4, 4, 4, 9, 2, 2, 2]
    assert make([], phases=np.int64(4)).action_space.n == 4


def test_a_clearance_longer_than_the_interval_is_not_cut_short(make):
    assert phases_shown(make([], decision_interval=1), [1, 2, 3, 4, 2]) == [0, 0, 0, 2, 0]


@pytest.mark.cityflow_exact
def test_three_vehicles_by_hand(make):
    task = make([car(EASTWARD), car(EASTWARD, 78), car(EASTWARD, 78)], episode_seconds=80)
    play(task, [0] * 4)
    metrics = task.metrics()
    assert [metrics[name] for name in ("finished", "running", "waiting_to_enter")] == [1, 1, 1]
    assert metrics["travel_time"] == (62 + 2 + 2) / 3  # all three
    assert metrics["approach_time"] == (31 + 2) / 2  # the two that entered, until the stop line
    assert metrics["speed_score"] == pytest.approx((12 * 1.0 + 0.4) / 13)  # samples at 5 to 60 s, and at 80
    assert metrics["lane_exits"] == 2
    assert metrics["longest_wait"] == metrics["p95_wait"] == 2
    assert metrics["mean_queue"] == 2 / 80
    assert metrics["stops_per_trip"] == 1 / 3


@pytest.mark.cityflow_exact
def test_objectives_by_hand(make):
    task = make([car(EASTWARD), car(NORTHWARD)], objectives=ALL_OBJECTIVES)
    _, rewards = play(task, [0, 0])
    # From 21 to 40 s the eastward car has 11 s on its approach and 6 s on its exit. The other one halts.
    assert rewards["pressure"] == pytest.approx(-(20 + 11 - 6) / 20)
    assert rewards["stops"] == -1 / 20
    stood = round(-rewards["waiting"] * 20)
    assert 0 < stood < 10
    observations, rewards = play(task, [0])
    assert rewards == pytest.approx(
        {
            "pressure": 0,
            "waiting": -1,
            "stops": 0,
            "max_wait": -(stood + 10.5),
            "fuel": -0.1569,
            "switches": 0,
        }
        | {"waiting_ns": -1, "waiting_ew": 0}
    )
    north = features(task, observations, NORTH_STRAIGHT)
    assert (north["longest_wait"] * SECONDS_PER_UNIT, north["in_ns"], north["in_ew"]) == (stood + 20, 1, 0)
    assert play(task, [1])[1]["switches"] == -1 / 20
    assert task.metrics()["longest_wait"] == stood + 20 + 3


def test_fuel_while_cruising(make):
    task = make([car(EASTWARD)], objectives=["fuel"], decision_interval=10)
    assert play(task, [0, 0])[1]["fuel"] == pytest.approx(-(0.1569 + 0.245 - 0.07415 + 0.05975))


@pytest.mark.cityflow_exact
def test_lanes_observation_by_hand(make):
    task = make(
        [car(EASTWARD, time) for time in (0, 15, 22, 31, 39, 39)], decision_interval=10, observation="lanes"
    )
    # At 40 s the cars have covered 375 (on the exit), 225, 155, 65 and 1 m, and the last cannot enter.
    east = features(task, play(task, [0] * 4)[0], EAST_STRAIGHT)
    assert east.pop("green") == 1
    assert {name: value * VEHICLES_PER_UNIT for name, value in east.items()} == pytest.approx(
        {"vehicles": 5, "queued": 1, "exit_vehicles": 1 / 3, "exit_queued": 0}
        | {"within_half_interval": 0, "within_one_interval": 1, "within_two_intervals": 2}
    )


def test_oversaturation_loses_no_vehicle_and_hides_no_queue(make):
    task = make([stream(EASTWARD, 1), stream(NORTHWARD, 1)], observation="queues", episode_seconds=600)
    observations, rewards = play(task, [0] * 30)
    metrics = task.metrics()
    assert (
        metrics["spawned"] == 1200 == metrics["finished"] + metrics["running"] + metrics["waiting_to_enter"]
    )
    assert observations.shape == (1, 8)
    assert observations[0, NORTH_STRAIGHT] == 600
    assert rewards["waiting"] < -590


def test_three_and_four_arms_share_one_space(make):
    task = make([], without_road(grid_roadnet(1, 2), "road_1_1_1", "road_1_2_3"), observation="lanes")
    movements, serves, mask = split(task.reset())
    assert (movements.shape, serves.shape) == ((2, 8, 8), (2, 8, 8))
    assert mask.sum(axis=1).tolist() == [5, 8]
    assert serves.any(axis=1).sum(axis=1).tolist() == [4, 8]
    task.step([1, 1])
    observations, _, _ = task.step([7, 7])
    assert task.readings.green.tolist() == [1, 7]
    assert not split(observations).movements[0, 4:].any()


@pytest.mark.parametrize("phases", [slice(1, 2), slice(0, 2)])
def test_a_light_with_one_green_is_no_agent_and_shows_it(make, phases):
    roadnet = grid_roadnet(1, 2)
    light = node(roadnet)["trafficLight"]
    light["lightphases"] = light["lightphases"][phases]
    task = make([car([*EASTWARD, "road_2_1_0"])], roadnet)
    play(task, [0] * 5)
    assert task.agents == ["intersection_2_1"]
    assert task.metrics()["finished"] == 1


@pytest.mark.parametrize("seed", [0, 1, 5])
def test_engines_give_the_same_episode(tmp_path, cityflow, seed):
    config = {
        "scenario": write_irregular(tmp_path, seed),
        "objectives": ALL_OBJECTIVES,
        "episode_seconds": 300,
    }
    ours, real = (thesis_task(config | {"engine": name}) for name in ("builtin", "cityflow"))
    np.testing.assert_allclose(random_episode(ours, 9), random_episode(real, 9), atol=1e-6)
    assert ours.metrics() == pytest.approx(real.metrics())


def test_an_episode_depends_on_seed_and_actions_alone(engine):
    task = thesis_task({"scenario": {"rows": 1, "lanes": 2}, "engine": engine, "episode_seconds": 200})
    first = random_episode(task, 2**31 - 1)
    assert task.is_random
    assert not np.array_equal(random_episode(task, 3), first)
    np.testing.assert_array_equal(random_episode(task, 2**31 - 1), first)


def test_recording_does_not_change_the_episode(tmp_path):
    plain, recorded = (
        thesis_task({"episode_seconds": 90} | more) for more in ({}, {"replay": tmp_path / "out"})
    )
    frames = recorded.record()
    assert not plain.is_random
    np.testing.assert_array_equal(random_episode(plain), random_episode(recorded, 1))
    assert [frame.time for frame in frames] == list(range(1, 91))
    assert len(frames[-1].poses) == recorded.metrics()["running"]
    assert len(frames[-1].green) == len(recorded.geometry()["lanes"])
    assert (tmp_path / "out" / "replay.txt").read_text().count("\n") == 90


def test_a_pickled_task_carries_on_exactly():
    task = thesis_task({"objectives": ALL_OBJECTIVES})
    play(task, [0, 1, 2])
    copy = pickle.loads(pickle.dumps(task))
    np.testing.assert_equal(play(copy, [3, 0]), play(task, [3, 0]))
    assert copy.metrics() == task.metrics()


def test_the_last_interval_is_cut_to_the_episode(make):
    task = make([], episode_seconds=50)
    assert [task.step([0])[2] for _ in range(task.horizon)] == [False, False, True]
    assert task.readings.time == 50
    with pytest.raises(RuntimeError, match="reset"):
        task.step([0])


def test_flows_take_turns_and_evaluation_has_its_own():
    rates = [{"vehicles_per_hour": rate} for rate in (0, 400, 4000)]
    config = {"flows": rates[:2], "evaluation_flows": rates[2:], "episode_seconds": 100}

    def spawned(task, seed=None):
        task.reset(seed)
        play(task, [0] * 5)
        return task.metrics()["spawned"]

    task = thesis_task(config)
    counts = [spawned(task), spawned(task), spawned(task), spawned(task, 7), spawned(task)]
    assert counts == [0, counts[1], 0, counts[1], 0]
    assert 0 < 5 * counts[1] < spawned(thesis_task(config | {"evaluation": True}))


def test_own_objectives_observations_metrics_and_groups(make):
    def squared_queues(readings):
        return [-(readings.mean_queue[lanes] ** 2).sum() for lanes in readings.incoming]

    def fullest_lane(readings):
        return readings.vehicles.max()

    task = make(
        [car(NORTHWARD), car(NORTHWARD)],
        objectives=[squared_queues, "waiting_bus"],
        road_groups={"bus": NORTHWARD[:1]},
        observation=lambda readings: [[readings.time, readings.queued.sum()]],
        metrics=[fullest_lane],
    )
    observations, rewards = play(task, [0] * 4)
    assert rewards == {"squared_queues": -4, "waiting_bus": -2}
    assert observations.tolist() == [[80, 2]]
    assert observations[0] in task.observation_space
    assert task.metrics()["fullest_lane"] == 2


@pytest.mark.parametrize("value", [np.nan, [1, 2]])
def test_a_bad_own_objective_is_named(make, value):
    def broken(readings):
        return value

    with pytest.raises(ValueError, match=r"'broken'.*20 s"):
        make([], objectives=[broken]).step([0])


@pytest.mark.parametrize(
    ("actions", "message"), [([99], f"{CENTRE}.*99"), ([-1], "-1"), ([0, 0], "1 agents"), ([0.5], "integer")]
)
def test_bad_actions(make, actions, message):
    with pytest.raises(ValueError, match=message):
        make([]).step(actions)


@pytest.mark.parametrize(
    ("env_config", "message"),
    [
        ({"decision_intervall": 5}, "'decision_interval'"),
        ({"objectives": ["wating"]}, "'waiting'"),
        ({"objectives": ["fuel", "fuel"]}, "Two objectives"),
        ({"objectives": []}, "objectives"),
        ({"observation": "lane"}, "'lanes'"),
        ({"engine": "vissim"}, "builtin"),
        ({"decision_interval": 2.5}, "whole number"),
        ({"clearance": -1}, "clearance"),
        ({"episode_seconds": 1e7}, "limit"),
        ({"phases": [1, 99]}, "no phase 99"),
        ({"phases": 1}, "nothing to control"),
        ({"clearance_phase": {"intersection_9_9": 0}}, "intersection_9_9"),
        ({"road_groups": {"bus": ["road_x"]}}, "road_x"),
        ({"scenario": {"colums": 3}}, "'columns'"),
        ({"scenario": "hangzou_1x1"}, "'hangzhou_1x1'"),
    ],
)
def test_bad_settings(env_config, message):
    with pytest.raises(ValueError, match=message):
        thesis_task(env_config)
