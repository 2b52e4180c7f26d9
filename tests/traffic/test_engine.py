import json
import math
import multiprocessing
import pickle
import subprocess
import sys

import pytest

from rllib_pareto.traffic import Engine
from rllib_pareto.traffic.scenario.generator import Grid, write_scenario
from tests.traffic.crossroads import (
    CENTRE,
    EASTWARD,
    NORTHWARD,
    car,
    grid_roadnet,
    node,
    stream,
    thesis_task,
    write,
)
from tests.traffic.irregular import largest_difference, write_irregular

pytestmark = pytest.mark.cityflow_exact


def run(engine, steps):
    for _ in range(steps):
        engine.next_step()
    return engine.get_vehicle_distance(), engine.get_average_travel_time()


def test_a_free_car(tmp_path, engine):
    city = Engine(write(tmp_path, [car(EASTWARD)]), engine=engine)
    city.set_tl_phase(CENTRE, 1)
    assert run(city, 10) == ({"flow_0_0": 75.0}, 10.0)
    assert city.get_vehicle_info("flow_0_0") == {
        "running": "1",
        "speed": "10.000000",
        "distance": "75.000000",
        "drivable": "road_0_1_0_1",
        "road": "road_0_1_0",
        "intersection": CENTRE,
        "route": "road_0_1_0 road_1_1_0 ",
    }
    assert run(city, 60) == ({}, 62.0)
    with pytest.raises(RuntimeError, match="flow_0_0"):
        city.get_vehicle_info("flow_0_0")


def test_cars_queue_at_red(tmp_path, engine):
    city = Engine(write(tmp_path, [car(EASTWARD), car(EASTWARD)]), engine=engine)
    city.next_step()
    assert city.get_vehicle_info("flow_1_0") == {"running": "0"}
    distances, _ = run(city, 80)
    assert 280 < distances["flow_0_0"] <= 285
    gap = distances["flow_0_0"] - 5 - distances["flow_1_0"]
    assert 2.5 <= gap <= 2.5 + 4.5 / 2  # a standing car moves up only with half a step's braking to spare
    assert city.get_lane_vehicles()["road_0_1_0_1"] == ["flow_0_0", "flow_1_0"]
    assert city.get_lane_waiting_vehicle_count()["road_0_1_0_1"] == 2
    assert [city.get_leader(name) for name in distances] == ["", "flow_0_0"]


@pytest.mark.parametrize("time", [50, 50.0, "50"])
def test_start_time_however_it_is_written(tmp_path, engine, time):
    city = Engine(write(tmp_path, [car(EASTWARD, time)]), engine=engine)
    assert run(city, 50)[0] == {}
    assert run(city, 1)[0] == {"flow_0_0": 1.0}


@pytest.mark.parametrize(
    ("intersection", "phase", "message"),
    [
        (CENTRE, 99, "no phase 99"),
        (CENTRE, -1, "no phase -1"),
        ("nowhere", 0, "nowhere"),
        ("intersection_0_1", 0, "_0_1"),
    ],
)
def test_bad_phase_requests(tmp_path, engine, intersection, phase, message):
    with pytest.raises(ValueError, match=message):
        Engine(write(tmp_path, []), engine=engine).set_tl_phase(intersection, phase)


def test_bad_configs(tmp_path, engine):
    with pytest.raises(ValueError, match="rlTrafficLight"):
        Engine(write(tmp_path, [], rlTrafficLight=False), engine=engine).set_tl_phase(CENTRE, 1)
    with pytest.raises(ValueError, match="thread_num"):
        Engine(write(tmp_path, []), 0, engine=engine)
    for seed in (0.5, 2**31):
        with pytest.raises(ValueError, match=r"config\.json.*seed"):
            Engine(write(tmp_path, [], seed=seed), engine=engine)
    replay = {"saveReplay": True, "roadnetLogFile": "log.json"}
    with pytest.raises(OSError, match="missing"):
        Engine(write(tmp_path, [], **replay, replayLogFile="missing/replay.txt"), engine=engine)
    with pytest.raises(ValueError, match="overwrite"):
        Engine(write(tmp_path, [], **replay, replayLogFile="flow.json"), engine=engine)
    roadnet = grid_roadnet()
    for phase in node(roadnet)["trafficLight"]["lightphases"]:
        phase["time"] = 0
    with pytest.raises(ValueError, match=f"{CENTRE}.*no time"):
        Engine(write(tmp_path, [], roadnet, rlTrafficLight=False), engine=engine)


def test_overrunning_a_dead_end_is_an_error(tmp_path, engine):
    roadnet = grid_roadnet(1, 3, spacing=100.0)
    node(roadnet, "intersection_3_1")["roadLinks"][1]["laneLinks"] = [
        {"startLaneIndex": 0, "endLaneIndex": 0}
    ]
    node(roadnet, "intersection_2_1")["roadLinks"][1]["laneLinks"] = [
        {"startLaneIndex": 1, "endLaneIndex": 1}
    ]
    flow = car(["road_0_1_0", "road_3_1_0"])
    flow["vehicle"] |= {"maxNegAcc": 0.1}
    with pytest.raises(ValueError, match=r"flow\.json.*road_1_1_0_1"):
        run(Engine(write(tmp_path, [flow], roadnet, rlTrafficLight=False), engine=engine), 100)


def test_short_flow_intervals_run_only_on_the_builtin_engine(tmp_path, cityflow):
    config = write(tmp_path, [stream(EASTWARD, 0.5)])
    with pytest.raises(ValueError, match=r"flow 0.*builtin"):
        Engine(config, engine="cityflow")
    ours = Engine(config)
    run(ours, 3)
    assert len(ours.get_vehicles(include_waiting=True)) == 1 + 2 + 2


