"""Which good episodes get a cloned policy, and which of the clones' slots each one has."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rllib_pareto.algorithms.deep.best_episodes import BestEpisodes
from rllib_pareto.algorithms.deep.routes import RouteTrials, route_key
from rllib_pareto.core.archive import thinned_rows
from rllib_pareto.core.model import Arrays
from rllib_pareto.pareto.indicators import non_dominated_mask

SLOTS = 32


class Lesson(NamedTuple):
    """One sequence of actions, with the steps that it led to once or several times."""

    route: np.ndarray
    total: np.ndarray  # undiscounted, as the points of a front are
    features: np.ndarray
    actions: np.ndarray


def _lesson(route: np.ndarray, plays: Sequence[Arrays]) -> Lesson:
    features, actions = (
        np.concatenate([rows[name][: len(route)] for rows in plays]) for name in ("features", "actions")
    )
    return Lesson(route, np.mean([rows["rewards"].sum(axis=0) for rows in plays], axis=0), features, actions)


def _best_of(lessons: list[Lesson], limit: int) -> list[Lesson]:
    """The shortest wins a tie."""
    lessons = sorted(lessons, key=lambda each: len(each.route))
    if not lessons:
        return []
    totals = np.array([each.total for each in lessons], float)
    rows = np.flatnonzero(non_dominated_mask(totals))
    return [lessons[row] for row in rows[thinned_rows(totals[rows], limit)]]


def best_lessons(best: BestEpisodes, trials: RouteTrials) -> dict[int, Lesson]:
    """By the keys of their routes. A lucky episode does no harm here: a clone is judged by what it gets."""
    tested = [_lesson(trials.routes[key].actions, trials.routes[key].rows) for key in trials.leaders]
    tested = _best_of(tested, SLOTS // 2)
    seen = [_lesson(each.rows["actions"], [each.rows]) for each in best.archive.items if each.rows]
    return {route_key(each.route): each for each in [*_best_of(seen, SLOTS - len(tested)), *tested]}


def assign_slots(keys: np.ndarray, totals: np.ndarray, lessons: dict[int, Lesson], scale: np.ndarray) -> None:
    """Update each slot's key, which is 0 if it is free, and its total.

    A new lesson takes the free slot whose last lesson was most like it, and so has least to learn.
    """
    keys[~np.isin(keys, list(lessons))] = 0
    for key, lesson in lessons.items():
        if key not in keys:
            distances = np.linalg.norm((totals - lesson.total) / scale, axis=1)
            slot = np.where(keys == 0, distances, np.inf).argmin()
            keys[slot], totals[slot] = key, lesson.total
