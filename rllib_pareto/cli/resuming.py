"""What lets a run resume: timed checkpoints, a save on Ctrl-C, and spare copies of Tune's own state."""

import json
import pickletools
import signal
import sys
import threading
import time
from typing import Any

from ray import tune
from ray.tune.result import SHOULD_CHECKPOINT

from rllib_pareto.core.storage import Location

STATE_SECONDS = 5
_SPARES = ".spare"
_TRIALS_STATE = "experiment_state-"
_STATE_FILES = (
    _TRIALS_STATE,
    "basic-variant-state-",
    "search_gen_state-",
    "searcher-state-",
    "callback-states-",
)


def _state_files(folder: Location) -> list[Location]:
    return [file for file in folder.children() if file.name.startswith(_STATE_FILES)]


def _is_whole(name: str, content: bytes) -> bool:
    try:
        if name.startswith(_TRIALS_STATE):
            return bool(json.loads(content)["trial_data"])
        return any(opcode.name == "STOP" for opcode, _, _ in pickletools.genops(content))
    except ValueError:
        return False


def keep_spares(folder: Location) -> None:
    """Tune overwrites its state in place, so a driver killed at that moment leaves it cut off."""
    contents = {file.name: file.read() for file in _state_files(folder)}
    if all(_is_whole(name, content) for name, content in contents.items()):
        for name, content in contents.items():
            (folder / _SPARES / name).write(content)


def repair(folder: Location) -> bool:
    """Go back to the spare state if Tune's is cut off. Returns whether there is a state to resume from."""
    files = _state_files(folder)
    if not all(_is_whole(file.name, file.read()) for file in files):
        for file in files:
            file.filesystem.delete_file(file.path)
        for spare in _state_files(folder / _SPARES):
            (folder / spare.name).write(spare.read())
    return any(file.name.startswith(_TRIALS_STATE) for file in _state_files(folder))


def newest_trials_state(folder: Location) -> Location:
    return [file for file in _state_files(folder) if file.name.startswith(_TRIALS_STATE)][-1]


def folder_of(trial: Any) -> Location:
    """The folder of the trial's whole run."""
    return Location(trial.storage.storage_filesystem, trial.storage.experiment_fs_path)


class CurrentStop(tune.Callback):
    """Tune's saved trials, and its list of those to come, hold the stop that the run began with."""

    def __init__(self, stop: dict[str, float]) -> None:
        self.stop = stop

    def on_trial_start(self, iteration: int, trials: list, trial: Any, **info: Any) -> None:
        trial.stopping_criterion = self.stop


class Saver(tune.Callback):
    """Checkpoints each trial every so many seconds. On Ctrl-C it checkpoints them all before Tune stops."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds

    def setup(self, **info: Any) -> None:
        self._saved_at: dict[str, float] = {}
        self._unsaved: set[str] = set()
        self._spared_at = time.monotonic()
        self._awaited: set[str] | None = None  # after Ctrl-C, the trials that have yet to save
        self._stop_tune: Any = None
        if threading.current_thread() is threading.main_thread():
            self._stop_tune = signal.signal(signal.SIGINT, self._on_interrupt)

    def _on_interrupt(self, *args: Any) -> None:
        print("Saving the running trials. Press Ctrl-C again to stop at once.", file=sys.stderr)
        self._awaited = set(self._unsaved)
        signal.signal(signal.SIGINT, self._stop_tune)

    def on_trial_result(self, iteration: int, trials: list, trial: Any, result: dict, **info: Any) -> None:
        now = time.monotonic()
        if self._awaited or now - self._saved_at.setdefault(trial.trial_id, now) >= self.seconds:
            result[SHOULD_CHECKPOINT] = True
        self._unsaved.add(trial.trial_id)

    def on_trial_save(self, iteration: int, trials: list, trial: Any, **info: Any) -> None:
        self._saved_at[trial.trial_id] = time.monotonic()
        self._unsaved.discard(trial.trial_id)

    def on_step_end(self, iteration: int, trials: list, **info: Any) -> None:
        if trials and time.monotonic() - self._spared_at >= STATE_SECONDS:
            keep_spares(folder_of(trials[0]))
            self._spared_at = time.monotonic()
        if self._awaited is not None:
            self._awaited &= self._unsaved & {trial.trial_id for trial in trials if not trial.is_finished()}
            if not self._awaited:
                self._awaited = None
                self._stop_tune(signal.SIGINT, None)
