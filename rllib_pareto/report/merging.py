"""The front across trials."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rllib_pareto.pareto.front import Front
from rllib_pareto.report.trials import Trial, read_trials, require_one_task


class Source(NamedTuple):
    """Where a merged point came from: a trial, and the row of that trial's own front."""

    trial: Trial
    row: int


def merge(trials: Sequence[Trial]) -> tuple[Front, list[Source]]:
    require_one_task(trials)
    # Of equal points the first stays, so those that `load_policy` can run come first.
    ordered = sorted(trials, key=lambda trial: trial.saved_front is None)
    fronts = [trial.saved_front or trial.front for trial in ordered]
    sources = [
        Source(trial, row) for trial, front in zip(ordered, fronts, strict=True) for row in range(len(front))
    ]
    pool = Front.concatenate(fronts)
    pool.labels = [str(source.trial.checkpoint or source.trial.folder) for source in sources]
    rows = pool.best_rows()
    return pool.take(rows), [sources[row] for row in rows]


def merge_fronts(results: Any) -> Front:
    """The non-dominated points of all trials. Each label is the point's checkpoint, else its folder.

    `results` is a `ResultGrid`, an `ExperimentAnalysis`, a folder of trials, or a list of those.
    """
    return merge(read_trials(results))[0]
