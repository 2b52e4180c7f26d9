"""Means and intervals over seeds, under one reference point."""

import dataclasses
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rllib_pareto.core.nested import flatten
from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.indicators import as_vector, hypervolume, hypervolume_is_approximate
from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.pareto.tables import write_csv
from rllib_pareto.report.known_fronts import known_points, uses_discounted
from rllib_pareto.report.merging import headline_row, pool
from rllib_pareto.report.reading import read_trials
from rllib_pareto.report.text import discount_note, error_text, figure_text, hypervolume_name, scored_on
from rllib_pareto.report.trials import Trial, require_one_task, trial_of_results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CONFIDENCE = 0.95
_WEIGHTS = "env_config/reward_weights"
_CURVE_POINTS = 200
_LATEX = str.maketrans(
    {symbol: f"\\{symbol}" for symbol in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
)

Run = list[Trial]  # one trial, or those that differ only in their reward weights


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

    def summary(self, plus_minus: str = "±") -> pd.DataFrame:
        """The table as text, with each mean and its interval in one cell."""
        text = self.table[["group", "runs"]].astype(str)
        for name in self.table.columns[2::2]:
            text[name] = [
                figure_text(mean) + ("" if np.isnan(half) else f" {plus_minus} {error_text(half)}")
                for mean, half in zip(self.table[name], self.table[f"{name}_ci"], strict=True)
            ]
        return text

    def __repr__(self) -> str:
        return f"{self.summary().to_string(index=False)}\n{self.caption}"

    @property
    def caption(self) -> str:
        estimates = " Hypervolumes are approximate." if self.hypervolume_is_approximate else ""
        return (
            f"Means over runs with {CONFIDENCE:.0%} Student's t intervals. Scored on {self.scored_on}. "
            f"Reference point {self.ref_point}.{estimates}"
            f"{discount_note(self.discounted, self.distances_are_discounted)}"
        )

    def to_csv(self, path: str | Path | IO[str]) -> None:
        """The table, and in further columns what the caption says."""
        labels = ("scored_on", "hypervolume_is_approximate", "discounted", "distances_are_discounted")
        columns = {name: getattr(self, name) for name in labels}
        write_csv(self.table.assign(ref_point=json.dumps(self.ref_point), **columns), path)

    def to_latex(self) -> str:
        """A `tabular` for the booktabs package."""
        text = self.summary(r"$\pm$")
        text["group"] = [name.translate(_LATEX) for name in text["group"]]
        text.columns = [name.translate(_LATEX) for name in text.columns]
        return (
            f"% {self.caption}\n{text.to_latex(index=False, column_format='l' + 'r' * (text.shape[1] - 1))}"
        )

    def plot(self, ax: Any = None) -> "Figure":
        """The learning curves."""
        from rllib_pareto.pareto.plot import plot_curves  # matplotlib is slow to import

        return plot_curves(self.curves, ax, hypervolume_name(self.hypervolume_is_approximate))


def _mean_and_interval(values: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Over the first axis."""
    from scipy.special import stdtrit  # Student's t quantile; slow to import

    runs = np.asarray(values, float)
    if len(runs) < 2:
        return runs[0], np.full_like(runs[0], np.nan)
    spread = (runs - runs[0]).std(axis=0, ddof=1)  # centred, so that equal runs give exactly 0
    return runs.mean(axis=0), stdtrit(len(runs) - 1, (1 + CONFIDENCE) / 2) * spread / np.sqrt(len(runs))


def _settings(trial: Trial) -> dict[str, str]:
    flat = flatten(trial.config) | {"algorithm": trial.algorithm}
    return {key: f"{value:.6g}" if isinstance(value, float) else str(value) for key, value in flat.items()}


def _varied(settings: Sequence[Mapping[str, str]]) -> list[str]:
    keys = dict.fromkeys(key for each in settings for key in each if key not in ("seed", _WEIGHTS))
    return [key for key in keys if len({each.get(key) for each in settings}) > 1]


def _groups(trials: Sequence[Trial], by: str | Sequence[str] | None) -> dict[str, list[Run]]:
    settings = [_settings(trial) for trial in trials]
    chosen = [key.replace(".", "/") for key in ([by] if isinstance(by, str) else by or ())]
    known = {key for each in settings for key in each}
    for key in set(chosen) - known:
        raise unknown_name("setting to compare by", key, sorted(known))
    own_keys = {
        name: ["algorithm", *_varied([each for each in settings if each["algorithm"] == name])]
        for name in {trial.algorithm for trial in trials}
    }
    groups: dict[str, dict[tuple[frozenset, int], Run]] = {}
    repeats: Counter[frozenset] = Counter()  # a repeat of the same settings is a run of its own
    for trial, own in zip(trials, settings, strict=True):
        keys = [key for key in chosen or own_keys[trial.algorithm] if key in own] or ["algorithm"]
        name = " ".join(own[key] if key == "algorithm" else f"{key}={own[key]}" for key in keys)
        repeats[whole := frozenset(own.items())] += 1
        run = frozenset(pair for pair in whole if pair[0] != _WEIGHTS), repeats[whole]
        groups.setdefault(name, {}).setdefault(run, []).append(trial)
    return {name: list(runs.values()) for name, runs in groups.items()}


def _history(run: Run, discounted: bool) -> dict[int, Front]:
    """A run's fronts by env steps. Pooled trials advance together, and their steps add up."""
    history, reached = {}, dict[int, int]()
    for steps in sorted({steps for trial in run for steps in trial.history}):
        reached |= {i: steps for i, trial in enumerate(run) if steps in trial.history}
        order = sorted(reached)
        front, _ = pool([run[i] for i in order], [run[i].history[reached[i]] for i in order])
        if not discounted or front.discounted is not None:  # older results lack them
            history[sum(reached.values())] = front.as_discounted() if discounted else front
    return history


def _mean_curve(name: str, histories: Sequence[Mapping[int, Front]], ref_point: np.ndarray) -> pd.DataFrame:
    """A run's latest front stands until its next, and after its end."""
    curves = [
        pd.Series({steps: hypervolume(front.points, ref_point) for steps, front in history.items()})
        for history in histories
    ]
    aligned = pd.concat(curves, axis=1).sort_index().ffill().dropna()
    aligned = aligned.iloc[np.unique(np.linspace(0, len(aligned) - 1, _CURVE_POINTS).round().astype(int))]
    mean, half = _mean_and_interval(aligned.to_numpy().T)
    return pd.DataFrame(
        {"group": name, "env_steps": aligned.index, "hypervolume": mean, "hypervolume_ci": half}
    )


def _scores(
    run: Run, front: Front, known: np.ndarray | None, distances_are_discounted: bool
) -> dict[str, float]:
    values = front.indicators() | ({} if known is None else front.distances(known, distances_are_discounted))
    scores = {
        "env_steps": sum(trial.env_steps for trial in run),
        "hypervolume": values["hypervolume"],
    } | values
    if (metric := run[0].headline_metric) in front.metrics.names:
        scores[f"best_{metric}"] = front.metrics[metric][headline_row(front, metric)]
    return {
        name: value for name, value in scores.items() if not isinstance(value, bool)
    }  # the caption has those


def compare_trials(
    trials: Sequence[Trial],
    by: str | Sequence[str] | None = None,
    ref_point: ArrayLike | None = None,
    reference_front: Any = None,
    discounted: bool | None = None,
) -> Comparison:
    require_one_task(trials)
    everything = Front.concatenate([trial.front for trial in trials])
    assert everything.ref_point is not None  # every result records one
    reference = as_vector(
        everything.ref_point if ref_point is None else ref_point, len(everything.objectives), "ref_point"
    )
    known = known_points(reference_front, everything.objectives, discounted)
    distances_are_discounted = uses_discounted(trials, known, discounted)
    if ref_point is not None or any(trial.config.get("ref_point") is not None for trial in trials):
        (everything.as_discounted() if discounted else everything).hypervolume(reference)  # warns if it is 0
    rows, curves, fronts, is_approximate = [], [], {}, False
    for name, runs in _groups(trials, by).items():
        histories = [_history(run, bool(discounted)) for run in runs]
        curves.append(_mean_curve(name, histories, reference))
        is_approximate |= any(
            hypervolume_is_approximate(front.points, reference)
            for each in histories
            for front in each.values()
        )
        fronts[name], scores = [history[max(history)] for history in histories], []
        for run, front in zip(runs, fronts[name], strict=True):
            front.ref_point = reference
            scores.append(_scores(run, front, known, distances_are_discounted))
        row: dict[str, Any] = {"group": name, "runs": len(runs)}
        for indicator, values in pd.DataFrame(scores).items():
            row[str(indicator)], row[f"{indicator}_ci"] = map(float, _mean_and_interval(values))
        rows.append(row)
    return Comparison(
        pd.DataFrame(rows),
        pd.concat(curves, ignore_index=True),
        reference.tolist(),
        fronts,
        scored_on(everything),
        is_approximate,
        bool(discounted),
        distances_are_discounted,
    )


def compare(
    results: Any,
    by: str | Sequence[str] | None = None,
    ref_point: ArrayLike | None = None,
    reference_front: Any = None,
    discounted: bool | None = None,
) -> Comparison:
    """Score the last front of every trial in `results` (as for `merge_fronts`), and average over seeds.

    `by` names "algorithm" or config keys; by default it is the algorithm and every setting that varies.
    Trials that differ only in `reward_weights` are one run, with their points pooled and their steps added.
    `ref_point` defaults to the lowest of the trials' own. `reference_front` is points, a `Front` or a file.
    `discounted` is as for `Front.indicators`.

    Without Tune, give `{name: runs}`, where a run is the list of what `train()` returned.
    """
    if isinstance(results, Mapping):
        trials = [trial_of_results(name, run[-1]["config"], run) for name in results for run in results[name]]
        return compare_trials(trials, by or "algorithm", ref_point, reference_front, discounted)
    return compare_trials(read_trials(results), by, ref_point, reference_front, discounted)
