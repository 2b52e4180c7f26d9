import io
import json
import struct

import numpy as np
import pandas as pd
import pytest
import ray
from ray import tune
from tensorboardX.proto.event_pb2 import Event

from rllib_pareto import load_agent
from rllib_pareto.cli.demo_runs import EXPERIMENTS
from rllib_pareto.envs.small_map import SmallDeepSeaTreasure
from tests.helpers import DST, DST_FRONT
from tests.report.runs import SHORT_TRAFFIC, logged, really_trained, validated


@pytest.fixture(scope="module")
def treasure(tmp_path_factory, ray_session):
    return really_trained(tmp_path_factory.mktemp("treasure"), "PQL", 5, env=DST).parent


def tensorboard_scalars(file):
    """Records are a length, a checksum, an event and a checksum."""
    stream, scalars = io.BytesIO(file.read_bytes()), {}
    while header := stream.read(12):
        event = Event.FromString(stream.read(struct.unpack("<Q", header[:8])[0] + 4)[:-4])
        scalars |= {value.tag.removeprefix("ray/tune/"): value.simple_value for value in event.summary.value}
    return scalars


def test_the_demo_s_steps(command, tmp_path, monkeypatch, ray_session):
    # The junction takes a minute, and tests/report covers traffic pages.
    monkeypatch.setitem(EXPERIMENTS, "intersection", EXPERIMENTS["treasure"])
    assert "demo/report.html" in command("demo")
    assert "10 of 10" in (tmp_path / "demo/report.html").read_text()
    scalars = tensorboard_scalars(next(tmp_path.glob("demo/treasure/*/events.out.*")))
    assert (scalars["pareto/hypervolume"], scalars["pareto/best/treasure"]) == (1155, 124)
    assert scalars["env_runners/objective_return_mean/time"] < 0


def test_a_failed_trial_gives_its_cause(command, tmp_path, ray_session):
    def cracked(config):
        if ray.get_runtime_context().get_actor_id():  # only in the trial, so that the check before it passes
            raise RuntimeError("the hull cracked")
        return SmallDeepSeaTreasure()

    tune.register_env("cracked", cracked)
    (tmp_path / "run.yaml").write_text("{run: PQL, stop: {time_total_s: 1}, config: {env: cracked}}")
    error = command("train", "run.yaml", fails=True)
    assert "1 of 1 trials failed: RuntimeError: the hull cracked" in error and "error.txt" in error
    assert "--resume" in command("train", "run.yaml", fails=True)
    assert "config/seed=None, not 1" in command("train", "run.yaml", "seed=1", "--resume", fails=True)
    assert "no run to resume" in command("train", "run.yaml", "--resume", "--out", "other", fails=True)


def test_front_in_each_format(command, treasure, tmp_path):
    assert "hypervolume 1155" in command("front", treasure)
    data = json.loads(command("front", treasure, "--format", "json"))
    assert list(map(tuple, data["points"])) == DST_FRONT
    command("front", treasure, "--out", "front.csv", "--plot", "front.pdf")
    table = pd.read_csv("front.csv")
    assert list(zip(table["treasure"], table["time"], strict=True)) == DST_FRONT
    assert table["checkpoint"][0].endswith("checkpoint_000000")
    assert (tmp_path / "front.pdf").read_bytes().startswith(b"%PDF")
    assert "igd 0," in command("front", treasure, "--reference-front", "front.csv")
    assert "--force" in command("front", treasure, "--out", "front.csv", fails=True)


def test_compare_and_report(command, treasure, tmp_path):
    assert "PQL & 1 & 2500 & 1155" in command("compare", treasure, "--format", "latex")
    command("compare", treasure, "--ref-point", "0,-26", "--out", "table.csv")
    assert pd.read_csv("table.csv")["hypervolume"][0] == 1155 + 124
    command("report", treasure, "--title", "Diving")
    assert "<h1>Diving</h1>" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("request_", "point"),
    [
        (["--target", "50,-14"], [50, -14]),
        (["--target", "time=-9, treasure=16"], [16, -9]),
        (["--weights", "[0, 1]"], [1, -1]),
        (["--maximize", "treasure", "--at-least", "time=-13"], [24, -13]),
        (["--index", "2"], [3, -5]),
        (["--index", "0"], [1, -1]),
    ],
)
def test_run_executes_the_choice(command, treasure, request_, point):
    assert list(json.loads(command("run", treasure, *request_, "--json"))["returns"].values()) == point


