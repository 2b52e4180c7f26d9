import gzip
import hashlib
import json
import shutil
import threading
from collections import Counter
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from rllib_pareto.traffic.scenario import absolute, datasets, load_scenario, pack
from rllib_pareto.traffic.scenario.generator import Grid, generate_flow
from tests.traffic.crossroads import EASTWARD, NORTHWARD, car, stream, thesis_task, write

FLOWS = [stream(EASTWARD, 5), car(NORTHWARD, 3)]


def outcome(seed=0, **env_config):
    task = thesis_task({"episode_seconds": 100, **env_config})
    task.reset(seed)
    for _ in range(task.horizon):
        task.step([0] * len(task.agents))
    return task.metrics()


@pytest.fixture
def city(tmp_path):
    (tmp_path / "city").mkdir()
    write(tmp_path / "city", FLOWS, dir="city/")
    return tmp_path / "city"


def test_folder_config_and_files_are_the_same_scenario(city):
    expected = outcome(scenario=city)
    assert expected["spawned"] == 21
    assert (
        outcome(scenario=str(city / "config.json")) == expected
    )  # its `dir` is not below the working directory
    assert outcome(scenario={"roadnet": city / "roadnet.json", "flow": city / "flow.json"}) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(city, encoding):
    expected = outcome(scenario=city)
    for path in city.iterdir():
        path.write_text(json.dumps(json.loads(path.read_text()), indent=2), encoding, newline="\r\n")
    assert outcome(scenario=city / "config.json") == expected


def test_folders_as_data_sets_lay_them_out(city):
    expected = outcome(scenario=city)
    (city / "roadnet_1X1.json.gz").write_bytes(gzip.compress((city / "roadnet.json").read_bytes()))
    (city / "roadnet.json").unlink()
    (city / "flow.json").rename(city / "anon_monday.json")
    assert outcome(scenario=city) == expected
    shutil.copy(city / "anon_monday.json", city / "anon_tuesday.json")
    with pytest.raises(ValueError, match=r"which file is the flow.*monday.*tuesday"):
        outcome(scenario=city)


def test_an_edited_file_is_read_afresh(city):
    assert outcome(scenario=city)["spawned"] == 21
    write(city, FLOWS[1:])
    assert outcome(scenario=city)["spawned"] == 1


def test_a_packed_config_needs_no_files(city):
    (city / "quiet.json").write_text(json.dumps(FLOWS[1:]))
    config = {"scenario": city, "flows": ["quiet.json", {"resample": 1, "flow": "flow.json"}]}
    expected, packed = [outcome(seed, **config) for seed in (0, 1)], json.dumps(pack(config))
    shutil.rmtree(city)
    assert [outcome(seed, **json.loads(packed)) for seed in (0, 1)] == expected
    assert [metrics["spawned"] for metrics in expected] == [1, 21]
    assert pack(json.loads(packed)) == json.loads(packed)


def test_absolute_resolves_paths_and_keeps_names(city):
    config = {
        "scenario": "city",
        "flows": ["city/flow.json", {"resample": 2}],
        "replay": "out",
        "clearance": 5,
    }
    assert absolute(config, city.parent) == config | {
        "scenario": str(city),
        "flows": [str(city / "flow.json"), {"resample": 2}],
        "replay": str(city.parent / "out"),
    }
    assert absolute({"scenario": "jinan_3x4"}, city) == {"scenario": "jinan_3x4"}


def test_resampling_keeps_the_rates_and_changes_the_times():
    scenario = load_scenario({"rows": 1, "columns": 1})
    own, first, again, other = (
        scenario.demand(flow).flows for flow in (None, *({"resample": s} for s in (1, 1, 2)))
    )
    assert own != first == again != other
    counts = [Counter((flow.route, flow.start_time // 300) for flow in flows) for flows in (own, first)]
    assert counts[0] == counts[1]


def test_generated_demand_is_seeded_uneven_and_peaked():
    grid = partial(Grid, 1, 1, vehicles_per_hour=2000.0, imbalance=0.5, peak=0.8)
    flows = generate_flow(grid()).parse()
    assert flows == generate_flow.__wrapped__(grid()).parse() != generate_flow(grid(seed=1)).parse()
    entries = Counter(flow["route"][0] for flow in flows)
    assert [entries[EASTWARD[0]], entries[NORTHWARD[0]]] == pytest.approx([3000, 1000], rel=0.1)
    middle_share = np.mean([900 <= flow["startTime"] < 2700 for flow in flows])
    assert middle_share == pytest.approx(0.5 + 0.8 / np.pi, abs=0.02)


@pytest.fixture
def served(city, tmp_path, monkeypatch):
    """A data set called `town` on a local server. Gives the list of requests."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *arguments):
            requests.append(self.path)

    server = HTTPServer(("127.0.0.1", 0), partial(Handler, directory=city))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    files = [
        datasets.Download(
            f"http://127.0.0.1:{server.server_port}/{name}",
            hashlib.sha256((city / name).read_bytes()).hexdigest(),
        )
        for name in ("roadnet.json", "flow.json")
    ]
    town = datasets.Dataset("A town", *files, "its surveyors")
    monkeypatch.setattr(datasets, "DATASETS", {"town": town})
    monkeypatch.setattr(datasets, "cache_folder", (tmp_path / "cache").joinpath)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield requests
    server.shutdown()
    server.server_close()


def test_a_data_set_is_downloaded_once_and_cited(served, city, caplog):
    assert outcome(scenario="town") == outcome(scenario="town") == outcome(scenario=city)
    assert served == ["/roadnet.json", "/flow.json"]
    assert caplog.text.count("its surveyors") == 1


def test_a_damaged_cache_is_downloaded_again(served, city):
    (datasets.fetch("town") / "flow.json").write_text("[]")
    assert outcome(scenario="town") == outcome(scenario=city)


@pytest.mark.parametrize("damage", [lambda path: path.write_text("[]"), lambda path: path.unlink()])
def test_a_wrong_or_missing_download_is_refused(served, city, damage):
    damage(city / "flow.json")
    with pytest.raises(OSError, match=r"flow\.json.*RLLIB_PARETO_DATA"):
        datasets.fetch("town")
    assert not datasets.is_downloaded("town")


def test_the_data_folder_is_tried_first(served, city, monkeypatch):
    monkeypatch.setenv(datasets.DATA_VARIABLE, str(city.parent))
    town = city.rename(city.with_name("town"))
    assert datasets.fetch("town") == town
    assert served == []


def test_recorded_hashes_are_those_of_the_public_files(reference):
    for name, dataset in datasets.DATASETS.items():
        if dataset.config and name not in reference:  # RESCO's maps may not be passed on
            continue
        scenario = load_scenario(name)
        hashes = [hashlib.sha256(file.content).hexdigest() for file in (scenario.roadnet, scenario.flow)]
        assert hashes == [dataset.roadnet.sha256, dataset.flow.sha256]
