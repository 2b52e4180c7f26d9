"""Means and intervals over seeds, under one reference point."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.indicators import as_vector, as_weights, hypervolume_is_approximate
from rllib_pareto.pareto.outside import returns_of
from rllib_pareto.pareto.tables import write_csv
from rllib_pareto.report import latex, statistics
from rllib_pareto.report.curves import history, mean_curve
from rllib_pareto.report.groups import group_runs
from rllib_pareto.report.merging import headline_row
from rllib_pareto.report.reading import read_trials
from rllib_pareto.report.text import (
    discount_note,
    error_text,
    figure_text,
    hypervolume_name,
    scored_on,
    steps_name,
    weights_note,
)
from rllib_pareto.report.trials import Trial, require_one_task, trial_of_results
from rllib_pareto.report.yardsticks import Yardsticks, known_points, outside_fronts, uses_discounted

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclasses.dataclass
class Comparison:
    """`table` has a row per group: each indicator's mean, and in `<name>_ci` half its 95% interval.

    `curves` holds the same for the hypervolume, by group and env step. One run has no interval (NaN).
    """

    table: pd.DataFrame
    curves: pd.DataFrame
    ref_point: list[float]
    fronts: dict[str, list[Front]]  # each group's runs
    scored_on: str  # which episodes gave the figures
    hypervolume_is_approximate: bool  # whether any, in the table or the curves, is an estimate
    discounted: bool  # whether all figures are of discounted returns
    distances_are_discounted: bool
    scores: pd.DataFrame  # a row per run: its group and its indicators
    others: list[str]  # the groups that were given as fronts, and so have no curve
    weights: list[list[float]] | None  # of the utilities, if they were given
    counts_picking: bool  # whether env steps include those that picked and scored the policies

    @property
    def indicators(self) -> list[str]:
        return list(self.scores.columns.drop("group"))

    def _runs(self, indicator: str) -> dict[str, np.ndarray]:
        return {
            name: runs.to_numpy(float) for name, runs in self.scores.groupby("group", sort=False)[indicator]
        }

    def best(self, indicator: str) -> list[str]:
        """The groups with the best mean."""
        return statistics.best_groups(self._runs(indicator), statistics.direction(indicator))

    @property
    def p_values(self) -> pd.DataFrame:
        """By group and indicator: Welch's test against the best group, with Holm's correction, else NaN."""
        tests = {
            name: statistics.p_values(self._runs(name), statistics.direction(name))
            for name in self.indicators
        }
        return pd.DataFrame(tests, index=self.table["group"], dtype=float)

    def summary(self, plus_minus: str = "±") -> pd.DataFrame:
        """The table as text, with each mean and its interval in one cell."""
        text = self.table[["group", "runs"]].astype(str)
        for name in self.indicators:
            text[name] = [
                ("n/a" if np.isnan(mean) else figure_text(mean))
                + ("" if np.isnan(half) else f" {plus_minus} {error_text(half)}")
                for mean, half in zip(self.table[name], self.table[f"{name}_ci"], strict=True)
            ]
        return text

    def __repr__(self) -> str:
        return f"{self.summary().to_string(index=False)}\n{self.caption}"

    @property
    def caption(self) -> str:
        estimates = " Hypervolumes are approximate." if self.hypervolume_is_approximate else ""
        others = f" The returns of {', '.join(self.others)} are taken as given." if self.others else ""
        reference = ", ".join(f"{value:.6g}" for value in self.ref_point)
        return (
            f"Means over runs with {statistics.CONFIDENCE:.0%} Student's t intervals. "
            f"Scored on {self.scored_on}.{others} Reference point [{reference}].{estimates}"
            f"{discount_note(self.discounted, self.distances_are_discounted)}{weights_note(self.weights)} "
            f"Steps are {steps_name(self.counts_picking)}."
        )

    def to_csv(self, path: str | Path | IO[str]) -> None:
        """The table, and in further columns the p-values and what the caption says."""
        labels = (
            "scored_on",
            "hypervolume_is_approximate",
            "discounted",
            "distances_are_discounted",
            "counts_picking",
        )
        table = self.table.join(self.p_values.drop(columns="env_steps").add_suffix("_p"), on="group").assign(
            ref_point=json.dumps(self.ref_point),
            weights=json.dumps(self.weights) if self.weights else "",
            **{name: getattr(self, name) for name in labels},
        )
        table.loc[table["group"].isin(self.others), "scored_on"] = "taken as given"
        write_csv(table, path)

    def to_latex(self, indicators: Sequence[str] | None = None, caption: bool = False) -> str:
        """A booktabs `tabular` of these indicators, or of all. `caption` puts it in a captioned `table`."""
        return latex.table(self, indicators, caption)

    @property
    def levels(self) -> dict[str, float]:
        """The mean hypervolume of each group that has no curve."""
        return self.table.set_index("group")["hypervolume"][self.others].to_dict()

    def plot(self, ax: Any = None) -> "Figure":
        """The learning curves, with a dashed line for each of the `others`."""
        from rllib_pareto.pareto.plot import plot_curves  # matplotlib is slow to import

        kind = "discounted " * self.discounted + hypervolume_name(self.hypervolume_is_approximate)
        return plot_curves(self.curves, ax, kind, steps_name(self.counts_picking), self.levels)


def _table(scores: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for name, runs in scores.groupby("group", sort=False):
        row: dict[str, Any] = {"group": name, "runs": len(runs)}
        for indicator, values in runs.drop(columns="group").items():
            row[str(indicator)], row[f"{indicator}_ci"] = map(float, statistics.mean_and_interval(values))
        rows.append(row)
    return pd.DataFrame(rows)


def _scores(
    front: Front, known: np.ndarray | None, distances_are_discounted: bool, weights: Any, metric: str | None
) -> dict[str, float]:
    values = front.indicators(weights=weights)
    if known is not None:
        values |= front.distances(known, distances_are_discounted, weights)
    scores = {"hypervolume": values["hypervolume"]} | values
    if metric in front.metrics.names:
        scores[f"best_{metric}"] = front.metrics[metric][headline_row(front, metric)]
    # The flags go in the caption.
    return {name: value for name, value in scores.items() if not isinstance(value, bool)}


def compare_trials(
    trials: Sequence[Trial],
    by: str | Sequence[str] | None = None,
    ref_point: ArrayLike | None = None,
    asked: Yardsticks = Yardsticks(),  # noqa: B008 (a tuple cannot change)
) -> Comparison:
    require_one_task(trials)
    everything, discounted = Front.concatenate([trial.front for trial in trials]), bool(asked.discounted)
    objectives = everything.objectives
    own = returns_of(everything, discounted).ref_point
    assert own is not None  # every result records one
    reference = as_vector(own if ref_point is None else ref_point, len(objectives), "ref_point")
    known = known_points(asked.reference_front, objectives, discounted)
    distances_are_discounted = uses_discounted(trials, known, asked.discounted)
    weights = None if asked.weights is None else as_weights(asked.weights, objectives).tolist()
    if ref_point is not None or any(trial.config.get("ref_point") is not None for trial in trials):
        returns_of(everything, discounted).hypervolume(reference)  # warns if it is 0

    histories = {
        name: [history(run, discounted, asked.count_picking) for run in runs]
        for name, runs in group_runs(trials, by).items()
    }
    last: dict[str, list[tuple[float, Front]]] = {
        name: [(max(run), run[max(run)]) for run in runs] for name, runs in histories.items()
    }
    others = outside_fronts(trials, known, asked)
    for name, fronts in others.items():
        if name in histories:
            raise ValueError(
                f"{name!r} names both a group of trials and one of the others. Rename the latter."
            )
        last[name] = [(np.nan, returns_of(front, discounted)) for front in fronts]
        # It warns if the volume is 0, as it is for costs that were not negated.
        Front.concatenate([front for _, front in last[name]]).hypervolume(reference)

    metric = next((trial.headline_metric for trial in trials if trial.headline_metric), None)
    # Under `discounted` the points are the discounted returns already.
    switches_for_distances, rows = distances_are_discounted and not discounted, []
    for name, runs in last.items():
        for steps, front in runs:
            front.ref_point = reference
            scores = _scores(front, known, switches_for_distances, weights, metric)
            rows.append({"group": name, "env_steps": steps} | scores)
    measured = [front for runs in histories.values() for run in runs for front in run.values()]
    measured += [front for name in others for _, front in last[name]]
    return Comparison(
        table=_table(pd.DataFrame(rows)),
        curves=pd.concat([mean_curve(*group, reference) for group in histories.items()], ignore_index=True),
        ref_point=reference.tolist(),
        fronts={name: [front for _, front in runs] for name, runs in last.items()},
        scored_on=scored_on(everything),
        hypervolume_is_approximate=any(
            hypervolume_is_approximate(each.points, reference) for each in measured
        ),
        discounted=discounted,
        distances_are_discounted=distances_are_discounted,
        scores=pd.DataFrame(rows),
        others=list(others),
        weights=weights,
        counts_picking=asked.count_picking,
    )


def compare(
    results: Any,
    by: str | Sequence[str] | None = None,
    ref_point: ArrayLike | None = None,
    reference_front: Any = None,
    discounted: bool | None = None,
    *,
    others: Mapping[str, Any] | None = None,
    weights: Any = None,
    count_picking: bool = False,
) -> Comparison:
    """Score the last front of every trial in `results` (as for `merge_fronts`), and average over seeds.

    `by` names "algorithm" or config keys; by default it is the algorithm and every setting that varies.
    Trials that differ only in `reward_weights` are one run, with their points pooled and their steps added.
    `ref_point` defaults to the lowest of the trials' own. `reference_front` is points, a `Front` or a file.
    `discounted` and `weights` are as for `Front.indicators`.

    `others` adds a row for each name: its value is points, a `Front` or a file, or a list with one per seed.
    `count_picking` adds the steps that picked and scored the policies to those that trained them.

    Without Tune, give `{name: runs}`, where a run is the list of what `train()` returned.
    """
    asked = Yardsticks(reference_front, discounted, others, weights, count_picking)
    if isinstance(results, Mapping):
        trials = [trial_of_results(name, run[-1]["config"], run) for name in results for run in results[name]]
        return compare_trials(trials, by or "algorithm", ref_point, asked)
    return compare_trials(read_trials(results), by, ref_point, asked)
