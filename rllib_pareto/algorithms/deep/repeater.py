"""The explorer's side of `routes`: some training episodes take the actions of the route on trial."""

from typing import Any

import numpy as np

from rllib_pareto.algorithms.deep.routes import route_key
from rllib_pareto.core.state import Stateful

_SHARE = 0.4  # of the episodes, while a route is on trial
_OVERRUN = 1.25  # another start may need a few more steps, so the last action is held for a while


class Repeater(Stateful):
    saved = ("keys", "actions_left")

    def __init__(self, model: Any, slots: int, rng: np.random.Generator) -> None:
        self.model, self.rng = model, rng
        self.keys = np.zeros(slots, np.int64)  # of the route that each slot repeats, or 0
        self.actions_left: dict[int, list[int]] = {}  # per slot that repeats, last first

    def start(self, slots: list[int]) -> None:
        route = self.model.route
        for slot in slots:
            self.keys[slot] = 0
            self.actions_left.pop(slot, None)
            if len(route) and self.rng.random() < _SHARE:
                steps = np.minimum(np.arange(int(_OVERRUN * len(route))), len(route) - 1)
                self.keys[slot], self.actions_left[slot] = route_key(route), route[steps[::-1]].tolist()

    def next_actions(self, slots: list[int], rows: np.ndarray) -> np.ndarray:
        """-1 for a slot that repeats nothing, or whose route has run out or names an illegal action."""
        actions = np.full(len(slots), -1)
        for row, slot in enumerate(slots):
            if left := self.actions_left.get(slot):
                action = left.pop()
                actions[row] = action if self.model.format.legal_actions(rows[[row]])[0, action] else -1
        return actions
