"""PDQN on an episodic task: mutants of its best routes explore, and the routes are offered as policies.

Over a long route the gaps between actions are smaller than the surface's errors, so tracking alone loses
routes that training has found. A route stays on the front only until tracking does as well.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.algorithms.deep.routes import NO_ROUTE
from rllib_pareto.algorithms.deep.vector_updater import VectorUpdater
from rllib_pareto.algorithms.pdqn.surface import SurfaceEstimates, SurfaceModel
from rllib_pareto.core.actor import Actor
from rllib_pareto.core.archive import thinned_rows
from rllib_pareto.core.fragment import Fragment
from rllib_pareto.core.model import Arrays
from rllib_pareto.core.preferences import FixedRoute, Preference, TargetReturn
from rllib_pareto.pareto.indicators import non_dominated_mask

_MOST_ROUTES = 16
_STEPS_BETWEEN_CHOICES = 100
_FREE = -1  # in place of an action, once a route has run out


class Scored(NamedTuple):
    route: FixedRoute
    total: np.ndarray  # undiscounted, as the points of a front are


def best_routes(routes: list[Scored]) -> list[FixedRoute]:
    """The shortest wins a tie."""
    if not routes:
        return []
    routes = sorted(routes, key=lambda each: len(each.route.actions))
    totals = np.array([each.total for each in routes], float)
    rows = np.flatnonzero(non_dominated_mask(totals))
    return [routes[row].route for row in rows[thinned_rows(totals[rows], _MOST_ROUTES)]]


class PlanningUpdater(VectorUpdater):
    saved = (*VectorUpdater.saved, "parents", "chosen_at")

    def __init__(self, model: Any, seed: np.random.SeedSequence, device: Any = None) -> None:
        super().__init__(model, seed, device)
        self.parents: list[np.ndarray] = []
        self.chosen_at = -np.inf

    def _played(self) -> list[Scored]:
        return [
            Scored(FixedRoute(rows["actions"], returns[0]), rows["rewards"].sum(axis=0))
            for returns, rows in self.best.archive.items
            if rows
        ]

    def _repeated(self) -> list[Scored]:
        return [
            Scored(
                FixedRoute(route.actions, route.assured_return()),
                np.mean([rows["rewards"].sum(axis=0) for rows in route.rows], axis=0),
            )
            for route in map(self.trials.routes.__getitem__, self.trials.leaders)
        ]

    def observe(self, fragment: Fragment, rows: Arrays, is_warm: bool) -> bool:
        can_update, model = super().observe(fragment, rows, is_warm), self.model
        if can_update and model.steps >= self.chosen_at + _STEPS_BETWEEN_CHOICES:
            played, repeated = (
                best_routes(each) if self.trusts_routes else [] for each in (self._played(), self._repeated())
            )
            model.fixed_routes, self.chosen_at = repeated if model.has_luck else played, model.steps
            if self.settings.exploration == "directed":
                # A lucky episode will do as a parent, since its mutants are judged on their own.
                self.parents = [each.actions for each in played + repeated]
        model.parent = self.parents[self.rng.integers(len(self.parents))] if self.parents else NO_ROUTE
        return can_update


class Prescribed(NamedTuple):
    """One step of a `FixedRoute`: an action for each observation, and what decides in its place."""

    actions: np.ndarray
    otherwise: Preference


class RouteActor(Actor):
    """Takes a `FixedRoute`'s actions, and leaves the rest of the episode to the network."""

    def __init__(self, model: Any, preference: Preference, slots: int) -> None:
        self.route = np.append(preference.actions if isinstance(preference, FixedRoute) else NO_ROUTE, _FREE)
        self.steps = np.zeros(slots, np.int64)
        super().__init__(model, preference, slots)

    def reset(self) -> None:
        super().reset()
        self.steps[:] = 0

    def take_over(self, other: Any) -> None:
        """A route means nothing from the middle of another policy's episode."""
        super().take_over(other)
        self.steps[:] = np.where(other.steps > 0, len(self.route), 0)

    def current_preference(self, slots: list[int], rows: np.ndarray) -> Any:
        preference = super().current_preference(slots, rows)
        if len(self.route) == 1:
            return preference
        return Prescribed(self.route.take(self.steps[slots], mode="clip"), preference)

    def record(self, slots: list[int], estimates: Any, actions: list[int]) -> None:
        super().record(slots, estimates, actions)
        self.steps[slots] += 1


class PlanningModel(SurfaceModel):
    updater_class = PlanningUpdater
    actor_class = RouteActor

    def setup(self) -> None:
        super().setup()
        self.fixed_routes: list[FixedRoute] = []

    def action_scores(self, estimates: SurfaceEstimates, preference: Any) -> np.ndarray:
        if not isinstance(preference, Prescribed):
            return super().action_scores(estimates, preference)
        scores = super().action_scores(estimates, preference.otherwise)
        is_prescribed = preference.actions[:, None] == np.arange(self.n_actions)
        return np.where(is_prescribed, scores.max() + 1 + abs(scores.max()), scores)

    def preferences(self, starts: Sequence[Any], limit: int) -> Sequence[Preference]:
        """The network's come first, and so win a tie."""
        return [*super().preferences(starts, limit), *self.fixed_routes]

    def adopt(self, preference: Any) -> Any:
        if isinstance(preference, FixedRoute):  # only an actor can count the steps
            preference = TargetReturn(preference.vector)
        return preference if isinstance(preference, Prescribed) else super().adopt(preference)

    def get_arrays(self) -> Arrays:
        arrays = super().get_arrays()
        for number, route in enumerate(self.fixed_routes):
            arrays |= {f"route_{number}": route.actions.copy(), f"route_return_{number}": route.vector.copy()}
        return arrays

    def set_arrays(self, arrays: Arrays) -> None:
        super().set_arrays(arrays)
        self.fixed_routes = [
            FixedRoute(arrays[f"route_{number}"].copy(), arrays[f"route_return_{number}"].copy())
            for number in range(_MOST_ROUTES)
            if f"route_{number}" in arrays
        ]
