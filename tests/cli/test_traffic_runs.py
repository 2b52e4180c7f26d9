import json
import re

import pytest

import rllib_pareto
from rllib_pareto.cli.experiments import STEPS

EXPERIMENT = f"""
run: PDQN
stop: {{{STEPS}: 100}}
config:
  env: CityFlowSingle
  env_config: {{episode_seconds: 200, decision_interval: 10}}
  hidden_sizes: [8, 8]
  front_size: 4
  min_sample_timesteps_per_iteration: 100
  seed: 0
"""
pytestmark = pytest.mark.usefixtures("ray_session")


def test_a_run_ends_beside_the_best_rule_and_is_read_in_plain_units(command, tmp_path):
    (tmp_path / "run.yaml").write_text(EXPERIMENT)
    said = command("train", "run.yaml")  # too short to learn anything
    assert "on the same 10 evaluation episodes" in said and "The run lost" in said
    rerun = json.loads(command("run", "runs/run", "--minimize", "mean_delay", "--json"))
    assert f"Travel time: {rerun['metrics']['travel_time']:.1f} s" in said
    header, first, *_ = command("front", "runs/run").splitlines()
    assert header.split()[:3] == ["index", "mean_delay", "stops_per_trip"] and "-" not in first
    assert re.search(r"mean_delay +[\d.]+ ± [\d.]+ s ", command("run", "runs/run", "--index", 0))
    assert "'mean_delay'" in command("run", "runs/run", "--minimize", "delay", fails=True)


def test_a_run_from_before_the_protocols_resumes_under_thesis(command, tmp_path):
    """The earlier run is made with `thesis`, and every mention of that is then taken out of its files."""
    (tmp_path / "run.yaml").write_text(EXPERIMENT)
    command("train", "run.yaml", "env_config.protocol=thesis", "--no-rules")
    folder = tmp_path / "runs/run"
    record = json.loads((folder / "experiment.json").read_text())
    del record["format_version"], record["config"]["env_config"]["protocol"]
    (folder / "experiment.json").write_text(json.dumps(record))
    for file in folder.glob("experiment_state-*"):
        state = json.loads(file.read_text())
        trial, progress = map(json.loads, state["trial_data"][0])
        for key in ("config", "_Trial__unresolved_config"):
            del trial[key]["env_config"]["protocol"]
        progress["last_result"]["pareto"]["ref_point"] = [-1234, -5678]
        file.write_text(json.dumps(state | {"trial_data": [[json.dumps(trial), json.dumps(progress)]]}))

    for steps, more in ((200, []), (300, ["env_config.protocol=thesis"])):
        command("train", "run.yaml", f"stop.{STEPS}={steps}", *more, "--resume", "--no-rules")
        solution = rllib_pareto.load_policy(max(folder.glob("*/checkpoint_*"))).solution
        assert (solution.env_steps, solution.run.env_config["protocol"]) == (steps, "thesis")
        assert (solution.run.env.gamma, solution.run.env.ref_point) == (0.8, [-1234, -5678])
