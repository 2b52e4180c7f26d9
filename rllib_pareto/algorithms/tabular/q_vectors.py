"""The module of the algorithms that keep one Q-vector per action."""

from typing import Any, ClassVar

import numpy as np

from rllib_pareto.algorithms.tabular import maths
from rllib_pareto.algorithms.tabular.learning import QVectorUpdater
from rllib_pareto.algorithms.tabular.previewing import QVectorExplorer
from rllib_pareto.algorithms.tabular.states import Column, TableModule
from rllib_pareto.core.model import Arrays
from rllib_pareto.pareto import sets
from rllib_pareto.pareto.indicators import as_vector, non_dominated_mask, ranges

_ARCHIVE_SIZE = 128


class QVectorModule(TableModule):
    """Q-vectors, what each action was seen to do, and an archive of the best returns met in training."""

    explorer_class = QVectorExplorer
    updater_class = QVectorUpdater
    # Whether the archive holds greedy policies as routes of (state, action), or only episodes' returns.
    keeps_routes: ClassVar[bool]

    def make_rule(self) -> maths.Rule:
        raise NotImplementedError

    def rule_of(
        self, choice: int, target: int, weights: np.ndarray | None = None, anchor: np.ndarray | None = None
    ) -> maths.Rule:
        weights = np.ones((1, self.n_objectives)) if weights is None else weights
        anchor = self.reference if anchor is None else anchor
        rows = np.array(weights, float, order="C")
        lr, terminal_lr = self.settings.lr, self.settings.terminal_lr
        rates = lr, lr if terminal_lr is None else terminal_lr
        return maths.Rule(choice, target, *rates, rows, anchor, np.zeros(self.n_actions))

    def columns(self) -> dict[str, Column]:
        self.scale = np.array(self.problem.ceiling) - self.reference
        self.rule = self.make_rule()
        self.archive, self.routes = np.zeros((0, self.n_objectives)), list[np.ndarray]()
        given = self.settings.initial_values
        initial = as_vector(
            self.problem.ceiling if given is None else given, self.n_objectives, "initial_values"
        )
        return {
            "values": Column((len(self.rule.weights), self.n_actions, self.n_objectives), float, initial),
            "tries": Column((self.n_actions,), np.int64, 0),
            "rewards": Column((self.n_actions, self.n_objectives), float, 0.0),
            "successors": Column((self.n_actions,), np.int64, maths.UNTRIED),
        }

    def bind(self) -> None:
        tables = self.tables
        self.values = tables["values"]
        self.table = maths.Table(self.values, tables["legal"])
        self.model = maths.Model(tables["tries"], tables["rewards"], tables["successors"])
        previewed = getattr(self, "preview", self.values[:0])
        self.preview = np.concatenate([previewed, self.values[len(previewed) :]])

    def refresh_preview(self, states: np.ndarray) -> None:
        rows = states if len(states) < len(self.values) else slice(None)
        self.preview[rows] = self.values[rows]

    def remember(self, point: np.ndarray, route: np.ndarray) -> None:
        points, routes = np.vstack([self.archive, point]), [*self.routes, route.copy()]
        rows = np.flatnonzero(non_dominated_mask(points))
        if len(rows) > _ARCHIVE_SIZE:
            rows = np.sort(rows[sets.thin(points[rows], _ARCHIVE_SIZE, ranges(points))])
        self.archive, self.routes = points[rows], [routes[row] for row in rows]

    def non_dominated_actions(self, observation: Any) -> np.ndarray:
        """Mask of the tried actions that no other tried action dominates in the first table."""
        q, tried = self.q_values(observation), self.model.tries[self.find(observation)] > 0
        return np.array(
            [tried[action] and not sets.is_dominated(q, action, tried) for action in range(len(q))]
        )

    def q_values(self, observation: Any, table: int = 0) -> np.ndarray:
        """Shape (actions, objectives): estimates of discounted returns, not executed ones."""
        return self.values[self.known_state(observation), table].copy()

    def get_arrays(self) -> Arrays:
        return super().get_arrays() | {
            "archive": self.archive.copy(),
            "routes": np.concatenate([np.zeros((0, 2), np.int64), *self.routes]),
            "route_lengths": np.array([len(route) for route in self.routes], np.int64),
        }

    def set_arrays(self, arrays: Arrays) -> None:
        self.preview = self.preview[:0]
        super().set_arrays(arrays)
        self.archive = arrays["archive"].copy()
        self.routes = np.split(arrays["routes"].copy(), np.cumsum(arrays["route_lengths"]))[:-1]