def test_a_saved_agent_runs_without_a_choice(command, treasure):
    command("run", treasure, "--index", 8, "--save", "agent")
    assert load_agent("agent").point.tolist() == [74, -17]
    assert "74  (74 on the front)" in command("run", "agent")
    assert "The front was scored on " in command("run", "agent")
    assert json.loads(command("run", "agent", "--json"))["scored_on"]
    assert "--force" in command("run", treasure, "--index", 0, "--save", "agent", fails=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Choose a trade-off"),
        (["--target", "50,x"], "'x' is not one"),
        (["--target", "50"], "each of the 2 objectives"),
        (["--maximize", "tresure"], "Did you mean 'treasure'"),
        (["--at-least", "treasure=200"], "nearest"),
        (["--index", "0", "--replay", "replay"], "needs a traffic env"),
        (["--indx", "0"], "--index"),
        (["nowhere", "--index", "0"], "no folder"),
    ],
)
def test_run_s_mistakes(command, treasure, arguments, message):
    assert message in command("run", treasure, *arguments, fails=True)


def test_an_export_s_imports_need_permission(command, tmp_path, ray_session):
    trial = really_trained(tmp_path, "PQL", env="tests.helpers:Corridor")
    assert "--allow-imports" in command("run", trial, "--index", 2, fails=True)
    assert "9  (9 on the front)" in command("run", trial, "--index", 2, "--allow-imports")


def test_run_on_traffic_with_a_replay_and_on_other_flows(command, tmp_path, ray_session):
    env_config = SHORT_TRAFFIC["env_config"] | {"evaluation_flows": [{"seed": 5}]}
    trial = really_trained(tmp_path, "PDQN", **SHORT_TRAFFIC | {"env_config": env_config})
    choice = ("run", trial, "--minimize", "travel_time", "--json")
    outcome = json.loads(command(*choice, "--replay", "replay"))
    assert outcome["returns"] == pytest.approx(outcome["expected"])
    assert len((tmp_path / "replay/replay.txt").read_text().splitlines()) == 400
    quiet = json.loads(command(*choice, "--set", "flows=[{vehicles_per_hour: 50}]"))
    assert quiet["metrics"]["spawned"] < outcome["metrics"]["spawned"] / 3
    assert "travel_time" in command("front", trial)


def test_every_format_says_what_scored_the_front(command, tmp_path):
    validated(tmp_path / "A_0", [[1, 2]], [[1, 2]], [1], [float("nan")])
    logged(tmp_path / "B_0", {1: [[2, 1]]})
    assert "Scored on 40 fresh episodes; episodes that may also have picked" in command("front", ".")
    rows = pd.read_csv(io.StringIO(command("front", ".", "--format", "csv")))
    assert rows["scored_on"].str[:8].tolist() == ["40 fresh", "episodes"]
    data = json.loads(command("front", "A_0", "--format", "json"))
    assert (data["scored_on"], data["metrics"]) == ("40 fresh episodes", [{"cost": None}])
    for form in ("table", "csv", "latex"):
        assert "40 fresh episodes" in command("compare", ".", "--format", form)


def test_the_commands_take_discounted_returns(command, tmp_path):
    logged(tmp_path / "A_0", {1: [[4, 4]]}, pareto={"discounted": [[2, 2]], "gamma": 0.5})
    (tmp_path / "known.csv").write_text("2,2")
    for name in ("front", "compare"):
        assert "distances use discounted" in command(name, "A_0", "--reference-front", "known.csv")
        assert "2.8284" in command(name, "A_0", "--reference-front", "known.csv", "--undiscounted")
    assert "hypervolume 4;" in command("front", "A_0", "--discounted")


def test_an_estimated_hypervolume_is_labelled_everywhere(command, tmp_path):
    logged(tmp_path / "A_0", {1: (1 + np.eye(20)).tolist()}, [0] * 20, [f"o{i}" for i in range(20)])
    assert "approximate hypervolume 2" in command("front", "A_0", "--plot", "front.png")
    assert "Hypervolumes are approximate" in command("compare", "A_0")
    command("report", "A_0")
    assert "approximate hypervolume of all runs" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    "arguments",
    [
        ["front", "--out", "f.xlsx"],
        ["front", "--out", "f.xlsx", "--format", "csv"],
        ["compare", "--out", "f.json"],
        ["report", "--out", "f.pdf"],
    ],
)
def test_a_file_is_what_its_name_says(command, tmp_path, arguments):
    logged(tmp_path / "A_0", {1: [[1, 1]]})
    assert arguments[2][1:] in command(*arguments, "A_0", fails=True)
    assert not list(tmp_path.glob("f.*"))
