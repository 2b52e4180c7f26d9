"""Means and intervals over seeds, under one reference point."""

import dataclasses
import itertools
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from ray.tune.utils import flatten_dict
from scipy import stats

from rllib_pareto.pareto.files import read_points
from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.indicators import as_vector, hypervolume
from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.pareto.tables import write_csv
from rllib_pareto.report.trials import Snapshot, Trial, read_trials, require_one_task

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


def figure_text(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.5g}"


def error_text(value: float) -> str:
    return figure_text(float(f"{value:.2g}"))


@dataclasses.dataclass
class Comparison:
    """`table` has a row per group: each indicator's mean, and in `<name>_ci` half its 95% interval.

    `curves` holds the same for the hypervolume, by group and env step. One run has no interval (NaN).
    """

    table: pd.DataFrame
    curves: pd.DataFrame
    ref_point: list[float]
    fronts: dict[str, list[Front]]  # each group's runs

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
        return (
            f"Means over runs with {CONFIDENCE:.0%} Student's t intervals. Reference point {self.ref_point}."
        )

    def to_csv(self, path: str | Path | IO[str]) -> None:
        write_csv(self.table.assign(ref_point=json.dumps(self.ref_point)), path)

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

        return plot_curves(self.curves, ax)


def _mean_and_interval(values: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Over the first axis."""
    runs = np.asarray(values, float)
    if len(runs) < 2:
        return runs[0], np.full_like(runs[0], np.nan)
    spread = (runs - runs[0]).std(axis=0, ddof=1)  # centred, so that equal runs give exactly 0
    return runs.mean(axis=0), stats.t.ppf((1 + CONFIDENCE) / 2, len(runs) - 1) * spread / np.sqrt(len(runs))


def _settings(trial: Trial) -> dict[str, str]:
    flat = flatten_dict(trial.config) | {"algorithm": trial.algorithm}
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


def _curve(run: Run, ref_point: np.ndarray) -> pd.Series:
    """Hypervolume by env steps. Pooled trials advance together, and their steps add up."""
    curve, latest = {}, dict[int, Snapshot]()
    events = sorted((each.env_steps, i, each) for i, trial in enumerate(run) for each in trial.history)
    for _, together in itertools.groupby(events, key=lambda event: event[0]):
        latest |= {i: snapshot for _, i, snapshot in together}
        points = np.concatenate([snapshot.points for snapshot in latest.values()])
        curve[sum(snapshot.env_steps for snapshot in latest.values())] = hypervolume(points, ref_point)
    return pd.Series(curve)


def _mean_curve(name: str, runs: Sequence[Run], ref_point: np.ndarray) -> pd.DataFrame:
    """A run's latest front stands until its next, and after its end."""
    aligned = pd.concat([_curve(run, ref_point) for run in runs], axis=1).sort_index().ffill().dropna()
    aligned = aligned.iloc[np.unique(np.linspace(0, len(aligned) - 1, _CURVE_POINTS).round().astype(int))]
    mean, half = _mean_and_interval(aligned.to_numpy().T)
    return pd.DataFrame(
        {"group": name, "env_steps": aligned.index, "hypervolume": mean, "hypervolume_ci": half}
    )


def compare_trials(
    trials: Sequence[Trial],
    by: str | Sequence[str] | None = None,
    ref_point: ArrayLike | None = None,
    reference_front: Any = None,
) -> Comparison:
    require_one_task(trials)
    pool = Front.concatenate([trial.front for trial in trials])
    assert pool.ref_point is not None  # every result records one
    reference = as_vector(
        pool.ref_point if ref_point is None else ref_point, len(pool.objectives), "ref_point"
    )
    pool.hypervolume(reference)  # warns if it is 0
    if isinstance(reference_front, str | Path):
        reference_front = read_points(reference_front, pool.objectives)
    groups, rows, fronts = _groups(trials, by), [], {}
    for name, runs in groups.items():
        fronts[name] = [Front.concatenate([trial.front for trial in run]).non_dominated() for run in runs]
        scores = [
            _scores(front, reference, reference_front, sum(trial.history[-1].env_steps for trial in run))
            for front, run in zip(fronts[name], runs, strict=True)
        ]
        row: dict[str, Any] = {"group": name, "runs": len(runs)}
        for indicator, values in pd.DataFrame(scores).items():
            row[str(indicator)], row[f"{indicator}_ci"] = map(float, _mean_and_interval(values))
        rows.append(row)
    curves = pd.concat(
        [_mean_curve(name, runs, reference) for name, runs in groups.items()], ignore_index=True
    )
    return Comparison(pd.DataFrame(rows), curves, reference.tolist(), fronts)


def _scores(front: Front, ref_point: np.ndarray, reference_front: Any, env_steps: int) -> dict[str, float]:
    front.ref_point = ref_point
    indicators = front.indicators(reference_front)
    scores = {"env_steps": env_steps, "hypervolume": indicators.pop("hypervolume"), **indicators}
    if "travel_time" in front.metrics.names:
        scores["best_travel_time"] = np.nanmin(front.metrics["travel_time"])
    return scores


def compare(
    results: Any,
    by: str | Sequence[str] | None = None,
    ref_point: ArrayLike | None = None,
    reference_front: Any = None,
) -> Comparison:
    """Score the last front of every trial in `results` (as for `merge_fronts`), and average over seeds.

    `by` names "algorithm" or config keys; by default it is the algorithm and every setting that varies.
    Trials that differ only in `reward_weights` are one run, with their points pooled and their steps added.
    `ref_point` defaults to the lowest of the trials' own. `reference_front` is points, a `Front` or a file.
    """
    return compare_trials(read_trials(results), by, ref_point, reference_front)
