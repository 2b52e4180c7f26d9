"""The front across trials. Validation figures pick its points, so that their scores stay unbiased."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.pareto.front import Front
from rllib_pareto.report.reading import read_trials
from rllib_pareto.report.trials import Trial, require_one_task


class Source(NamedTuple):
    """Where a merged point came from: a trial, and the row of that trial's own front."""

    trial: Trial
    row: int


def pool(trials: Sequence[Trial], fronts: Sequence[Front]) -> tuple[Front, list[Source]]:
    """The best points of a front from each trial. A lone front stays as it is, with the same indices."""
    pairs = list(zip(trials, fronts, strict=True))
    sources = [Source(trial, row) for trial, front in pairs for row in range(len(front))]
    everything = Front.concatenate(fronts)
    if len(fronts) == 1:
        return everything, sources
    # A point validated on lighter traffic must not oust one validated on heavier traffic.
    kinds = np.repeat([trial.picked_on(front) for trial, front in pairs], list(map(len, fronts)))
    rivals = [np.flatnonzero(kinds == kind) for kind in dict.fromkeys(kinds)]
    best = [row for rows in rivals for row in rows[everything.take(rows).best_rows()]]
    best.sort(key=lambda row: everything.points[row].tolist())
    return everything.take(best), [sources[row] for row in best]


def merge(trials: Sequence[Trial]) -> tuple[Front, list[Source]]:
    require_one_task(trials)
    # Of equal points the first stays, so those that `load_policy` can run come first.
    ordered = sorted(trials, key=lambda trial: trial.saved_front is None)
    front, sources = pool(ordered, [trial.saved_front or trial.front for trial in ordered])
    front.labels = [str(source.trial.checkpoint or source.trial.folder) for source in sources]
    return front, sources


def headline_row(front: Front, metric: str) -> int:
    """The point that had the least of a metric on the episodes that pick."""
    return int(np.nan_to_num(front.for_picking.metrics[metric], nan=np.inf).argmin())


def merge_fronts(results: Any) -> Front:
    """The points of all trials that none dominates in validation, with their scores on other episodes.

    Each label is the point's checkpoint, else its folder. `results` is a `ResultGrid`, an
    `ExperimentAnalysis`, a folder of trials, or a list of those.
    """
    return merge(read_trials(results))[0]
