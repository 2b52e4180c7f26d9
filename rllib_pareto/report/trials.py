"""What Tune's trials left on disk. Only JSON and arrays are read, so results from anyone are safe to open."""

import dataclasses
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ray.tune import Checkpoint, ExperimentAnalysis

from rllib_pareto import registry
from rllib_pareto.core.storage import Location
from rllib_pareto.inference import export
from rllib_pareto.pareto.front import Front

_RESULTS, _PARAMS = "result.json", "params.json"
_DEEPEST_TRIAL = 3  # folders below the one given


class Snapshot(NamedTuple):
    env_steps: int
    points: np.ndarray


@dataclasses.dataclass
class Trial:
    folder: Location
    algorithm: str
    config: dict[str, Any]  # as given to Tune
    gamma: float
    history: list[Snapshot]
    front: Front  # the latest that was executed
    checkpoint: Location | None = None
    saved_front: Front | None = None  # the checkpoint's, if it holds an export
    episodes: int | None = None  # behind each point of `saved_front`
    is_agent: bool = False  # whether the export holds a chosen trade-off

    @property
    def env(self) -> str:
        return str(self.config.get("env"))

    @property
    def env_config(self) -> dict[str, Any]:
        return self.config.get("env_config") or {}

    @property
    def task(self) -> str:
        """What the returns depend on. Trials can be set side by side if this is the same."""
        config = self.env_config | {
            "flows": self.env_config.get("evaluation_flows") or self.env_config.get("flows")
        }
        learner_side = ("reward_weights", "observation", "evaluation_flows", "evaluation", "replay", "engine")
        kept = {
            key: value
            for key, value in config.items()
            if key not in (*learner_side, "objectives", "metrics") and value is not None
        }
        return (
            f"{self.env} {self.front.objectives} {json.dumps(kept, sort_keys=True) if kept else ''}".strip()
        )


def as_checkpoint(location: Location) -> Checkpoint:
    return Checkpoint(location.path, location.filesystem)


def _logged(folder: Location) -> Iterator[dict[str, Any]]:
    for line in (folder / _RESULTS).read().splitlines() if (folder / _RESULTS).exists() else ():
        try:
            result = json.loads(line)
        except ValueError:
            continue  # a killed run leaves half a line
        if "pareto" in result:
            yield {"pareto": result["pareto"]}


def trial_of_results(
    algorithm: str, config: dict[str, Any], results: Sequence[dict[str, Any]], folder: Location | None = None
) -> Trial:
    """From what `train()` returned. A resumed trial goes back to an earlier step, and its repeats count."""
    history: list[Snapshot] = []
    for last in (result["pareto"] for result in results):
        while history and history[-1].env_steps >= last["env_steps"]:
            history.pop()
        history.append(Snapshot(int(last["env_steps"]), np.array(last["front"], float)))
    front = Front(last["front"], last["objectives"], last["ref_point"], metrics=last["metrics"])
    return Trial(folder or Location.of("."), algorithm, config, last["gamma"], history, front)


def _from_export(location: Location) -> Trial:
    with as_checkpoint(location).as_directory() as folder:
        # Reading builds no module, so nothing that the export names is imported.
        solution, chosen = export.read(Path(folder), registry.MODULES.__getitem__, allow_imports=True)
    origin, front = solution.origin, solution.front
    config = {"env": origin.problem.env, "env_config": origin.env_config}
    history = [Snapshot(solution.env_steps, front.points)]
    trial = Trial(location, origin.algorithm, config, origin.problem.gamma, history, front)
    return dataclasses.replace(
        trial, checkpoint=location, saved_front=front, episodes=solution.episodes, is_agent=chosen is not None
    )


def _latest_export(checkpoints: Sequence[Location], last_steps: int) -> Trial | None:
    """A killed run can leave a half-written checkpoint, or one that is numbered above the resumed run's."""
    found, failure = [], None
    for checkpoint in reversed(checkpoints):
        try:
            found.append(_from_export(checkpoint))
        except FileNotFoundError:
            continue
        except ValueError as error:
            failure = failure or error
            continue
        if found[-1].history[0].env_steps >= last_steps:
            break
    if failure and not found:
        raise failure
    return max(found, key=lambda trial: trial.history[0].env_steps, default=None)


def _from_folder(folder: Location) -> Trial | None:
    checkpoints = [child for child in folder.children() if child.name.startswith("checkpoint_")]
    if not (results := list(_logged(folder))):
        return _latest_export(checkpoints, 0)
    algorithm = folder.name.split("_")[0]  # Tune names a trial's folder after its trainable
    logged = trial_of_results(algorithm, json.loads((folder / _PARAMS).read()), results, folder)
    last_steps = logged.history[-1].env_steps
    if (saved := _latest_export(checkpoints, last_steps)) is None:
        is_stock = algorithm not in registry.ALGORITHMS
        return dataclasses.replace(logged, checkpoint=checkpoints[-1] if checkpoints and is_stock else None)
    history = dict(logged.history) | dict(saved.history)
    return dataclasses.replace(
        saved,
        folder=folder,
        config=logged.config,
        history=[Snapshot(steps, history[steps]) for steps in sorted(history)],
        front=logged.front if saved.history[0].env_steps < last_steps else saved.front,
    )


def _search(location: Location, depth: int = _DEEPEST_TRIAL) -> Iterator[Trial]:
    if (location / export.MANIFEST).exists():
        yield _from_export(location)
    elif (location / _PARAMS).exists():
        yield from filter(None, [_from_folder(location)])
    elif depth:
        for child in location.children():
            if child.is_folder() and not child.name.startswith("."):
                yield from _search(child, depth - 1)


def _locations(results: Any) -> Iterator[Location]:
    if isinstance(results, Location):
        yield results
    elif isinstance(results, str | os.PathLike):
        yield Location.of(results)
    elif isinstance(results, ExperimentAnalysis):
        yield from _locations(results.trials)
    elif hasattr(results, "storage"):  # one of Tune's trials
        yield Location(results.storage.storage_filesystem, results.path)
    elif hasattr(results, "path"):  # a Result or a Checkpoint
        yield Location(results.filesystem, results.path)
    elif isinstance(results, Iterable) or hasattr(results, "__getitem__"):
        for each in results:
            yield from _locations(each)
    else:
        raise TypeError(f"Expected Tune's results, or folders that hold them, not {type(results).__name__}.")


def read_trials(results: Any) -> list[Trial]:
    """From a `ResultGrid`, an `ExperimentAnalysis`, a folder of trials, a checkpoint, or a list of those."""
    trials: dict[str, Trial] = {}
    for location in _locations(results):
        if not location.exists():
            raise FileNotFoundError(f"There is no folder {location}.")
        folder = location.parent if location.name == export.MANIFEST else location
        trials |= {str(trial.folder): trial for trial in _search(folder)}
    if not trials:
        raise ValueError(
            f"No trial has reported a front in {results}. Give a run's folder or a checkpoint; "
            "stock algorithms need callbacks=ParetoCallback."
        )
    return list(trials.values())


def require_one_task(trials: Sequence[Trial]) -> None:
    if len(tasks := list(dict.fromkeys(trial.task for trial in trials))) > 1:
        raise ValueError(
            f"These trials' returns do not compare: some ran on {tasks[0]} and some on {tasks[1]}. "
            "Give the trials of one task."
        )


def by_task(trials: Iterable[Trial]) -> list[list[Trial]]:
    tasks: dict[str, list[Trial]] = {}
    for trial in trials:
        tasks.setdefault(trial.task, []).append(trial)
    return list(tasks.values())
