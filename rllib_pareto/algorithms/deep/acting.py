"""Acting on a network's estimates, in training and afterwards.

A plan is (1, discounted return to track) or (0, linear weights on the rewards).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rllib_pareto.algorithms.deep import novelty
from rllib_pareto.algorithms.deep.features import CELLS
from rllib_pareto.core.distribution import draw_actions
from rllib_pareto.core.module import Explorer, Pilot, epsilon_after

_SEEK_THROUGHOUT, _SEEK_FOR_A_WHILE = 0.3, 0.4  # shares of the episodes
_AIM_BETWEEN = 0.6
_AMBITION = 0.1  # of an objective's range: how far beyond a known return an episode may aim
_HOLDING_TIMES = (1, 12)  # means, in steps
_FLOAT_PATIENCE = 15  # steps in one cell before a policy counts as stuck
_NEVER = 2**62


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

    saved = (
        "rng",
        "aims",
        "tracks",
        "clocks",
        "windows",
        "holding_times",
        "last_cells",
        "novelty",
        "counts",
        "visits",
        "typical_length",
    )

    def __init__(self, module: Any, slots: int, seed: np.random.SeedSequence) -> None:
        super().__init__(module, slots, seed)
        self.rng = np.random.default_rng(seed)
        self.aims = np.ones((slots, module.n_objectives))  # weights, or the return still to collect
        self.tracks = module.tracks
        self.clocks, self.holding_times, self.last_cells = np.zeros((3, slots), np.int64)
        self.windows = np.full((slots, 2), _NEVER)  # the steps of the episode in which to seek novelty
        self.typical_length = 10.0
        self.visits: list[dict[int, int]] = [{} for _ in range(slots)]  # of each cell, in this episode
        self._has_floats = not module.flattener.integer.all()
        self.seeks = self.settings.exploration == "directed" and not module.problem.continuing
        self.novelty = np.zeros((CELLS * self.seeks, module.n_actions), np.float32)
        self.counts = np.zeros_like(self.novelty)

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
        if self.seeks:
            if self.clocks[index[0]] and self.windows[index[0], 1] != _NEVER:
                self.typical_length += 0.1 * (self.clocks[index[0]] - self.typical_length)
            kind, first = self.rng.random(), self.rng.integers(int(self.typical_length) + 1)
            if kind < _SEEK_THROUGHOUT or (not self.tracks and self.settings.mode == "auto" and kind < 0.8):
                self.windows[index] = 0, _NEVER
            else:
                length = self.rng.geometric(1 / (1 + self.typical_length / 4))
                self.windows[index] = first, first + length * (kind < _SEEK_THROUGHOUT + _SEEK_FOR_A_WHILE)
            for slot in slots:
                self.visits[slot] = {}
            self.holding_times[index] = self.rng.choice(_HOLDING_TIMES)
            self.last_cells[index] = self.module.inputs.cells(observations)
        self.clocks[index] = 0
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
        self.clocks[index] += 1
        if self.tracks:
            limit = 4 * module.scale  # a missed target would grow without end
            self.aims[index] = np.minimum(
                np.maximum((self.aims[index] - rewards) / module.gamma, -limit), limit
            )
        if not self.seeks:
            return self._choose(index, observations).tolist()
        taken, cells, before = np.array(actions), module.inputs.cells(observations), self.last_cells[index]
        legal = module.legal_actions(observations)
        self.last_cells[index] = cells
        self._leave_loops(slots, cells.tolist())
        if not self._has_floats:  # cells of floats are too coarse to steer by, so there seeking is random
            novelty.note_steps(self.novelty, self.counts, before, taken, cells, legal, np.array(terminated))
        if all(terminated):
            return list(actions)
        if not self._has_floats:
            return self._choose(index, observations).tolist()
        # Float observations change slowly, so an action must be held for a while to get anywhere.
        holds = self._is_seeking(index) & legal[np.arange(len(taken)), taken]
        holds &= self.rng.random(len(index)) * self.holding_times[index] > 1
        return (
            list(actions)
            if holds.all()
            else np.where(holds, taken, self._choose(index, observations)).tolist()
        )

    def _leave_loops(self, slots: Sequence[int], cells: list[int]) -> None:
        """A policy that goes round in circles would waste the rest of its episode."""
        patience = _FLOAT_PATIENCE if self._has_floats else 1
        for slot, cell in zip(slots, cells, strict=True):
            visits = self.visits[slot][cell] = self.visits[slot].get(cell, 0) + 1
            clock, (first, stop) = self.clocks[slot], self.windows[slot]
            if visits > patience and not first <= clock < stop:
                self.windows[slot] = clock, clock + self.rng.geometric(1 / (4 * patience))

    def _is_seeking(self, index: np.ndarray) -> np.ndarray:
        clocks, windows = self.clocks[index], self.windows[index]
        return (windows[:, 0] <= clocks) & (clocks < windows[:, 1])

    def _choose(self, index: np.ndarray, observations: np.ndarray) -> np.ndarray:
        module, uniforms = self.module, self.rng.random(len(index))
        any_seeks = self.seeks and (is_seeking := self._is_seeking(index)).any()
        if any_seeks:
            scores = module.masked(self.novelty[self.last_cells[index]], observations, strict=False)
            novel = draw_actions(scores, self.settings.epsilon_min, 0.0, uniforms)
            if is_seeking.all():
                return novel
        scores = module.masked(
            module.behaviour_scores(observations, self.aims[index]), observations, strict=False
        )
        actions = draw_actions(
            scores, self._epsilon if module.is_ready else 1.0, self.settings.temperature, uniforms
        )
        return np.where(is_seeking, novel, actions) if any_seeks else actions
