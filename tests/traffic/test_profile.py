"""The `profile` observation, on the crossroads whose numbers can be worked out by hand."""

import numpy as np
import pytest

from rllib_pareto.traffic import SignalControl
from rllib_pareto.traffic.observation import split
from rllib_pareto.traffic.task.observations import without_profile
from rllib_pareto.traffic.task.profile import MARKS
from rllib_pareto.traffic.task.zones import build_zones
from tests.traffic.crossroads import EASTWARD, NORTHWARD, car, grid_roadnet, node, stream, thesis_task, write
from tests.traffic.irregular import write_irregular

EAST_STRAIGHT, NORTH_STRAIGHT = 1, 3


def shown(task, movement, agent=0):
    row = split(task.observe()).movements[agent, movement]
    return {name: value for name, value in zip(task.layout.features, row.tolist(), strict=True) if value}


def at_marks(features, kind="vehicles"):
    return {name: value for name, value in features.items() if name.startswith(f"{kind}_at")}


@pytest.mark.parametrize("metres", [None, 111, 109])
@pytest.mark.cityflow_exact
def test_a_moving_car_is_shared_between_the_marks_beside_it(tmp_path, engine, metres):
    task = thesis_task(
        {"scenario": write(tmp_path, [car(EASTWARD)]), "engine": engine, "detector_range": metres}
    )
    task.step([0])
    # It has covered 175 m of 285, and is 11 s from the line. A vehicle counts a half.
    features, seen = shown(task, EAST_STRAIGHT), metres != 109
    assert at_marks(features) == ({"vehicles_at_8s": 0.125, "vehicles_at_12s": 0.375} if seen else {})
    assert sum(at_marks(features, "speeds").values()) == 0.5 * seen
    assert features["green_age"] == pytest.approx(20 / 30)


@pytest.mark.cityflow_exact
def test_a_queue_at_red_and_its_deadline(tmp_path, engine):
    config = {"scenario": write(tmp_path, [stream(NORTHWARD, 1)]), "engine": engine, "max_red": 200}
    task = thesis_task(config)
    for _ in range(10):
        task.step([0])
    features, lane = shown(task, NORTH_STRAIGHT), task.network.lane_ids.index("road_1_0_1_1")
    waiting, red = task.control.detectors[lane], task.control.counts[0, NORTH_STRAIGHT, -1]
    assert sum(at_marks(features).values()) == pytest.approx(waiting["vehicles"] / 2)
    assert features["occupancy"] > 0.95 and 160 < red < 175
    assert features["waiting_to_enter"] == pytest.approx(np.log1p(waiting["buffered"]) / 2)
    assert (features["red_age"], features["red_deadline"]) == pytest.approx((red / 120, (red - 160) / 40))


def test_a_zone_reaches_back_through_a_junction_without_an_agent(tmp_path):
    roadnet = grid_roadnet(1, 2, spacing=100)
    lights = node(roadnet)["trafficLight"]
    lights["lightphases"] = [{"time": 30, "availableRoadLinks": list(range(12))}]
    task = thesis_task(
        {"scenario": write(tmp_path, [car([*EASTWARD, "road_2_1_0"])], roadnet), "decision_interval": 5}
    )
    task.step([0])
    # The car has 60 m of its lane, 30 of a link and 70 of the next lane to go, and could take any of three.
    for movement in (0, EAST_STRAIGHT):
        marked = at_marks(shown(task, movement))
        assert sum(marked.values()) == pytest.approx(0.5 / 3)
        seconds = sum(mark * marked.get(f"vehicles_at_{mark:g}s", 0) for mark in MARKS) * 6
        assert seconds == pytest.approx(16, abs=0.1)


def test_a_neighbour_s_queue_shows_by_its_light_and_a_full_exit_shows(tmp_path):
    flows = [stream([*EASTWARD, "road_2_1_0"], 2)]
    task = thesis_task({"scenario": write(tmp_path, flows, grid_roadnet(1, 2, spacing=100))})
    task.step([1, 1])
    assert {"neighbours_green", "neighbours_red"} & shown(task, EAST_STRAIGHT, 1).keys() == {"neighbours_red"}
    for _ in range(6):
        task.step([0, 1])
    assert {"neighbours_green", "neighbours_red"} & shown(task, EAST_STRAIGHT, 1).keys() == {
        "neighbours_green"
    }
    upstream = shown(task, EAST_STRAIGHT)
    assert upstream["exit_queue_share"] == pytest.approx(1 / 3, abs=0.02) and upstream["exit_blocked"] > 0.3


@pytest.mark.parametrize("seed", range(6))
def test_on_irregular_networks_it_extends_lanes_and_counts_no_vehicle_twice(tmp_path, seed):
    config = {"scenario": write_irregular(tmp_path, seed), "protocol": "coordlight", "episode_seconds": 100}
    profile, lanes = (SignalControl(config | {"observation": name}) for name in ("profile", "lanes"))
    for _ in range(profile.horizon):
        rows = [task.step(np.zeros(len(task.agents), int))[0] for task in (profile, lanes)]
        np.testing.assert_array_equal(without_profile(rows[0]), rows[1])
        assert profile.observation_space.contains(rows[0][0])
    shares = build_zones(profile.network, profile.control).lanes.rows
    assert 0 < np.bincount(shares["track"], shares["share"]).max() < 1 + 1e-9
