"""A ring of transitions in numpy arrays."""

from typing import Any

import numpy as np

from rllib_pareto.core.model import Arrays
from rllib_pareto.core.state import Stateful

DEFAULT_ROWS, _DEFAULT_BYTES = 200_000, 2**29


class ReplayBuffer(Stateful):
    """Grows as it fills. Without a capacity it takes `default_rows` or 512 MiB, whichever is less."""

    saved = ("columns", "added", "capacity")

    def __init__(self, capacity: int | None, default_rows: int = DEFAULT_ROWS) -> None:
        self.capacity, self.default_rows = capacity or 0, default_rows
        self.columns: Arrays = {}
        self.added = 0

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def set_state(self, state: dict[str, Any]) -> None:
        """The capacity of this run holds, and the latest rows that fit are kept."""
        wanted = self.capacity
        super().set_state(state)
        if wanted and wanted != self.capacity:
            rows = (
                self.take(np.arange(self.added - min(len(self), wanted), self.added)) if len(self) else None
            )
            self.capacity, self.columns, self.added = wanted, {}, 0
            if rows:
                self.add(rows)

    def add(self, rows: Arrays) -> None:
        """A new column is zero in the rows that came before it."""
        if not self.capacity:
            row_bytes = sum(column[0].nbytes for column in rows.values())
            self.capacity = min(self.default_rows, _DEFAULT_BYTES // row_bytes)
        count, allocated = len(next(iter(rows.values()))), len(next(iter(self.columns.values()), ()))
        for name, column in rows.items():
            if name not in self.columns:
                self.columns[name] = np.zeros((allocated, *column.shape[1:]), column.dtype)
        if allocated < min(self.added + count, self.capacity):
            more = min(max(2 * allocated, self.added + count), self.capacity) - allocated
            for name, column in self.columns.items():
                self.columns[name] = np.concatenate(
                    [column, np.zeros((more, *column.shape[1:]), column.dtype)]
                )
        places = np.arange(self.added, self.added + count) % self.capacity
        for name, column in rows.items():
            self.columns[name][places] = column
        self.added += count

    def draw(self, count: int, rng: np.random.Generator, latest: int) -> np.ndarray:
        """Row numbers, uniformly from the `latest` rows. Rows are numbered in the order they were added."""
        return self.added - 1 - rng.integers(min(latest, len(self)), size=count)

    def take(self, rows: np.ndarray) -> Arrays:
        return {name: column.take(rows % self.capacity, axis=0) for name, column in self.columns.items()}
