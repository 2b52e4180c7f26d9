import json
import random
import re

import numpy as np
import pytest

from rllib_pareto.traffic import SignalControl
from rllib_pareto.traffic.baselines import run_episode
from rllib_pareto.traffic.controllers import CONTROLLERS
from rllib_pareto.traffic.observation import SECONDS_PER_UNIT, split
from tests.traffic.audit import Audit
from tests.traffic.crossroads import EASTWARD, NORTHWARD, car, grid_roadnet, node, stream, thesis_task, write
from tests.traffic.irregular import write_irregular

EAST_LEFT = ["road_0_1_0", "road_1_1_1"]
BUSY = {"rows": 1, "columns": 2, "vehicles_per_hour": 1500, "left_share": 0.3, "spacing": 100}


def keep(task, generator):
    return task.readings.green


def flicker(task, generator):
    return (task.readings.green + 1) % task.action_count


def anything(task, generator):
    return generator.integers(task.action_count, size=len(task.agents))


def starve(task, generator):
    """Within the mask, the green that serves the least waiting, and another one on a tie."""
    _, serves, mask = parts = split(task.observe())
    waited = (serves * parts.movements[:, None, :, task.layout.features.index("queued")]).sum(axis=2)
    return np.where(mask, waited + generator.random(mask.shape) / 100, np.inf).argmin(axis=1)


def play(task, choose, keeps_own_time, seed=0):
    if keeps_own_time:
        run_episode(task, lambda task, generator: (choose(task, generator), generator.integers(1, 4)), seed)
        return
    generator = np.random.default_rng(seed)
    task.reset(seed)
    for _ in range(task.horizon):
        task.step(choose(task, generator))


def irregular(folder, seed):
    """With a green added for the movements that the random phases miss."""
    config = write_irregular(folder, seed)
    roadnet = json.loads((folder / "roadnet.json").read_text())
    for each in roadnet["intersections"]:
        if not each["virtual"]:
            phases = each["trafficLight"]["lightphases"]
            served = {link for phase in phases for link in phase["availableRoadLinks"]}
            if missed := [link for link in range(len(each["roadLinks"])) if link not in served]:
                phases.append({"time": 20, "availableRoadLinks": missed})
    (folder / "roadnet.json").write_text(json.dumps(roadnet))
    return config


