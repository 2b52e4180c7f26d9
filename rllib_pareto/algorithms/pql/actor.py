"""Tracking one of the first state's vectors, through the vector that each outcome contributed to it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rllib_pareto.algorithms.pql.backup import NONE, nearest_row
from rllib_pareto.algorithms.tabular.actor import TableActor
from rllib_pareto.algorithms.tabular.rules import UNTRIED
from rllib_pareto.core import tracking
from rllib_pareto.core.preferences import Preference, TargetReturn

# These change at every step. Acting reads none of them but the outcomes' odds and the clock's last entry.
_COUNTERS = {"clock", "tries", "outcomes", "novelty", "scores", "status"}


class PQLActor(TableActor):
    @classmethod
    def acts_alike(cls, state: Mapping[str, np.ndarray], earlier: Mapping[str, np.ndarray]) -> bool:
        """While each action has a single outcome, trying it again changes no odds."""
        return (
            not state["status"]["is_random"][0]
            and state["clock"][-1] == earlier["clock"][-1]
            and np.array_equal(state["outcomes"]["state"], earlier["outcomes"]["state"])
            and all(np.array_equal(state[name], earlier[name]) for name in state if name not in _COUNTERS)
        )

    def reset(self) -> None:
        super().reset()
        self._tracked: list[tuple[int, int] | None] = [None] * self.slots  # the last state, and its row
        self._uncounted: list[list[tuple[int, int]]] = [[] for _ in self._tracked]  # (state, action)

    def _count_rewards(self, slot: int) -> None:
        """Rewards are added up only when they are needed, which on a known route is never."""
        for state, action in self._uncounted[slot]:
            tracking.collect(self.tracker, slot, self.model.graph.rewards[state, action])
        self._uncounted[slot].clear()

    def take_over(self, other: Any) -> None:
        for slot in range(self.slots):
            other._count_rewards(slot)
        super().take_over(other)

    def _row(self, slot: int, state: int) -> int:
        """The row of the state's set to track now."""
        model, tracked = self.model, self._tracked[slot]
        row = NONE if tracked is None else model.continuation(*tracked, state)
        if row == NONE or len(self._uncounted[slot]) > model.env.horizon:
            self._count_rewards(slot)
        if row == NONE:
            tracking.note_remaining(self.tracker, slot)
            return nearest_row(model.rows_of(state), self.tracker.left[slot], model.graph.scale, np.inf)
        return row

    def choose(self, slot: int, state: int | None) -> int:
        """No action is scored, since each row of a set names its own."""
        if state is None or not self.model.set_size(state):
            self._tracked[slot] = None
            return UNTRIED
        row = self._row(slot, state)
        action = self.model.action_of(state, row)
        self._tracked[slot] = state, row
        self._uncounted[slot].append((state, action))
        return action

    def current_preference(self, slots: list[int], rows: np.ndarray) -> Preference:
        model = self.model
        targets = np.zeros((len(slots), model.n_objectives))
        for slot, state, target in zip(slots, model.estimate(rows), targets, strict=True):
            if state is not None and len(vectors := model.rows_of(state)):
                target[:] = vectors[self._row(slot, state), : model.n_objectives]
        return TargetReturn(targets)

    def record(self, slots: list[int], estimates: list[int | None], actions: list[int]) -> None:
        for slot, state, action in zip(slots, estimates, actions, strict=True):
            greedy = self.choose(slot, state)
            if state is not None and greedy not in (UNTRIED, action):  # the route was left
                self._tracked[slot], self._uncounted[slot][-1] = None, (state, action)
