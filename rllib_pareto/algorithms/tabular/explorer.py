"""Tables choose for one slot at a time, in compiled code that takes only numbers from Python."""

import random
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from rllib_pareto.core.explorer import Choose, Explorer, Transitions


class Steppers(NamedTuple):
    """Both give the next action. `row` counts the fragment's steps, and `uniform` is a random number."""

    start: Callable[[int, int, float], int]  # slot, state, uniform
    # row, slot, state, action, next state, terminated, uniform
    advance: Callable[[int, int, int, int, int, bool, float], int]


class TableExplorer(Explorer):
    saved: ClassVar[tuple[str, ...]] = ("rng",)

    def __init__(self, model: Any, slots: int, seed: np.random.SeedSequence, choose: Choose) -> None:
        super().__init__(model, slots, seed, choose)
        self.rng = random.Random(int(seed.generate_state(1)[0]))

    def begin_fragment(self, most_rows: int) -> None:
        super().begin_fragment(most_rows)
        self.rewards = np.zeros((most_rows, self.model.n_objectives))  # a row is set before its `advance`
        self.rows_used = 0
        self._bound_to = None

    def bind(self) -> Steppers:
        raise NotImplementedError

    def steppers(self) -> Steppers:
        """Ask again after any new state, since a table that grows moves."""
        if self._bound_to is not self.model.tables:
            self._bound_to, self._steppers = self.model.tables, self.bind()
        return self._steppers

    def start(self, slots: Sequence[int], observations: Sequence[int]) -> list[int]:
        start = self.steppers().start
        return [
            start(slot, state, self.rng.random()) for slot, state in zip(slots, observations, strict=True)
        ]

    def advance(self, step: Transitions) -> list[int]:
        advance, first = self.steppers().advance, self.rows_used
        self.rows_used += len(step.slots)
        self.rewards[first : self.rows_used] = step.rewards
        steps = zip(
            step.slots, step.observations, step.actions, step.next_observations, step.terminated, strict=True
        )
        return [advance(row, *each, self.rng.random()) for row, each in enumerate(steps, first)]