def test_seeds(tmp_path, engine):
    config = write(tmp_path, [stream(EASTWARD, 2)], grid_roadnet(lanes=2), seed=7)
    city = Engine(config, engine=engine)

    def lanes():
        run(city, 40)
        return city.get_lane_vehicles()

    first = lanes()
    city.reset()
    assert lanes() != first
    city.reset(seed=True)
    assert lanes() == first
    city.set_random_seed(7)
    city.reset()
    assert lanes() == first


def test_snapshots_and_pickles_continue_exactly(tmp_path):
    city = Engine(write_irregular(tmp_path, 2))
    run(city, 100)
    archive, pickled = city.snapshot(), pickle.dumps(city)
    expected = run(city, 100)
    for _ in range(2):
        city.load(pickle.loads(pickle.dumps(archive)))
        assert run(city, 100) == expected
    assert run(pickle.loads(pickled), 100) == expected
    with pytest.raises(ValueError, match="another roadnet"):
        Engine(write(tmp_path, [])).load(archive)


def test_endless_flows_run_past_the_trips_listed_at_first(tmp_path, engine):
    city = Engine(write(tmp_path, [stream(EASTWARD, 100)]), engine=engine)
    city.set_tl_phase(CENTRE, 1)
    assert run(city, 5210) == ({"flow_0_52": 75.0}, pytest.approx((52 * 62 + 10) / 53))


def test_replay_files(tmp_path, engine):
    files = {"saveReplay": True, "roadnetLogFile": "log.json", "replayLogFile": "replay.txt"}
    city = Engine(write(tmp_path, [car(NORTHWARD)], **files), engine=engine)
    city.set_tl_phase(CENTRE, 1)
    run(city, 2)
    city.set_save_replay(False)
    run(city, 2)
    vehicles, lights = (tmp_path / "replay.txt").read_text().splitlines()[-1].split(";")
    assert vehicles == f"5.25 -296.0 {math.pi / 2:.6f} flow_0_0 0 5.0 2.0,"
    assert lights == "road_0_1_0 r g g,road_1_0_1 r r g,road_1_2_3 r r g,road_2_1_2 r g g,"
    static = json.loads((tmp_path / "log.json").read_text())["static"]
    assert (len(static["nodes"]), len(static["edges"])) == (5, 8)
    outline = next(each["outline"] for each in static["nodes"] if each["id"] == CENTRE)
    assert max(outline) == -min(outline) == 15 + 10.5 / 2


def test_generated_files_load_in_the_real_cityflow(tmp_path, cityflow):
    config = write_scenario(Grid(1, 2, lanes=2), tmp_path)
    script = (
        "import cityflow, os, sys; engine = cityflow.Engine(sys.argv[1])\n"
        "for _ in range(200): engine.next_step()\n"
        "print(engine.get_average_travel_time(), flush=True); os._exit(0)"
    )
    printed = subprocess.run(
        [sys.executable, "-c", script, config], capture_output=True, text=True, timeout=60
    )
    assert (float(printed.stdout), printed.stderr) == (pytest.approx(run(Engine(config), 200)[1]), "")
    assert largest_difference(config, 200) < 1e-6


def test_missing_cityflow_names_both_remedies(monkeypatch):
    monkeypatch.setitem(sys.modules, "cityflow", None)
    with pytest.raises(ImportError, match=r"pip install.*builtin"):
        thesis_task({"engine": "cityflow"})


def test_lane_changing_is_never_ignored(tmp_path, monkeypatch):
    config = write(tmp_path, [], laneChange=True)
    with pytest.raises(ValueError, match="laneChange"):
        Engine(config, engine="builtin")
    monkeypatch.setitem(sys.modules, "cityflow", None)
    with pytest.raises(ImportError, match="laneChange"):
        Engine(config)


def test_lane_changing_runs_on_cityflow(tmp_path, cityflow):
    flows = [stream(EASTWARD, 2), stream(NORTHWARD, 3)]
    config = write(tmp_path, flows, grid_roadnet(lanes=2), laneChange=True)
    task = thesis_task({"scenario": config, "episode_seconds": 400})
    for decision in range(task.horizon):
        task.step([decision // 2 % 2])
    metrics, real = task.metrics(), task.simulation.real
    assert metrics["finished"] > 100
    assert metrics["running"] + metrics["waiting_to_enter"] == len(real.get_vehicles(True))


def test_cityflow_is_reused_and_never_destroyed(tmp_path, cityflow):
    identities = set()
    for _ in range(20):
        task = thesis_task({"scenario": write(tmp_path, [car(EASTWARD)]), "engine": "cityflow"})
        task.step([0])
        identities.add(id(task.simulation.real))
        assert task.simulation.real.get_current_time() == 20
        task.close()
    assert len(identities) == 1
    with pytest.raises(RuntimeError, match="closed"):
        task.step([0])


def test_cityflow_refuses_pickling_snapshots_and_forks(tmp_path, cityflow):
    city = Engine(write(tmp_path, []), engine="cityflow")
    with pytest.raises(TypeError, match="builtin"):
        pickle.dumps(city)
    with pytest.raises(TypeError, match="builtin"):
        city.snapshot()

    def step_in_child():
        with pytest.raises(RuntimeError, match="fork"):
            city.next_step()

    child = multiprocessing.get_context("fork").Process(target=step_in_child, daemon=True)
    child.start()
    child.join(30)
    assert child.exitcode == 0
