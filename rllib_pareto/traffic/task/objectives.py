"""Reward vectors: the built-in costs, negated, and users' own functions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic.task.readings import Readings
from rllib_pareto.traffic.task.records import Control

Objective = str | Callable[[Readings], Any]


def name_of(item: Any) -> str:
    return getattr(item, "__name__", type(item).__name__) if callable(item) else str(item)


class Objectives:
    def __init__(
        self, objectives: list[Objective], cost_names: list[str], control: Control, readings: Readings
    ) -> None:
        self.names = [name_of(objective) for objective in objectives]
        for objective, name in zip(objectives, self.names, strict=True):
            if not callable(objective) and objective not in cost_names:
                raise unknown_name("traffic objective", name, cost_names)
            if self.names.count(name) > 1:
                raise ValueError(f"Two objectives are called {name!r}")
        self._columns = np.array([0 if callable(item) else cost_names.index(item) for item in objectives])
        self._own = {column: item for column, item in enumerate(objectives) if callable(item)}
        self._costs, self._readings = control.costs[:-1], readings

    @property
    def are_built_in(self) -> bool:
        return not self._own

    def of_costs(self, costs: np.ndarray) -> np.ndarray:
        """The built-in objectives. The last axis runs over the costs, and then over the objectives."""
        return 0.0 - costs.take(self._columns, axis=-1)  # plain negation would give -0.0

    def __call__(self) -> np.ndarray:
        """(agents, objectives), for the interval that has just been closed."""
        rewards = self.of_costs(self._costs)
        for column, objective in self._own.items():
            values = np.asarray(objective(self._readings), float)
            if values.size != len(rewards) or not np.isfinite(values).all():
                raise ValueError(
                    f"The objective {self.names[column]!r} must give one finite number for each of the "
                    f"{len(rewards)} agents, but at {self._readings.time:g} s it gave {values}"
                )
            rewards[:, column] = values.ravel()
        return rewards
