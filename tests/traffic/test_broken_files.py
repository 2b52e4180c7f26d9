import gzip
import json
import os
from functools import reduce
from operator import getitem

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rllib_pareto.traffic import Engine, limits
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

pytestmark = pytest.mark.cityflow_exact

REMOVE = object()
LINK = ("roadLinks", 0)


def places(value, path=()):
    """The path to every item in a JSON value."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [found for key in keys for found in [(*path, key), *places(value[key], (*path, key))]]


def change(content, path, value):
    parent = reduce(getitem, path[:-1], content)
    if value is REMOVE:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("route",), ["road_0_1_0", "road_x"], "flow 1: unknown road 'road_x'"),
        (("route",), [], "flow 1.*two roads"),
        (("interval",), 0, r"\[1\].interval"),
        (("interval",), 1e-300, "vehicles: more than the limit"),
        (("startTime",), 50.5, r"\[1\].startTime"),
        (("vehicle", "minGap"), REMOVE, r"minGap.*\[1\].vehicle"),
        (("vehicle", "maxNegAcc"), float("nan"), r"\[1\].vehicle.maxNegAcc"),
    ],
)
def test_broken_flow(tmp_path, engine, path, value, message):
    flows = [car(NORTHWARD), stream(EASTWARD, 5)]
    change(flows[1], path, value)
    with pytest.raises(ValueError, match=rf"flow\.json.*{message}"):
        Engine(write(tmp_path, flows), engine=engine)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ((*LINK, "endRoad"), "road_x", "unknown road 'road_x'"),
        ((*LINK, "startRoad"), "road_1_1_0", "does not end here"),
        ((*LINK, "type"), "turn_u", "turn_u"),
        ((*LINK, "laneLinks", 0, "endLaneIndex"), 3, "no lane 3"),
        (("trafficLight", "lightphases"), [], "lightphases"),
        (("trafficLight", "lightphases", 2, "availableRoadLinks"), [99], "phase 2 lists road link 99"),
        (("roads", 0), REMOVE, "missing from"),
        (("width",), REMOVE, "width"),
    ],
)
def test_broken_intersection(tmp_path, engine, path, value, message):
    roadnet = grid_roadnet()
    change(node(roadnet), path, value)
    with pytest.raises(ValueError, match=rf"roadnet\.json.*{CENTRE}.*{message}"):
        Engine(write(tmp_path, [], roadnet), engine=engine)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("endIntersection",), "nowhere", "road_0_1_0.*unknown intersection 'nowhere'"),
        (("points", 0, "x"), 0, "road_0_1_0.*coincide"),
        (("id",), "road_1_1_0", "2 roads have the id 'road_1_1_0'"),
    ],
)
def test_broken_road(tmp_path, engine, path, value, message):
    roadnet = grid_roadnet()
    change(roadnet["roads"][0], path, value)
    with pytest.raises(ValueError, match=rf"roadnet\.json.*{message}"):
        Engine(write(tmp_path, [], roadnet), engine=engine)


@pytest.mark.parametrize("name", ["config.json", "roadnet.json", "flow.json"])
def test_cut_off_deep_and_missing_files(tmp_path, engine, name):
    config, path = write(tmp_path, [car(EASTWARD)]), tmp_path / name
    for content in (path.read_bytes()[:40], b"", b"[" * 100_000, b"\xff\x00\xfe"):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=f"{name}: not valid JSON"):
            Engine(config, engine=engine)
    path.unlink()
    with pytest.raises(FileNotFoundError, match=name):
        Engine(config, engine=engine)


def test_gzip_files_that_are_cut_off_or_expand_past_the_limit(tmp_path, monkeypatch):
    config, flow = write(tmp_path, [], flowFile="flow.json.gz"), tmp_path / "flow.json.gz"
    flow.write_bytes(gzip.compress(b"[]")[:-6])
    with pytest.raises(ValueError, match=r"flow\.json\.gz"):
        Engine(config)
    flow.write_bytes(gzip.compress(b" " * 200_000))
    monkeypatch.setattr(limits, "FILE_BYTES", 100_000)
    with pytest.raises(ValueError, match=r"flow\.json\.gz.*limit of 100,000"):
        Engine(config)


def test_oversized_scenarios_are_refused(tmp_path):
    roadnet = grid_roadnet()
    node(roadnet)["roadLinks"][0]["laneLinks"] *= 400
    with pytest.raises(ValueError, match=f"{CENTRE}.*limit"):
        Engine(write(tmp_path, [], roadnet))
    for grid in ({"rows": 1000, "columns": 1000}, {"vehicles_per_hour": 1e5}):
        with pytest.raises(ValueError, match="limit"):
            thesis_task({"scenario": grid})


EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 300))
fuzz = settings(
    max_examples=EXAMPLES, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
ODD_VALUES = [
    REMOVE,
    None,
    True,
    "",
    "\0",
    "\ud800",
    [],
    {},
    [[]],
    0,
    -1,
    1,
    2,
    7,
    1e-3,
    1e-300,
    9999,
    2**31,
    10**30,
]
odd_values = st.sampled_from([*ODD_VALUES, *EASTWARD, CENTRE]) | st.floats() | st.floats(0, 400)


def runs_or_names_the_file(folder, engine):
    """Anything but a result or a ValueError or OSError about the files fails the test."""
    try:
        city = Engine(folder / "config.json", engine=engine)
        for _ in range(60):
            city.next_step()
        task = thesis_task({"scenario": folder, "engine": engine, "episode_seconds": 60})
        for action in (0, 1, 0):
            observations, _, _ = task.step([action] * len(task.agents))
        assert all(observation in task.observation_space for observation in observations)
        assert task.metrics()["spawned"] >= task.metrics()["finished"]
    except (ValueError, OSError) as error:
        assert str(folder) in str(error)


@pytest.mark.filterwarnings("ignore:.*no vehicle can drive")
@fuzz
@given(data=st.data())
def test_fuzzed_values(tmp_path, engine, data):
    write(
        tmp_path,
        [stream(EASTWARD, 3), stream(NORTHWARD, 4)],
        grid_roadnet(spacing=100.0),
        rlTrafficLight=False,
    )
    for _ in range(data.draw(st.integers(1, 2))):
        path = tmp_path / data.draw(
            st.sampled_from(["roadnet.json", "roadnet.json", "flow.json", "config.json"])
        )
        content = json.loads(path.read_text())
        change(content, data.draw(st.sampled_from(places(content))), data.draw(odd_values))
        path.write_text(json.dumps(content))
    runs_or_names_the_file(tmp_path, engine)


@fuzz
@given(
    name=st.sampled_from(["roadnet.json", "flow.json"]),
    start=st.floats(0, 1),
    cut=st.integers(0, 9),
    junk=st.binary(max_size=4),
)
def test_fuzzed_bytes(tmp_path, name, start, cut, junk):
    write(tmp_path, [stream(EASTWARD, 3)])
    content = (tmp_path / name).read_bytes()
    at = int(start * len(content))
    (tmp_path / name).write_bytes(content[:at] + junk + content[at + cut :])
    runs_or_names_the_file(tmp_path, "builtin")