def random_task(folder, seed, engine):
    """Random rules. `max_red` is the least that is accepted, or a little more."""
    rng = random.Random(seed)
    min_green = rng.choice([None, 2, 5, 7.3])
    config = {
        "scenario": irregular(folder, seed // 3) if seed % 3 else BUSY,
        "engine": engine,
        "episode_seconds": 300,
        "protocol": rng.choice(["field", "field", "thesis"]),
        "decision_interval": rng.choice([1, 3, 5, 20]),
        "clearance": rng.choice([0, 1, 3, 5]),
        "min_green": min_green,
        "max_green": rng.choice([None, (min_green or 0) + 1, 25]),
        "phase_order": rng.choice(["free", "free", "ring"]),
    }
    with pytest.raises(ValueError, match=r"max_red to at least|nothing to control"):
        SignalControl(config | {"max_red": 0.1})
    max_red = 0.1
    while True:
        try:
            SignalControl(config | {"max_red": max_red}).close()
            return SignalControl(config | {"max_red": max_red + rng.choice([0, 0, 7, 30])})
        except ValueError as error:
            if "nothing to control" in str(error):
                return None
            max_red = float(re.search(r"at least ([\d.]+)", str(error))[1])


def audit_random_task(folder, seed, engine):
    """Returns the longest red as a share of the limit."""
    if (task := random_task(folder, seed, engine)) is None:
        return 0
    audit, reds = Audit(task), []
    choices = [keep, flicker, anything, starve]
    for turn, choose in enumerate(choices if engine == "builtin" else choices[seed % 2 :: 2]):
        audit.steps.clear()
        play(task, choose, keeps_own_time=(seed + turn) % 4 < 2, seed=seed)
        longest_red, shortest_green = audit.check()
        metrics = task.metrics()
        assert (metrics["longest_red"], metrics["shortest_green"]) == (longest_red, min(shortest_green, 300))
        reds.append(longest_red)
    return max(reds) / task.settings.max_red


def test_no_controller_breaks_a_rule(tmp_path, engine):
    seeds = {"builtin": range(24), "cityflow": range(24, 33), "sumo": range(24, 29)}[engine]
    shares = [audit_random_task(tmp_path, seed, engine) for seed in seeds]
    assert np.mean(np.array(shares) > 0.8) > 0.5  # the limit was really in reach


@pytest.mark.parametrize("name", CONTROLLERS)
def test_the_classical_controllers_are_bound_too(name):
    rules = {"min_green": 12, "max_green": 20, "max_red": 110, "phase_order": "ring"}
    task = SignalControl({"scenario": BUSY, "episode_seconds": 300, **rules})
    audit = Audit(task)
    run_episode(task, CONTROLLERS[name]())
    assert audit.check()[1] <= 20


@pytest.mark.parametrize("max_red", [60, 90, 120])
def test_max_red_is_a_maximum_with_long_decisions(max_red):
    task = thesis_task({"scenario": BUSY, "max_red": max_red, "episode_seconds": 600})
    audit = Audit(task)
    play(task, keep, False)
    assert max_red - 20 <= audit.check()[0] <= max_red


def test_an_allowed_action_stands_until_the_next_decision():
    task, generator = SignalControl({"scenario": BUSY, "episode_seconds": 900}), np.random.default_rng(0)
    task.reset(0)
    for _ in range(task.horizon):
        actions = starve(task, generator)
        task.step(actions)
        np.testing.assert_array_equal(task.readings.green, actions)
    assert 110 < task.metrics()["longest_red"] <= 120


def exact(folder, flows, roadnet=None, **env_config):
    return SignalControl({"scenario": write(folder, flows, roadnet), "flows": [None], **env_config})


def test_the_mask_and_the_timers_show_what_the_rules_will_force(tmp_path):
    task = exact(tmp_path, [car(NORTHWARD)], max_red=60)
    audit, masks = Audit(task), []
    for _ in range(18):
        movements, _, mask = split(task.step([0])[0])
        masks.append(np.flatnonzero(mask).tolist())
    halted = 90 - audit.of(task.junctions[0])[2].max()
    assert 33 <= halted < 38  # so the green is due between 93 and 98 s, and the last decision for it is at 90
    assert masks[-1] == [1, 6]
    assert masks[-3] == list(range(8))
    timers = movements[0, :, [task.layout.features.index(name) for name in ("green_time", "red_time")]]
    np.testing.assert_array_equal(
        timers * SECONDS_PER_UNIT, [[0, 90, 0, 0, 0, 90, 0, 0], [0, 0, 0, 90 - halted, 0, 0, 0, 0]]
    )
    assert not {"green_time", "red_time"} & set(thesis_task({"max_red": 60}).layout.features)


def test_a_mask_follows_a_plain_observation_whenever_a_rule_can_bind():
    for rule in ({"min_green": 18}, {"max_green": 60}, {"max_red": 60}, {"phase_order": "ring"}):
        assert thesis_task({"observation": "queues", **rule}).observation_space.shape == (16,)
    assert thesis_task({"observation": "queues", "min_green": 17}).observation_space.shape == (8,)


def test_a_ring_skips_the_greens_that_nobody_waits_for(tmp_path):
    task = exact(tmp_path, [car(EAST_LEFT)], phase_order="ring")
    for _ in range(6):  # the car is still on its way
        task.step([1])
        assert task.readings.green == [0]
    for _ in range(3):
        task.step([1])
    assert task.readings.green == [2]


@pytest.mark.parametrize(
    ("protocol", "is_green"), [("field", True), ("thesis", False), ("coordlight", False)]
)
@pytest.mark.cityflow_exact
def test_a_movement_of_both_greens_stays_green_but_for_the_papers(tmp_path, engine, protocol, is_green):
    task = exact(tmp_path, [stream(EASTWARD, 3)], protocol=protocol, engine=engine, decision_interval=50)
    frames = task.record()
    task.step([0])
    task.step([4])  # from the west, straight on and left
    lane = task.network.lane_ids.index("road_0_1_0_1")
    assert all(frame.green[lane] for frame in frames) == is_green
    before_the_line = [frame.speeds[frame.poses[:, 0] < -15].min() for frame in frames[50:56]]
    assert (min(before_the_line) == 2) or not is_green  # only the newcomers are slow: the engine saw it too
    assert (task.metrics()["stops_per_trip"] == 0) or not is_green


def test_what_a_yellow_keeps_for_the_next_green_is_cleared_before_another(tmp_path):
    roadnet = grid_roadnet()
    phases = [(30, [0, 1]), (3, [0]), (30, [0, 6]), (3, []), (30, [4, 10]), (3, [])]
    listed = [{"time": time, "availableRoadLinks": links} for time, links in phases]
    node(roadnet)["trafficLight"]["lightphases"] = listed
    for action, kept in ((1, True), (2, False)):
        task = exact(tmp_path, [], roadnet)
        frames = task.record()
        task.step([0])
        task.step([action])
        lane = task.network.lane_ids.index("road_0_1_0_0")  # of movement 0
        assert [frame.green[lane] for frame in frames[4:]] == [True] + [kept] * 5


@pytest.mark.parametrize(
    ("env_config", "message"),
    [
        ({"max_red": 34}, r"4 other greens of 5 s.*at least 35"),
        ({"max_red": 26, "phases": 4}, r"3 other greens.*at least 27"),
        ({"max_red": 40, "phase_order": "ring"}, "at least 43"),
        ({"min_green": 40}, "max_red is 120"),
        ({"max_green": 4}, "max_green is 4 s, but a green lasts at least 5 s"),
        ({"min_green": 5.2, "max_green": 5.8}, "at least 6 s"),
        ({"phases": 2}, r"never get green: road_0_1_0 to road_1_1_1, .*`phases`"),
        ({"phases": 2, "protocol": "thesis"}, "never get green"),
        ({"phase_order": "rng"}, "'ring'"),
        ({"protocol": "feild"}, "'field'"),
        ({"protocol": ["field"]}, "protocol"),
        ({"min_green": -1}, "min_green"),
        ({"detector_range": 0}, "detector_range"),
        ({"detector_noise": float("nan")}, "detector_noise"),
    ],
)
def test_impossible_settings_are_refused_at_once(env_config, message):
    with pytest.raises(ValueError, match=message):
        SignalControl(env_config)


def test_a_movement_that_the_file_never_serves(tmp_path):
    roadnet = grid_roadnet()
    del node(roadnet)["trafficLight"]["lightphases"][3:]
    with pytest.raises(ValueError, match=r"road_0_1_0 to road_1_1_1.*max_red"):
        exact(tmp_path, [car(EAST_LEFT)], roadnet)
    for flows, waits in (([car(EAST_LEFT)], True), ([car(EASTWARD)], False)):
        task = exact(tmp_path, flows, roadnet, episode_seconds=200, max_red=None if waits else 120)
        play(task, keep, False)
        assert (task.metrics()["longest_red"] > 160) == waits


def test_a_protocol_gives_defaults_that_can_be_overridden():
    def settings(**env_config):
        task = SignalControl(env_config)
        names = ("decision_interval", "clearance", "min_green", "max_red")
        return [*(getattr(task.settings, name) for name in names), task.action_count, *task.objectives]

    assert settings() == [5, 3, 5, 120, 8, "delay", "stops"]
    assert settings(max_red=None, clearance=4) == [5, 4, 5, None, 8, "delay", "stops"]
    assert settings(protocol="thesis") == [20, 3, None, None, 8, "pressure", "waiting"]
    assert settings(protocol="colight") == [15, 5, None, None, 4, "delay", "stops"]
    assert settings(protocol="coordlight") == [5, 2, None, None, 8, "delay", "stops"]
