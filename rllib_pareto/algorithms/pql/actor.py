"""Tracking one of the first state's vectors, through the vector that each outcome contributed to it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rllib_pareto.algorithms.pql.backup import NONE, nearest_row
from rllib_pareto.core import tracking
from rllib_pareto.core.actor import Actor
from rllib_pareto.core.preferences import Preference, TargetReturn


class PQLActor(Actor):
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
            (left,) = tracking.remaining(self.tracker, [slot])
            return nearest_row(model.rows_of(state), left, model.graph.scale, np.inf)
        return row

    def _note(self, slot: int, state: int, row: int | None, action: int) -> None:
        self._tracked[slot] = None if row is None else (state, row)
        self._uncounted[slot].append((state, action))

    def current_preference(self, slots: list[int], rows: np.ndarray) -> Preference:
        model = self.model
        targets = np.zeros((len(slots), model.n_objectives))
        for slot, state, target in zip(slots, model.estimate(rows), targets, strict=True):
            if state is not None and len(vectors := model.rows_of(state)):
                target[:] = vectors[self._row(slot, state), : model.n_objectives]
        return TargetReturn(targets)

    def record(self, slots: list[int], estimates: list[int | None], actions: list[int]) -> None:
        for slot, state, action in zip(slots, estimates, actions, strict=True):
            if state is None or not len(vectors := self.model.rows_of(state)):
                self._tracked[slot] = None
                continue
            row = self._row(slot, state)
            self._note(slot, state, row if vectors[row, -1] == action else None, action)

    def act(self, slots: list[int], observations: Sequence[Any]) -> list[int]:
        """`Actor.act` without scoring the actions, since each row of a set names its own."""
        model, actions = self.model, []
        for slot, observation in zip(slots, observations, strict=True):
            state = model.find(observation)
            if state is None or not len(vectors := model.rows_of(state)):
                self._tracked[slot] = None
                actions.append(model.first_legal_action(observation))
                continue
            row = self._row(slot, state)
            actions.append(int(vectors[row, -1]))
            self._note(slot, state, row, actions[-1])
        return actions
