"""Learning curves: a run's fronts by env steps, and their mean hypervolume over runs."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.indicators import hypervolume
from rllib_pareto.report.groups import Run
from rllib_pareto.report.merging import pool
from rllib_pareto.report.statistics import mean_and_interval

_CURVE_POINTS = 200


def history(run: Run, discounted: bool, count_picking: bool) -> dict[int, Front]:
    """A run's fronts by env steps. Pooled trials advance together, and their steps add up."""
    fronts, reached = {}, dict[int, int]()
    for steps in sorted({steps for trial in run for steps in trial.history}):
        reached |= {i: steps for i, trial in enumerate(run) if steps in trial.history}
        order = sorted(reached)
        front, _ = pool([run[i] for i in order], [run[i].history[reached[i]] for i in order])
        picking = sum(run[i].picking_steps_at(reached[i]) for i in order) if count_picking else 0
        if not discounted or front.discounted is not None:  # older results lack them
            fronts[sum(reached.values()) + picking] = front.as_discounted() if discounted else front
    return fronts


def mean_curve(name: str, histories: Sequence[Mapping[int, Front]], ref_point: np.ndarray) -> pd.DataFrame:
    """A run's latest front stands until its next, and after its end."""
    curves = [
        pd.Series({steps: hypervolume(front.points, ref_point) for steps, front in fronts.items()})
        for fronts in histories
    ]
    aligned = pd.concat(curves, axis=1).sort_index().ffill().dropna()
    aligned = aligned.iloc[np.unique(np.linspace(0, len(aligned) - 1, _CURVE_POINTS).round().astype(int))]
    mean, half = mean_and_interval(aligned.to_numpy().T)
    return pd.DataFrame(
        {"group": name, "env_steps": aligned.index, "hypervolume": mean, "hypervolume_ci": half}
    )
