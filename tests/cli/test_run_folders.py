import errno
import json
import os

import pyarrow.fs
import pytest
from fsspec.implementations.local import LocalFileSystem

from rllib_pareto import compare
from rllib_pareto.cli import main, preflight
from rllib_pareto.cli.experiments import STEPS
from rllib_pareto.core.storage import Location
from tests.helpers import SMALL

EXPERIMENT = f"""
run: PQL
stop: {{{STEPS}: 200}}
asha: {{grace_period: 200}}
config: {{env: {SMALL}, seed: 0, min_sample_timesteps_per_iteration: 100}}
"""


def name_in_saved_results(run, module):
    """Put a pickled class of that module into Tune's copy of the trial's last result."""
    file = max(run.glob("experiment_state-*"))
    state = json.loads(file.read_text())
    progress = json.loads(state["trial_data"][0][1])
    pickled = {"_type": "CLOUDPICKLE_FALLBACK", "value": f"c{module}\nRunner\n.".encode().hex()}
    progress["last_result"]["config"]["env_runner_cls"] = pickled
    state["trial_data"][0][1] = json.dumps(progress)
    file.write_text(json.dumps(state))


def test_a_finished_run_goes_on_to_a_later_stop(command, tmp_path, ray_session):
    (tmp_path / "run.yaml").write_text(EXPERIMENT)
    assert "Scored on " in command("train", "run.yaml", "metric=pareto/hypervolume")  # the former default
    assert "only stop may grow" in command("train", "run.yaml", f"stop.{STEPS}=100", "--resume", fails=True)
    name_in_saved_results(tmp_path / "runs/run", "rllib_pareto.moved")  # as an earlier version's runs do
    for _ in range(2):  # the second time there is nothing left to do
        command("train", "run.yaml", f"stop.{STEPS}=400", "--resume")
        (results,) = tmp_path.glob("runs/run/*/result.json")
        assert [json.loads(line)[STEPS] for line in results.read_text().splitlines()] == [100, 200, 300, 400]
    assert compare("runs/run").table["env_steps"].tolist() == [400]
    assert json.loads((tmp_path / "runs/run/experiment.json").read_text())["metric"] == "pareto/hypervolume"
    name_in_saved_results(tmp_path / "runs/run", "uninstalled")
    error = command("train", "run.yaml", f"stop.{STEPS}=400", "--resume", fails=True)
    assert "cannot be loaded: No module named 'uninstalled'" in error


def test_of_two_commands_that_start_together_the_second_is_refused(command, tmp_path, monkeypatch):
    def check_while_the_other_begins(experiment):
        Location.of("runs/run/experiment.json").write(b"{}")
        return {}, 1

    monkeypatch.setattr(preflight, "check", check_while_the_other_begins)
    (tmp_path / "run.yaml").write_text(EXPERIMENT)
    assert "is in use" in command("train", "run.yaml", fails=True)


def disk_that_fills_up(marker):
    """Local files, which cannot be written from the first checkpoint on."""

    class Filling(pyarrow.fs.FSSpecHandler):  # a local class reaches the workers whole
        def open_output_stream(self, path, metadata):
            if "checkpoint_" in path:
                marker.touch()
            if marker.exists():
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return super().open_output_stream(path, metadata)

    return pyarrow.fs.PyFileSystem(Filling(LocalFileSystem()))


@pytest.mark.usefixtures("command", "ray_session")
def test_a_full_disk_is_an_error_and_never_100_percent(tmp_path, monkeypatch, capsys):
    folder = Location(disk_that_fills_up(tmp_path / "full"), str(tmp_path / "run"))
    monkeypatch.setattr(Location, "of", lambda source: folder)
    (tmp_path / "run.yaml").write_text(EXPERIMENT)
    assert main(["train", "run.yaml"]) == 1
    said = capsys.readouterr().err
    assert "No space left on device" in said and "--resume" in said and "100%" not in said
