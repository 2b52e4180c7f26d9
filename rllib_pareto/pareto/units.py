"""Showing a front in plain units, where its env names a metric for an objective."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from rllib_pareto.pareto.front import Front


class PlainUnit(NamedTuple):
    """The metric that shows an objective. Less of it is better."""

    metric: str
    unit: str = ""


class Axis(NamedTuple):
    """One objective as people read it: its metric, or else its return."""

    column: str  # as `Front.column` takes it
    unit: str
    is_plain: bool

    @property
    def sign(self) -> int:
        """Times this, more is better."""
        return -1 if self.is_plain else 1

    @property
    def title(self) -> str:
        return f"{self.column} ({self.unit})" if self.unit else self.column


class Figures(NamedTuple):
    values: np.ndarray  # (points, objectives)
    stderr: np.ndarray


def shared_axes(fronts: Sequence["Front"]) -> list[Axis]:
    """An objective is in plain units if every point of every front has its metric."""
    first, axes = fronts[0], []
    for objective in first.objectives:
        plain = first.units.get(objective)
        if plain and all(plain.metric in row for front in fronts for row in front.metrics) and len(first):
            axes.append(Axis(first.metric_column(plain.metric), plain.unit, True))
        else:
            axes.append(Axis(objective, "", False))
    return axes


def figures(front: "Front", axes: Sequence[Axis]) -> Figures:
    values = front.points.copy()
    for index, axis in enumerate(axes):
        if axis.is_plain and len(front):
            values[:, index] = front.column(axis.column)
    return Figures(values, np.where([axis.is_plain for axis in axes], front.plain_stderr, front.stderr))
