"""The figures that a reader can plot, sort and bound: each objective in plain units, and then the metrics."""

from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np

from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.units import figures, shared_axes
from rllib_pareto.report import traffic

_SHOWN_DIGITS = 4
_SPARE_DECIMALS = 3  # kept beyond those shown, for sorting and zooming


class Column(msgspec.Struct, rename="camel"):
    name: str
    unit: str
    decimals: int
    better: Literal["less", "more"] | None  # known for objectives only
    is_main: bool  # whether it is shown before the reader asks for all

    def rounded(self, value: float) -> float | None:
        return round(float(value), self.decimals + _SPARE_DECIMALS) if np.isfinite(value) else None


def decimals(values: np.ndarray) -> int:
    """Enough for four digits of a typical value, and fewer if the last would all be zeros."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    most = max(0, _SHOWN_DIGITS - 1 - int(np.floor(np.log10(np.median(sizes))))) if len(sizes) else 0
    exact = (count for count in range(most) if np.allclose(sizes, sizes.round(count), rtol=1e-6, atol=0))
    return next(exact, most)


class Columns:
    """Those of some fronts with the same objectives."""

    def __init__(self, fronts: Sequence[Front], is_traffic: bool) -> None:
        self.axes = shared_axes(fronts)
        named = {front.metric_column(name): name for front in fronts for name in front.metrics.names}
        self._metrics = {
            column: name
            for column, name in named.items()
            if column not in {axis.column for axis in self.axes}
        }
        values = np.concatenate([self.values(front) for front in fronts]).T
        self.records = [
            Column(axis.column, axis.unit, decimals(column), "less" if axis.is_plain else "more", True)
            for axis, column in zip(self.axes, values, strict=False)
        ]
        for (title, name), column in zip(self._metrics.items(), values[len(self.axes) :], strict=True):
            unit, is_main = (traffic.unit_of(name), traffic.is_main(name)) if is_traffic else ("", True)
            self.records.append(Column(title, unit, decimals(column), None, is_main))

    def values(self, front: Front) -> np.ndarray:
        """(points, columns), with NaN for a metric that a point lacks."""
        metrics = [[row.get(name, np.nan) for name in self._metrics.values()] for row in front.metrics]
        shaped = np.array(metrics, float).reshape(len(front), len(self._metrics))
        return np.hstack([figures(front, self.axes).values, shaped])

    def rounded(self, rows: np.ndarray) -> list[list[float | None]]:
        """Rows of values, or of the objectives' standard errors, as the page gets them."""
        return [list(map(Column.rounded, self.records, row)) for row in rows]
