"""Policies that track a target return: each takes the non-dominated action nearest to what is left of it."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from rllib_pareto.algorithms.tabular.actor import TableActor
from rllib_pareto.algorithms.tabular.model import RULED_OUT
from rllib_pareto.algorithms.tabular.q_vectors import QVectorModel
from rllib_pareto.algorithms.tabular.rules import TERMINAL, UNTRIED, Experience, first_best
from rllib_pareto.compiled import bind, borrowing
from rllib_pareto.core.dominance import mark_non_dominated
from rllib_pareto.core.preferences import Preference, TargetReturn, Weights
from rllib_pareto.core.tracking import Tracker, collect, note_remaining
from rllib_pareto.pareto.indicators import non_dominated_mask, ranges

_TARGETS_PER_ANCHOR, _REACH = 16, 0.6
_STEPS_PER_TARGET = 100  # a young table's policies wander, so many of them would make a front dear


@borrowing
def nearness(
    q: np.ndarray, tries: np.ndarray, target: np.ndarray, scale: np.ndarray, scores: np.ndarray
) -> None:
    """Minus the squared distance from `target`, for the tried, non-dominated actions."""
    mark_non_dominated(q, tries, scores)
    for action in range(len(q)):
        distance = 0.0
        for i in range(len(target)):
            distance += ((q[action, i] - target[i]) / scale[i]) ** 2
        scores[action] = -distance if scores[action] > 0 else RULED_OUT


@borrowing
def _track(
    values: np.ndarray,
    experience: Experience,
    scale: np.ndarray,
    scores: np.ndarray,
    tracker: Tracker,
    slot: int,
    state: int,
) -> int:
    note_remaining(tracker, slot)
    nearness(values[state, 0], experience.tries[state], tracker.left[slot], scale, scores)
    action = first_best(scores)
    if scores[action] == RULED_OUT:
        return UNTRIED
    collect(tracker, slot, experience.rewards[state, action])
    return action


@borrowing
def _foresee(
    values: np.ndarray,
    experience: Experience,
    scale: np.ndarray,
    scores: np.ndarray,
    tracker: Tracker,
    state: int,
    horizon: int,
    target: np.ndarray,
    total: np.ndarray,
) -> int:
    """Track `target` as if every action led where it last did, and add the rewards to `total`.

    Gives 0 if that shows the whole episode, and else a hash of the actions up to the first unknown state.
    """
    digest, tracker.discounts[0] = 1, 1.0
    for i in range(len(target)):
        tracker.targets[0, i], tracker.gained[0, i] = target[i], 0.0
    for _ in range(horizon):
        action = _track(values, experience, scale, scores, tracker, 0, state)
        if action == UNTRIED:
            return digest
        for i in range(len(total)):
            total[i] += experience.rewards[state, action, i]
        digest, state = digest * 1_000_003 + action + 1, experience.successors[state, action]
        if state == TERMINAL:
            break
    return 0


class NearestActor(TableActor):
    def __init__(self, model: Any, preference: Preference, slots: int) -> None:
        super().__init__(model, preference, slots)
        self.arrays = model.values, model.experience, model.scale, model.parameters.scores, self.tracker
        self._track = bind(_track, *self.arrays, then=(0, 0))

    def choose(self, slot: int, state: int | None) -> int:
        return UNTRIED if state is None else self._track(slot, state)


class NonDominatedModel(QVectorModel):
    """Its policies aim at the first state's Q-vectors, and at returns that training could repeat."""

    keeps_routes = False
    actor_class = NearestActor

    def adopt(self, preference: Preference) -> Preference:
        """Weights mean that no model had anything to offer."""
        return TargetReturn(np.zeros(self.n_objectives)) if isinstance(preference, Weights) else preference

    def action_scores(self, estimates: list[int | None], preference: Any) -> np.ndarray:
        scores = np.zeros((len(estimates), self.n_actions))
        targets = np.array(np.broadcast_to(preference.vector, (len(estimates), self.n_objectives)), float)
        for state, target, out in zip(estimates, targets, scores, strict=True):
            if state is not None:
                nearness(self.values[state, 0], self.experience.tries[state], target, self.scale, out)
        return scores

    def preferences(self, starts: Sequence[Any], limit: int) -> Sequence[Preference]:
        known = {state: start for start in starts if (state := self.find(start)) is not None}
        estimates = [
            q for start in known.values() for q in self.q_values(start)[self.non_dominated_actions(start)]
        ]
        anchors = np.array([*self.archive.points, *estimates]).reshape(-1, self.n_objectives)
        if len(anchors) == 0:
            return []
        # A Q-vector blurs the policies behind it, so aiming near a return often beats aiming at it.
        count = min(limit, _TARGETS_PER_ANCHOR * len(anchors), int(self.steps) // _STEPS_PER_TARGET)
        offsets = (2 * _evenly_spread(self.n_objectives, limit)[:count] - 1) * _REACH * ranges(anchors)
        targets = np.concatenate([anchors, anchors[np.arange(count) % len(anchors)] + offsets])[:limit]
        env = self.env
        if not (env.is_stochastic or env.multi_agent or self.settings.observation_bins or len(known) != 1):
            targets = self._worth_running(targets, *known)
        return list(map(TargetReturn, targets))

    def _worth_running(self, targets: np.ndarray, state: int) -> np.ndarray:
        """Most targets lead to the same few episodes, or to ones that the table knows to be dominated."""
        actor, totals = NearestActor(self, TargetReturn(targets[0]), 1), np.zeros_like(targets)
        foresee = bind(_foresee, *actor.arrays, state, self.env.horizon, then=(targets[0], totals[0]))
        digests = np.array(list(map(foresee, targets, totals)))
        known, unknown = np.flatnonzero(digests == 0), np.flatnonzero(digests)
        distinct = np.unique(digests[unknown], return_index=True)[1]
        return targets[np.sort(np.r_[known[non_dominated_mask(totals[known])], unknown[distinct]])]


@functools.cache
def _evenly_spread(dimensions: int, count: int) -> np.ndarray:
    from scipy.stats import qmc  # slow to import, and acting does not need it

    return qmc.Halton(dimensions, scramble=False).random(count)
