import gzip
import json
from collections import defaultdict

import numpy as np
import pytest

from rllib_pareto.traffic import Engine
from tests.traffic import irregular

SCENARIOS = ["cityflow_example", "hangzhou_1x1", "hangzhou_4x4", "jinan_3x4", "manhattan_16x3"]
HANGZHOU_PLANS = ["published_fixedtime", "published_sotl", "published_maxpressure", "best_10s", "best_20s"]
TRACES = [(name, plan) for name in SCENARIOS for plan in ("fixed", "maxpressure")]
TRACES += [("hangzhou_1x1", plan) for plan in HANGZHOU_PLANS]


@pytest.mark.parametrize(("name", "plan"), TRACES)
def test_replays_cityflow_trace(reference, tmp_path, name, plan):
    trace = json.loads(gzip.decompress((reference[name] / f"{plan}.json.gz").read_bytes()))
    files = {"dir": f"{reference[name]}/", "roadnetFile": "roadnet.json.gz", "flowFile": "flow.json.gz"}
    (tmp_path / "config.json").write_text(json.dumps(trace["config"] | files))
    engine, changes, finishing = Engine(tmp_path / "config.json"), defaultdict(list), defaultdict(set)
    for intersection, schedule in (trace["schedule"] or {}).items():
        for step, phase in schedule:
            changes[step].append((intersection, phase))
    for vehicle, step in zip(trace["trips"]["id"], trace["trips"]["finish_step"], strict=True):
        finishing[step].add(vehicle)
    samples, counts, queues, running = trace["samples"], [], [], set()
    for step in range(trace["steps"]):
        for change in changes[step]:
            engine.set_tl_phase(*change)
        engine.next_step()
        before, running = running, set(engine.get_vehicles())
        assert before - running == finishing[step]
        if step + 1 in samples["time"]:
            counts.append(list(map(engine.get_lane_vehicle_count().get, trace["lanes"])))
            queues.append(list(map(engine.get_lane_waiting_vehicle_count().get, trace["lanes"])))
    assert counts == samples["vehicle_count"]
    assert queues == samples["waiting_count"]
    assert set(engine.get_vehicles(include_waiting=True)) == finishing[None]
    assert engine.get_average_travel_time() == pytest.approx(trace["final"]["average_travel_time"], abs=1e-9)


@pytest.mark.parametrize("seed", irregular.RECORDED_SEEDS)
def test_matches_recorded_cityflow_run_on_irregular_network(seed):
    recorded = json.loads(irregular.RECORDED.read_text())[seed]
    np.testing.assert_allclose(irregular.record(seed, "builtin"), recorded, rtol=0, atol=1e-6)


@pytest.mark.parametrize("seed", range(24))
def test_engines_agree_on_irregular_network(cityflow, tmp_path, seed):
    assert irregular.largest_difference(irregular.write_irregular(tmp_path, seed)) < 1e-6


@pytest.mark.parametrize("seed", [1, 2])
def test_engines_answer_every_query_alike(cityflow, tmp_path, seed):
    config = irregular.write_irregular(tmp_path, seed)
    ours, real = Engine(config), Engine(config, engine="cityflow")
    for step, _ in zip(irregular.drive(ours, config), irregular.drive(real, config), strict=True):
        if step % 20 == 0:
            for query in ("lane_vehicle_count", "lane_waiting_vehicle_count", "vehicle_speed"):
                answers = [list(getattr(engine, f"get_{query}")().items()) for engine in (ours, real)]
                assert answers[0] == answers[1]
            assert ours.get_current_time() == real.get_current_time()
            assert ours.get_vehicles(True) == real.get_vehicles(True)
            for vehicle in ours.get_vehicles(True):
                assert ours.get_vehicle_info(vehicle) == real.get_vehicle_info(vehicle)
                assert ours.get_leader(vehicle) == real.get_leader(vehicle)
