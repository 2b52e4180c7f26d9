"""Acting on a network's estimates, in training and afterwards.

A plan is (1, discounted return to track) or (0, linear weights on the rewards).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rllib_pareto.algorithms.deep.seeking import HoldingSeeker, NoveltySeeker
from rllib_pareto.core.model import Explorer, Pilot, epsilon_after
from rllib_pareto.rllib.distribution import draw_actions

_AIM_BETWEEN = 0.6
_AMBITION = 0.1  # of an objective's range: how far beyond a known return an episode may aim


class NetworkPilot(Pilot):
    def __init__(self, module: Any, plan: np.ndarray, slots: int) -> None:
        super().__init__(module, module.interpret(plan), slots)

    def act(self, slots: Sequence[int], observations: Sequence[Any]) -> list[int]:
        module = self.module
        rows = module.encode(observations)
        if not module.tracks:
            return module.masked(module.weight_scores(rows, self.plan[None]), rows).argmax(axis=1).tolist()
        scores, rewards = module.goal_scores(rows, np.array([self.remaining(slot) for slot in slots]))
        actions = module.masked(scores, rows).argmax(axis=1).tolist()
        for row, slot in enumerate(slots):
            self.collect(slot, rewards[row, actions[row]])
        return actions


class NetworkExplorer(Explorer):
    """Each episode follows its own plan, epsilon-greedily. Some seek novelty for a while or throughout."""

    saved = ("rng", "aims", "tracks", "seeker")

    def __init__(self, module: Any, slots: int, seed: np.random.SeedSequence) -> None:
        super().__init__(module, slots, seed)
        self.rng = np.random.default_rng(seed)
        self.aims = np.ones((slots, module.n_objectives))  # weights, or the return still to collect
        self.tracks = module.tracks
        seeks = self.settings.exploration == "directed" and not module.problem.continuing
        seeker_class = NoveltySeeker if module.flattener.integer.all() else HoldingSeeker
        self.seeker = seeker_class(module, slots, self.rng) if seeks else None

    def begin_fragment(self, most_rows: int) -> None:
        self._epsilon = epsilon_after(self.settings, self.module.episodes)
        if self.tracks != self.module.tracks:
            self.tracks = self.module.tracks
            self.aims[:] = self._draw_aim()

    def _draw_aim(self) -> np.ndarray:
        module = self.module
        if not module.tracks:
            return module.preferences()[self.rng.integers(len(module.preferences()))]
        first, second = module.goals[self.rng.integers(len(module.goals), size=2)]
        kind, share = self.rng.random(2)
        if kind < _AIM_BETWEEN:  # a better return in a gap of the front shows only when something aims there
            return first + share * (second - first)
        is_raised = np.arange(len(first)) == self.rng.integers(2 * len(first))
        return first + is_raised * share * _AMBITION * module.scale

    def start(self, slots: Sequence[int], rows: Sequence[Any]) -> list[int]:
        index, observations = np.array(slots), np.asarray(rows)
        self.aims[index] = self._draw_aim()
        if self.seeker:
            self.seeker.start(index, observations)
        return self._choose(index, observations).tolist()

    def advance(
        self,
        slots: Sequence[int],
        rows: Sequence[Any],
        actions: Sequence[int],
        rewards: Sequence[list[float]],
        next_rows: Sequence[Any],
        terminated: Sequence[bool],
    ) -> list[int]:
        module, index, observations = self.module, np.array(slots), np.asarray(next_rows)
        if self.tracks:
            limit = 4 * module.scale  # a missed target would grow without end
            left = (self.aims[index] - rewards) / module.gamma
            self.aims[index] = np.minimum(np.maximum(left, -limit), limit)
        if self.seeker:
            self.seeker.advance(index, np.array(actions), observations, terminated)
        return list(actions) if all(terminated) else self._choose(index, observations).tolist()

    def _choose(self, index: np.ndarray, observations: np.ndarray) -> np.ndarray:
        module, uniforms = self.module, self.rng.random(len(index))

        def draw(scores: np.ndarray, epsilon: float, temperature: float) -> np.ndarray:
            return draw_actions(
                module.masked(scores, observations, strict=False), epsilon, temperature, uniforms
            )

        sought = None
        if self.seeker and (is_seeking := self.seeker.is_seeking(index)).any():
            sought = draw(self.seeker.scores(index), self.settings.epsilon_min, 0.0)
            if is_seeking.all():
                return sought
        scores = module.behaviour_scores(observations, self.aims[index])
        actions = draw(scores, self._epsilon if module.is_ready else 1.0, self.settings.temperature)
        return actions if sought is None else np.where(is_seeking, sought, actions)
