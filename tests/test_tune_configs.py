import os
import re
from pathlib import Path

import pytest

from rllib_pareto.cli import main, preflight
from rllib_pareto.cli.demo_runs import EXPERIMENTS
from rllib_pareto.cli.experiments import STEPS, read_experiment
from rllib_pareto.cli.search import tune_config
from rllib_pareto.report import compare
from rllib_pareto.report.traffic import FLOW_KEYS

FOLDER = Path(__file__).parent.parent / "tune_configs"
FILES = sorted(FOLDER.rglob("*.yaml"))


@pytest.mark.filterwarnings("ignore:The hypervolume is 0")
@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_each_file_says_what_to_expect_and_trains(file, ray_session):
    assert re.search(r"^# Expected: .+\n(#  .+\n)*# Time: .+", file.read_text(), re.MULTILINE)
    experiment = read_experiment(file)
    brief = ["min_sample_timesteps_per_iteration=60"]
    if experiment.config["env"].startswith("CityFlow"):
        brief.append("env_config.episode_seconds=300")
        scenario = experiment.config["env_config"]["scenario"]
        if (
            isinstance(scenario, str)
            and not Path(os.environ.get("RLLIB_PARETO_DATA", "/nowhere"), scenario).exists()
        ):
            pytest.skip(f"RLLIB_PARETO_DATA does not hold {scenario}")
    if experiment.run == "PPO":
        brief.append("train_batch_size_per_learner=128")
    else:
        brief.append(
            "num_steps_sampled_before_learning_starts=40" if "DQN" in experiment.run else "front_episodes=3"
        )
    if experiment.run == "PDQN":
        brief.append("front_size=4")
    experiment = read_experiment(file, brief)
    assert tune_config(experiment).metric == "pareto/validation_hypervolume"
    first, *_ = preflight.configs(experiment)
    algorithm = first.build_algo()
    result = algorithm.train()
    algorithm.stop()
    assert result[STEPS] >= 60 and result["pareto"]["cardinality"] >= 1


def test_the_demo_s_traffic_run_is_one_of_the_files():
    assert read_experiment(FOLDER / "best/es_intersection.yaml") == EXPERIMENTS["intersection"]


@pytest.mark.parametrize("name", ["stock/dqn", "stock/ppo"])
def test_the_stock_runs_have_pdqn_s_task_with_its_fresh_traffic(name):
    env_config = read_experiment(FOLDER / f"{name}_intersection.yaml").config["env_config"]
    del env_config["reward_weights"]
    assert env_config == read_experiment(FOLDER / "best/pdqn_intersection.yaml").config["env_config"]
    assert not {"protocol", *FLOW_KEYS} & env_config.keys()


def test_optuna_and_asha_run_through_tune(tmp_path, monkeypatch, ray_session):
    monkeypatch.setenv("PYTHONPATH", os.environ.get("PYTHONPATH", ""))
    brief = ["num_samples=2", f"stop.{STEPS}=1500", "asha={grace_period: 500}", "front_interval=500"]
    assert main(["train", str(FOLDER / "sweeps/optuna.yaml"), *brief, "--out", str(tmp_path / "run")]) == 0
    table = compare(tmp_path / "run").table
    assert len(table) == 2 and table["group"].str.contains("lr=").all() and table["hypervolume"].max() > 0
