"""Training episodes that take given actions: those of the route on trial, or a mutant of a good episode."""

from typing import Any

import numpy as np

from rllib_pareto.algorithms.deep.mutation import mutated
from rllib_pareto.algorithms.deep.routes import route_key
from rllib_pareto.core.state import Stateful

_SHARE = 0.4  # of all steps so far, beyond which no repeat begins
_MUTANT_SHARE = 0.5  # of the other steps
_OVERRUN = 1.25  # another start may need a few more steps, so the last action is held for a while


class Repeater(Stateful):
    saved = ("keys", "actions_left", "steps", "repeated_steps", "is_mutant", "mutant_steps")

    def __init__(self, model: Any, slots: int, rng: np.random.Generator) -> None:
        self.model, self.rng = model, rng
        self.keys = np.zeros(slots, np.int64)  # of the route that each slot repeats, or 0
        self.is_mutant = np.zeros(slots, bool)
        self.actions_left: dict[int, list[int]] = {}  # per slot that has given actions, last first
        self.steps = self.repeated_steps = self.mutant_steps = 0

    def start(self, slots: list[int]) -> None:
        route, parent = self.model.route, self.model.parent
        for slot in slots:
            self.keys[slot], self.is_mutant[slot] = 0, False
            self.actions_left.pop(slot, None)
            if len(route) and self.repeated_steps <= _SHARE * self.steps:
                steps = np.minimum(np.arange(int(_OVERRUN * len(route))), len(route) - 1)
                self.keys[slot], self.actions_left[slot] = route_key(route), route[steps[::-1]].tolist()
            elif len(parent) and self.mutant_steps <= _MUTANT_SHARE * (self.steps - self.repeated_steps):
                self.is_mutant[slot] = True
                self.actions_left[slot] = mutated(parent, self.model.n_actions, self.rng)[::-1].tolist()

    def advance(self, slots: list[int]) -> list[int]:
        """Count a step of these slots, and give their keys."""
        keys = self.keys[slots].tolist()
        self.steps += len(keys)
        self.repeated_steps += len(keys) - keys.count(0)
        self.mutant_steps += int(self.is_mutant[slots].sum())
        return keys

    def next_actions(self, slots: list[int], rows: np.ndarray) -> np.ndarray:
        """-1 for a slot that repeats nothing, or whose route has run out or names an illegal action."""
        actions = np.full(len(slots), -1)
        for row, slot in enumerate(slots):
            if left := self.actions_left.get(slot):
                action = left.pop()
                actions[row] = action if self.model.format.legal_actions(rows[[row]])[0, action] else -1
        return actions
