"""Means and intervals over runs, and whether a group is worse than the best by more than chance."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

CONFIDENCE = 0.95
SIGNIFICANCE = 0.05
_MORE_IS_BETTER = ("hypervolume", "cardinality", "expected_utility")
_ROUNDING = 1e-9  # relative; figures this close are equal


def direction(indicator: str) -> int:
    """1 if more is better, -1 if less is, and 0 for the budget, which nobody wins."""
    return 0 if indicator == "env_steps" else 1 if indicator in _MORE_IS_BETTER else -1


def mean_and_interval(values: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Over the first axis. The second result is half the width of Student's t interval."""
    from scipy.special import stdtrit  # Student's t quantile; slow to import

    runs = np.asarray(values, float)
    if len(runs) < 2:
        return runs[0], np.full_like(runs[0], np.nan)
    return runs.mean(axis=0), stdtrit(len(runs) - 1, (1 + CONFIDENCE) / 2) * _spread(runs) / np.sqrt(
        len(runs)
    )


def _spread(runs: np.ndarray) -> np.ndarray:
    return (runs - runs[0]).std(axis=0, ddof=1)  # centred, so that equal runs give exactly 0


def best_groups(runs: Mapping[str, np.ndarray], sign: int) -> list[str]:
    """Those with the best mean. There are none unless two groups have the figure."""
    means = {name: sign * each.mean() for name, each in runs.items() if not np.isnan(each).any()}
    if not sign or len(means) < 2:
        return []
    best = max(means.values())
    return [name for name, mean in means.items() if np.isclose(mean, best, rtol=_ROUNDING, atol=0)]


def _welch(first: np.ndarray, second: np.ndarray) -> float:
    from scipy.stats import ttest_ind_from_stats  # slow to import

    if not (_spread(first) or _spread(second)):
        return 0.0  # every run of one group beats every run of the other by the same amount
    summaries = [figure for runs in (first, second) for figure in (runs.mean(), _spread(runs), len(runs))]
    return float(ttest_ind_from_stats(*summaries, equal_var=False).pvalue)


def p_values(runs: Mapping[str, np.ndarray], sign: int) -> dict[str, float]:
    """Welch's two-sided t-test of each other group against the best, with Holm's correction.

    A test needs two runs on each side. Of groups that tie for the best, the one with the most runs stands.
    """
    winners = best_groups(runs, sign)
    best = max((runs[name] for name in winners), key=len, default=np.zeros(0))
    raw = {
        name: _welch(each, best)
        for name, each in runs.items()
        if name not in winners and min(len(each), len(best)) > 1 and not np.isnan(each).any()
    }
    rising = sorted(raw, key=raw.__getitem__)
    corrected = np.maximum.accumulate([raw[name] * (len(raw) - rank) for rank, name in enumerate(rising)])
    return dict(zip(rising, corrected.clip(max=1).tolist(), strict=True))
