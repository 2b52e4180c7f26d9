"""Flows that no vehicle can drive: CityFlow leaves them out, but they still draw random numbers."""

import numpy as np
import pytest

from rllib_pareto.traffic import Engine
from rllib_pareto.traffic.task.checking import check_scenario
from tests.traffic.crossroads import EASTWARD, car, grid_roadnet, stream, thesis_task, write
from tests.traffic.irregular import largest_difference, write_irregular

pytestmark = [pytest.mark.cityflow_exact, pytest.mark.filterwarnings("ignore:.*no vehicle can drive")]
ROUTES = [EASTWARD[:1], EASTWARD[:1] * 2, EASTWARD[::-1]]
SEED, TIMES = 7, range(0, 80, 4)


def write_with(folder, route):
    """A car every 4 s, with a choice of two lanes. The entry without a route starts along with the second."""
    flows = [stream(route, 1) | {"startTime": 4}, *(car(EASTWARD, time) for time in TIMES)]
    return write(folder, flows, grid_roadnet(lanes=2), seed=SEED)


def expected_lanes(skipped):
    """Each car takes three numbers, of which the last picks its lane. `skipped` go by after the first car."""
    numbers = np.random.RandomState(SEED).randint(2**32, size=99, dtype=np.uint32)
    return (np.delete(numbers, range(3, 3 + skipped))[2::3][: len(TIMES)] % 2).tolist()


def first_lanes(city):
    lanes = []
    for step in range(TIMES.stop):
        city.next_step()
        if step in TIMES:
            lane = city.get_vehicle_info(f"flow_{len(lanes) + 1}_0")["drivable"]
            lanes.append(["road_0_1_0_2", "road_0_1_0_3"].index(lane))
    return lanes


@pytest.mark.parametrize("route", ROUTES)
def test_the_entry_draws_two_numbers_once_and_is_then_off_for_good(tmp_path, engine, route):
    for _ in range(2):  # a new engine has forgotten
        with pytest.warns(UserWarning, match=r"flow\.json.*1 of the 21 flows.*flow 0: .*road_"):
            city = Engine(write_with(tmp_path, route), engine=engine)
        assert first_lanes(city) == expected_lanes(2) != expected_lanes(0)
        assert len(city.get_vehicles(include_waiting=True)) == len(TIMES)
        city.reset(seed=True)
        assert first_lanes(city) == expected_lanes(0)
        del city


def test_every_episode_of_a_task_is_cityflows_first_run(tmp_path, engine):
    task = thesis_task(
        {"scenario": write_with(tmp_path, ROUTES[0]), "engine": engine, "decision_interval": 80}
    )
    frames, lanes = task.record(), task.geometry()["lanes"]
    heights = [lanes[task.network.lane_ids.index(f"road_0_1_0_{lane}")]["points"][0][1] for lane in (2, 3)]
    for _ in range(2):
        frames.clear()
        task.reset(SEED)
        task.step([0])
        newest = [frames[time].poses[frames[time].vehicles.argmax()] for time in TIMES]
        assert [heights.index(round(y, 6)) for _, y, _ in newest] == expected_lanes(2)
        assert task.metrics()["spawned"] == len(TIMES)


def test_check_reports_the_entry(tmp_path):
    (warning,) = check_scenario(write_with(tmp_path, ROUTES[2])).warnings
    assert "flow 0: no way leads from road 'road_1_1_0' to road 'road_0_1_0'" in warning


@pytest.mark.parametrize("seed", [0, 1, 5])
def test_engines_agree_on_irregular_networks_with_such_entries(cityflow, tmp_path, seed):
    config = write_irregular(tmp_path, seed, keep_unroutable=True)
    with pytest.warns(UserWarning, match="no vehicle can drive"):
        assert largest_difference(config) < 1e-6
    metrics = []
    for engine in ("builtin", "cityflow", "cityflow"):
        task = thesis_task({"scenario": config, "engine": engine, "episode_seconds": 200})
        task.reset(3)
        for decision in range(task.horizon):
            task.step([decision % 2] * len(task.agents))
        metrics.append(task.metrics())
        task.close()
    assert metrics[1] == metrics[2] == pytest.approx(metrics[0])
