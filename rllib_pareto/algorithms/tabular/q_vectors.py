"""The model of the algorithms that keep one Q-vector per action."""

from typing import Any, ClassVar

import numpy as np

from rllib_pareto.algorithms.tabular import rules
from rllib_pareto.algorithms.tabular.kernels import compile_rule
from rllib_pareto.algorithms.tabular.learning import QVectorUpdater
from rllib_pareto.algorithms.tabular.model import Column, TableModel
from rllib_pareto.algorithms.tabular.online import QVectorExplorer
from rllib_pareto.core.archive import Archive
from rllib_pareto.core.dominance import non_dominated_actions
from rllib_pareto.core.model import Arrays
from rllib_pareto.core.preferences import GreedyTable, Preference
from rllib_pareto.pareto.indicators import as_vector


class QVectorModel(TableModel):
    """Q-vectors, what each action was seen to do, and an archive of the best returns met in training."""

    explorer_class = QVectorExplorer
    updater_class = QVectorUpdater
    # Whether the archive holds greedy policies as routes of (state, action), or only episodes' returns.
    keeps_routes: ClassVar[bool]

    def rule(self) -> rules.Rule:
        raise NotImplementedError

    def table_weights(self) -> np.ndarray:
        """Shape (tables, objectives)."""
        return np.ones((1, self.n_objectives))

    def anchor(self) -> np.ndarray:
        """The point that the rule's choice measures from."""
        return self.reference

    def columns(self) -> dict[str, Column]:
        settings = self.settings
        self.scale = np.array(self.env.ceiling) - self.reference
        self.kernels = compile_rule(self.rule())
        weights = np.array(self.table_weights(), float, order="C")
        rates = settings.lr, settings.lr if settings.terminal_lr is None else settings.terminal_lr
        room = np.zeros(self.n_actions), np.zeros(self.n_objectives)
        self.parameters = rules.Parameters(*rates, weights, self.anchor(), *room)
        self.archive: Archive[np.ndarray] = Archive(self.n_objectives)
        given = self.env.ceiling if settings.initial_values is None else settings.initial_values
        initial = as_vector(given, self.n_objectives, "initial_values")
        self.online_values = np.zeros((0, len(weights), self.n_actions, self.n_objectives))
        return {
            "values": Column(self.online_values.shape[1:], float, initial),
            "tries": Column((self.n_actions,), np.int64, 0),
            "rewards": Column((self.n_actions, self.n_objectives), float, 0.0),
            "successors": Column((self.n_actions,), np.int64, rules.UNTRIED),
        }

    def bind(self) -> None:
        tables = self.tables
        self.values = tables["values"]
        self.table = rules.Table(self.values, tables["legal"])
        self.experience = rules.Experience(tables["tries"], tables["rewards"], tables["successors"])
        self.online_values = np.concatenate([self.online_values, self.values[len(self.online_values) :]])

    def refresh_online_values(self, states: np.ndarray) -> None:
        rows = states if len(states) < len(self.values) else slice(None)
        self.online_values[rows] = self.values[rows]

    def table_scores(
        self, kernel: Any, allowed: np.ndarray, states: list[int | None], preference: Preference
    ) -> np.ndarray:
        """What one of the rule's choices gives. A state never met scores all actions alike."""
        table = preference if isinstance(preference, GreedyTable) else GreedyTable(0)
        paths = rules.new_paths(len(states), self.n_objectives) if table.paths is None else table.paths
        scores, weights = np.zeros((len(states), self.n_actions)), self.parameters.weights[table.index]
        for state, path, out in zip(states, paths, scores, strict=True):
            if state is not None:
                kernel(
                    self.values[state, table.index],
                    allowed[state],
                    weights,
                    self.parameters.anchor,
                    path,
                    out,
                )
        return scores

    def exploration_scores(self, estimates: list[int | None], preference: Preference) -> np.ndarray:
        return self.table_scores(self.kernels.scores, self.table.legal, estimates, preference)

    def estimated_rewards(self, estimates: list[int | None]) -> np.ndarray:
        nothing = np.zeros((self.n_actions, self.n_objectives))
        return np.array([nothing if state is None else self.experience.rewards[state] for state in estimates])

    def non_dominated_actions(self, observation: Any) -> np.ndarray:
        """Mask of the tried actions that no other tried action dominates in the first table."""
        q, tried = self.q_values(observation), self.experience.tries[self.find(observation)] > 0
        return non_dominated_actions(q[None], tried[None])[0]

    def q_values(self, observation: Any, table: int = 0) -> np.ndarray:
        """Shape (actions, objectives): estimates of discounted returns, not measured ones."""
        return self.values[self.known_state(observation), table].copy()

    def get_arrays(self) -> Arrays:
        routes = self.archive.items
        return super().get_arrays() | {
            "archive": self.archive.points.copy(),
            "routes": np.concatenate([np.zeros((0, 2), np.int64), *routes]),
            "route_lengths": np.array([len(route) for route in routes], np.int64),
        }

    def set_arrays(self, arrays: Arrays) -> None:
        self.online_values = self.online_values[:0]
        super().set_arrays(arrays)
        self.archive.points = arrays["archive"].copy()
        self.archive.items = np.split(arrays["routes"].copy(), np.cumsum(arrays["route_lengths"]))[:-1]
