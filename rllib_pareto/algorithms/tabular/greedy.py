"""Policies that are greedy on a table: today's for each table, and the best that training met."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from rllib_pareto.algorithms.tabular import rules
from rllib_pareto.algorithms.tabular.actor import TableActor
from rllib_pareto.algorithms.tabular.model import RULED_OUT
from rllib_pareto.algorithms.tabular.q_vectors import QVectorModel
from rllib_pareto.compiled import bind
from rllib_pareto.core.preferences import GreedyTable, Preference, TargetReturn, Weights


class GreedyActor(TableActor):
    """A target return names an archived policy. It keeps to its route, and off it follows table 0."""

    def __init__(self, model: Any, preference: Preference, slots: int) -> None:
        self.paths = rules.new_paths(slots, model.n_objectives)
        super().__init__(model, preference, slots)
        self.route = model.route_of(self.preference)
        self.table = self.preference.index if isinstance(self.preference, GreedyTable) else 0
        fixed = model.values, model.experience.tries, model.parameters, self.table
        self._greedy = bind(model.kernels.greedy_action, *fixed, then=(self.paths[0], 0))

    def reset(self) -> None:
        self.paths[:, -1] = 0

    def current_preference(self, slots: list[int], rows: np.ndarray) -> Preference:
        return _OnRoute(self.table, self.paths[slots], self.route)

    def record(self, slots: list[int], estimates: list[int | None], actions: list[int]) -> None:
        for slot, state, action in zip(slots, estimates, actions, strict=True):
            if state is not None and state not in self.route and self.model.experience.tries[state, action]:
                rules.extend_path(self.paths[slot], self.model.values[state, self.table, action])

    def choose(self, slot: int, state: int | None) -> int:
        if state is None:
            return rules.UNTRIED
        return self.route[state] if state in self.route else self._greedy(self.paths[slot], state)


@dataclasses.dataclass(frozen=True, eq=False)
class _OnRoute(GreedyTable):
    route: dict[int, int] = dataclasses.field(default_factory=dict)


class GreedyModel(QVectorModel):
    keeps_routes = True
    actor_class = GreedyActor

    def adopt(self, preference: Preference) -> Preference:
        is_foreign = isinstance(preference, GreedyTable) and preference.index >= len(self.parameters.weights)
        return GreedyTable(0) if is_foreign or isinstance(preference, Weights) else preference

    def route_of(self, preference: Preference) -> dict[int, int]:
        """Each state's action on the route of the archived policy whose return is nearest the target."""
        if isinstance(preference, _OnRoute):
            return preference.route
        if not isinstance(preference, TargetReturn) or not len(self.archive):
            return {}
        nearest = np.linalg.norm((self.archive.points - preference.vector) / self.scale, axis=1).argmin()
        return dict(self.archive.items[nearest].tolist())

    def action_scores(self, estimates: list[int | None], preference: Preference) -> np.ndarray:
        scores = self.table_scores(self.kernels.greedy_scores, self.experience.tries, estimates, preference)
        route = self.route_of(preference)
        for row, state in enumerate(estimates):
            if state in route:
                scores[row] = np.arange(self.n_actions) == route[state]
        return np.maximum(scores, RULED_OUT)

    def preferences(self, starts: Sequence[Any], limit: int) -> Sequence[Preference]:
        archived = list(map(TargetReturn, self.archive.points)) if self.settings.archive else []
        return [*archived, *map(GreedyTable, range(len(self.parameters.weights)))]
