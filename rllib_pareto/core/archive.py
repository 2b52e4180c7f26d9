"""The non-dominated returns met so far, each with whatever produced it."""

from typing import Generic, TypeVar

import numpy as np

from rllib_pareto.pareto import sets
from rllib_pareto.pareto.indicators import non_dominated_mask, ranges

Item = TypeVar("Item")

SLACK = 1e-9  # a return that is better by a smaller share than this is rounding error


def thinned_rows(points: np.ndarray, limit: int) -> np.ndarray:
    """At most `limit` row numbers, in order, whose points cover the others as well as can be."""
    if len(points) <= limit:
        return np.arange(len(points))
    return np.sort(sets.thin(np.ascontiguousarray(points), limit, ranges(points)))


class Archive(Generic[Item]):
    def __init__(self, objectives: int, limit: int = 128) -> None:
        self.points, self.limit = np.zeros((0, objectives)), limit
        self.items: list[Item] = []

    def __len__(self) -> int:
        return len(self.items)

    def covers(self, point: np.ndarray) -> bool:
        return sets.is_covered(self.points, np.ascontiguousarray(point), SLACK)

    def add(self, point: np.ndarray, item: Item) -> None:
        points, items = np.vstack([self.points, point]), [*self.items, item]
        rows = np.flatnonzero(non_dominated_mask(points))
        rows = rows[thinned_rows(points[rows], self.limit)]
        self.points, self.items = points[rows], [items[row] for row in rows]
