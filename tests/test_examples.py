"""Each example runs in this process, which saves starting Python and Ray for each."""

import json
import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ray.tune.experiment import experiment

import rllib_pareto
from tests.helpers import DST_FRONT, SMALL_FRONT

EXAMPLES = Path(__file__).parent.parent / "examples"
pytestmark = pytest.mark.filterwarnings("ignore:The hypervolume is 0")


@pytest.fixture
def example(ray_session, tmp_path, monkeypatch):
    """Runs a script and gives its variables."""
    monkeypatch.setattr(experiment, "DEFAULT_STORAGE_PATH", str(tmp_path))

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        return runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="example")

    return run


def test_every_example_has_a_test():
    assert {f"test_{file.stem}" for file in EXAMPLES.glob("*.py")} <= globals().keys()


def test_quick_start(example, tmp_path):
    script = example("quick_start")
    assert list(map(tuple, script["policy"].front.points)) == DST_FRONT
    assert script["total"].tolist() == [50, -14]
    assert Path(script["analysis"].experiment_path).parent == tmp_path


def test_own_env(example):
    script = example("own_env")
    # Speed is cheapest on the gentlest slopes, which cost 1, 2, 4 and 8 more.
    assert script["policy"].front.points.tolist() == [[-20, -4], [-18, -5], [-16, -7], [-14, -11], [-12, -19]]
    assert script["agent"].point.tolist() == [-16, -7]


def test_own_objective(example):
    script = example("own_objective")
    assert script["after"].objectives == ["waiting", "worst_lane"]
    assert (script["after"].points.max(axis=0) > script["before"].points.max(axis=0)).all()


def test_stock_algorithms(example):
    script = example("stock_algorithms")
    random = script["rules"].metrics["travel_time"][0]
    for seconds in script["travel_times"].values():
        assert seconds[-1] < 0.75 * min(seconds[0], random)


def test_beside_dqn(example):
    script = example("beside_dqn")
    hasty, patient = script["comparison"].fronts["DQN"][0].points
    assert hasty.tolist() == [1, -1] and patient[0] > 1
    assert list(map(tuple, script["front"].points)) == SMALL_FRONT
    assert len(rllib_pareto.load_policy(script["front"].labels[1]).front) == 3
    for trial in script["analysis"].trials:
        assert trial.last_result["env_runners"]["objective_return_mean"]["time"] <= -1


def test_mixed_intersections(example):
    script = example("mixed_intersections")
    assert script["after"] < 0.9 * min(script["before"], *script["rules"].metrics["travel_time"][:2])


def test_cluster(example, tmp_path):
    script = example("cluster", "--storage", tmp_path / "shared", "--steps", 180)
    result = script["results"][0].metrics
    assert result["config"]["num_env_runners"] == 1 and result["num_env_steps_sampled_lifetime"] >= 180
    assert Path(script["front"].labels[0]).is_relative_to(tmp_path / "shared/city")
    assert rllib_pareto.load_policy(script["front"].labels[0]).front.objectives == ["waiting", "stops"]


def test_papers(example, tmp_path):
    out = tmp_path / "papers"
    example("papers", "--out", out, "--seeds", 1, "--share", 0.02)
    moq, sarsa = (
        json.loads((out / f"thesis_{name}_start_state.json").read_text()) for name in ("moq", "mosarsa")
    )
    assert np.allclose(moq["q_values"][3], [3 * 0.98**4, -1 - 0.98 * 1.98])  # far treasure, near time
    assert sarsa["non_dominated"] == [False, True, False, True]
    assert pd.read_csv(out / "slides_deep_sea.csv")["group"].tolist() == ["Linear", "Chebyshev", "HB-MORL"]
    assert len(list(out.glob("*.png"))) == 8
