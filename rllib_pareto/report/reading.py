"""What Tune's trials left on disk. Only JSON and arrays are read, so results from anyone are safe to open."""

import dataclasses
import json
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rllib_pareto import registry
from rllib_pareto.core.storage import Location
from rllib_pareto.inference import export, pretrained
from rllib_pareto.inference.loading import read_export
from rllib_pareto.report.text import scored_on
from rllib_pareto.report.trials import Trial, trial_of_results

_RESULTS, _PARAMS = "result.json", "params.json"
_DEEPEST_TRIAL = 3  # folders below the one given
_WHAT_TO_GIVE = "Give a run's folder or a checkpoint; stock algorithms need callbacks=ParetoCallback."


def _logged(folder: Location) -> Iterator[dict[str, Any]]:
    for line in (folder / _RESULTS).read().splitlines() if (folder / _RESULTS).exists() else ():
        try:
            result = json.loads(line)
        except ValueError:
            continue  # a killed run leaves half a line
        if "pareto" in result:
            yield {"pareto": result["pareto"]}


def _from_export(location: Location) -> Trial:
    solution, chosen = read_export(location)
    run, front = solution.run, solution.front
    front.scored_on = scored_on(front)
    limit = next(iter(run.specs.values())).settings.get("max_episode_steps")
    return Trial(
        location,
        run.algorithm,
        {"env": run.env.name, "env_config": run.env_config, "max_episode_steps": limit},
        run.env.gamma,
        {solution.env_steps: front},
        run.env.headline_metric,
        checkpoint=location,
        saved_front=front,
        episodes=solution.episodes,
        is_agent=chosen is not None,
    )


def _latest_export(checkpoints: Sequence[Location], last_steps: int) -> Trial | None:
    """A killed run can leave a half-written checkpoint, or one that is numbered above the resumed run's."""
    found, unusable, failure = [], [], None
    for checkpoint in reversed(checkpoints):
        try:
            found.append(_from_export(checkpoint))
        except FileNotFoundError:
            unusable.append(checkpoint)
            continue
        except ValueError as error:
            unusable.append(checkpoint)
            failure = failure or error
            continue
        if found[-1].env_steps >= last_steps:
            break
    if not found:
        if failure:
            raise failure
        return None
    latest = max(found, key=lambda trial: trial.env_steps)
    latest.notes = [
        f"The checkpoint {each} is damaged or incomplete, so the older {latest.folder.name}, "
        f"of step {latest.env_steps:,}, stands in for it."
        for each in unusable
        if each.name > latest.folder.name
    ]
    return latest


def _from_folder(folder: Location) -> Trial | None:
    checkpoints = [child for child in folder.children() if child.name.startswith("checkpoint_")]
    if not (results := list(_logged(folder))):
        return _latest_export(checkpoints, 0)
    algorithm = folder.name.split("_")[0]  # Tune names a trial's folder after its trainable
    logged = trial_of_results(algorithm, json.loads((folder / _PARAMS).read()), results, folder)
    if saved := _latest_export(checkpoints, logged.env_steps):
        history = dict(sorted((logged.history | saved.history).items()))
        return dataclasses.replace(
            saved,
            folder=folder,
            config=logged.config,
            history=history,
            headline_metric=logged.headline_metric,
            picking_steps=logged.picking_steps,
        )
    if checkpoints and algorithm in registry.ALGORITHMS:
        logged.notes = [
            f"The checkpoint {checkpoints[-1]} is damaged or incomplete, so its points cannot run."
        ]
    elif checkpoints:  # a stock algorithm's hold no export
        logged.checkpoint = checkpoints[-1]
    return logged


def _search(location: Location, depth: int = _DEEPEST_TRIAL) -> Iterator[Trial | Location]:
    """The trials, and the folders of those that have no front."""
    if (location / export.MANIFEST).exists():
        yield _from_export(location)
    elif (location / _PARAMS).exists():
        yield _from_folder(location) or location
    elif depth:
        for child in location.children():
            if child.is_folder() and not child.name.startswith("."):
                yield from _search(child, depth - 1)


def _in_folder(location: Location) -> list[Trial | Location]:
    if not location.exists():
        raise FileNotFoundError(f"There is no folder {location}.")
    if location.name == export.MANIFEST:
        location = location.parent
    elif not location.is_folder():
        raise ValueError(
            f"{location} is a file, not a run's folder or a checkpoint. "
            "Give a file of points among the others (--other NAME=FILE), "
            "or as reference_front (--reference-front)."
        )
    found = list(_search(location))
    if not any(isinstance(each, Trial) for each in found):
        raise ValueError(f"No trial has reported a front in {location}. {_WHAT_TO_GIVE}")
    return found


def _found(results: Any) -> Iterator[Trial | Location]:
    """Tune's classes are told by their attributes, so that reading folders needs no Ray."""
    if isinstance(results, Location):
        yield from _in_folder(results)
    elif isinstance(results, str | os.PathLike):
        yield from _in_folder(Location.of(pretrained.resolved(results)))
    elif hasattr(results, "trials"):  # an ExperimentAnalysis
        yield from _found(results.trials)
    elif hasattr(results, "path"):  # a Trial, a Result or a Checkpoint; a failed trial may have left nothing
        filesystem = results.storage.storage_filesystem if hasattr(results, "storage") else results.filesystem
        location = Location(filesystem, results.path)
        found = list(_search(location))
        if not found and "pareto" in (last := getattr(results, "last_result", {})):
            # Of several experiments in one run, Tune stores only the logs of those made in the same second.
            found = [trial_of_results(results.trainable_name, results.config, [last], location)]
        yield from found or [location]
    elif isinstance(results, Iterable) or hasattr(results, "__getitem__"):
        for each in results:
            yield from _found(each)
    else:
        raise ValueError(f"Expected Tune's results, or folders that hold them, not {type(results).__name__}.")


def read_trials(results: Any) -> list[Trial]:
    """From a `ResultGrid`, an `ExperimentAnalysis`, a folder of trials, a checkpoint, or a list of those.

    It warns of trials that it leaves out and of damaged checkpoints, which the trials' `notes` repeat.
    """
    found = list(_found(results))
    trials = list({str(each.folder): each for each in found if isinstance(each, Trial)}.values())
    if not trials:
        raise ValueError(f"No trial has reported a front in these results. {_WHAT_TO_GIVE}")
    if empty := [str(each) for each in found if isinstance(each, Location)]:
        trials[0].notes.append(f"These trials reported no front, and are left out: {', '.join(empty)}.")
    for note in (note for trial in trials for note in trial.notes):
        warnings.warn(note, stacklevel=2)
    return trials
