"""A real driver is stopped with Ctrl-C, resumed, killed with its files half written, and resumed again."""

import json
import os
import signal
import subprocess
import sys
import time

from rllib_pareto import load_policy, merge_fronts
from rllib_pareto.cli import resuming
from rllib_pareto.core.storage import Location
from tests.helpers import SMALL_FRONT

STEPS = "num_env_steps_sampled_lifetime"
EXPERIMENT = f"""
run: PQL
stop: {{{STEPS}: 5_000}}
checkpoint_seconds: 2
max_concurrent_trials: 1
config:
  env: gated:Gated
  max_episode_steps: 20
  seed: {{grid_search: [0, 1]}}
  min_sample_timesteps_per_iteration: 50
"""
# Slow in trials until the file "fast" appears, so that the run is still going when the test stops it.
GATED_ENV = """
import pathlib, time
import ray
from rllib_pareto.envs.small_map import SmallDeepSeaTreasure

class Gated(SmallDeepSeaTreasure):
    def __init__(self, config):
        super().__init__()
        self.is_held_up = ray.is_initialized() and not pathlib.Path(__file__).with_name("fast").exists()
        self.steps = 0

    def step(self, action):
        self.steps += 1
        if self.is_held_up and self.steps > 1_100:
            time.sleep(0.01)
        return super().step(action)
"""


def start(folder, *options):
    program = "import sys; from rllib_pareto.cli import main; sys.exit(main())"
    arguments = [sys.executable, "-c", program, "train", "run.yaml", "--out", "run", *options]
    return subprocess.Popen(
        arguments,
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def wait_for(condition, driver):
    deadline = time.monotonic() + 180
    while not condition():
        assert driver.poll() is None, driver.stdout.read()
        assert time.monotonic() < deadline
        time.sleep(0.1)


def kill(driver):
    if driver.poll() is None:
        os.killpg(driver.pid, signal.SIGKILL)  # its own session, with the Ray that it started
    driver.wait()


def saved_steps(run):
    return load_policy(merge_fronts(run).labels[0]).solution.env_steps


def test_a_sweep_survives_ctrl_c_and_a_kill(tmp_path, command):
    (tmp_path / "run.yaml").write_text(EXPERIMENT)
    (tmp_path / "gated.py").write_text(GATED_ENV)
    run = tmp_path / "run"
    driver = start(tmp_path)
    try:
        wait_for(lambda: any(run.glob("*/checkpoint_*/policy.json")), driver)
        assert "Another command is training" in command(
            "train", "run.yaml", "--out", "run", "--resume", fails=True
        )
        os.killpg(driver.pid, signal.SIGINT)  # as a terminal does
        output = driver.communicate(timeout=120)[0]
        assert driver.returncode == 130 and "--resume" in output and "Traceback" not in output, output
        assert "100%" not in output
        interrupted_at = saved_steps(run)

        spares = set(run.glob(".spare/experiment_state-*"))
        driver = start(tmp_path, "--resume")
        wait_for(lambda: set(run.glob(".spare/experiment_state-*")) - spares, driver)
        kill(driver)
        # What a kill in the middle of a save leaves: Tune's state cut off, and part of a checkpoint.
        state = max(run.glob("experiment_state-*"))
        state.write_bytes(state.read_bytes()[:1000])
        checkpoint = max(run.glob("*/checkpoint_*"))
        partial = checkpoint.with_name(f"checkpoint_{int(checkpoint.name[-6:]) + 1:06}")
        partial.mkdir()
        (partial / "policy.json").write_text('{"format')

        (tmp_path / "fast").touch()
        driver = start(tmp_path, "--resume")
        output = driver.communicate(timeout=180)[0]
        assert driver.returncode == 0 and "2/2 trials" in output and "100%" in output, output
    finally:
        kill(driver)
    trials = sorted(run.glob("PQL_*"))
    assert [saved_steps(trial) for trial in trials] == [5_000, 5_000]
    last = json.loads((checkpoint.parent / "result.json").read_text().splitlines()[-1])
    assert 0 < last["iterations_since_restore"] * 50 <= 5_000 - interrupted_at < 5_000
    assert list(map(tuple, merge_fronts(run).points)) == SMALL_FRONT


def test_a_run_killed_before_its_first_save_starts_again(tmp_path):
    (tmp_path / "experiment_state-1.json").write_text('{"trial_da')
    resuming.keep_spares(Location.of(tmp_path))
    assert not resuming.repair(Location.of(tmp_path))
