"""The slots that share one model, and what they have done in the current fragment."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numba import njit

from rllib_pareto.core.explorer import Choose, Transitions
from rllib_pareto.core.fragment import Fragment
from rllib_pareto.core.model import Model
from rllib_pareto.envs.adapters import Step


@njit(cache=True)
def _count_steps(slots: np.ndarray, ended: np.ndarray, clocks: np.ndarray) -> np.ndarray:
    steps = np.empty(len(slots), np.int64)
    for row, slot in enumerate(slots):
        steps[row] = clocks[slot]
        clocks[slot] = 0 if ended[row] else clocks[slot] + 1
    return steps


class SlotGroup:
    """Slots are numbered from 0 within the group, and `members` gives their places in the sampler's lists."""

    def __init__(
        self, model: Model, choose: Choose, members: list[int], seed: np.random.SeedSequence, runner: int
    ) -> None:
        self.model, self.members = model, members
        self.slots = list(range(len(members)))
        self.explorer = model.explorer_class(model, len(members), seed, choose)
        self.first_stream = runner * len(members)
        self.clocks = np.zeros(len(members), np.int64)
        self.encoded: Any = [None] * len(members)  # each slot's latest observation
        self.steps: list[Transitions] = []

    def _remember(self, slots: Sequence[int], encoded: Sequence[Any]) -> None:
        self.encoded = list(self.encoded)  # the old list may be part of a recorded step
        for slot, each in zip(slots, encoded, strict=True):
            self.encoded[slot] = each

    def start(self, slots: list[int], observations: Sequence[Any]) -> list[Any]:
        encoded = self.model.encode(observations)
        self._remember(slots, encoded)
        return self.explorer.start(slots, encoded)

    def advance_all(self, actions: Sequence[Any], step: Step) -> list[Any]:
        before, self.encoded = self.encoded, self.model.encode(step.observations)
        self.steps.append(
            Transitions(self.slots, before, actions, step.rewards, self.encoded, step.terminated, step.ended)
        )
        return self.explorer.advance(self.steps[-1])

    def advance_some(self, actions: Sequence[Any], step: Step, idle: set[int], chosen: list[Any]) -> None:
        """Like `advance_all`, for a group that is not everyone or has members whose episode is over."""
        slots = [slot for slot in self.slots if self.members[slot] not in idle]
        if not slots:
            return

        def own(values: Sequence[Any]) -> list[Any]:
            return [values[self.members[slot]] for slot in slots]

        before, after = [self.encoded[slot] for slot in slots], self.model.encode(own(step.observations))
        self.steps.append(
            Transitions(
                slots, before, own(actions), own(step.rewards), after, own(step.terminated), own(step.ended)
            )
        )
        self._remember(slots, after)
        for slot, action in zip(slots, self.explorer.advance(self.steps[-1]), strict=True):
            chosen[self.members[slot]] = action

    def take_fragment(self) -> Fragment | None:
        if not self.steps:
            self.explorer.end_fragment()
            return None
        columns = zip(*self.steps, strict=True)
        self.steps = []
        return self.fragment(Transitions(*(list(chain.from_iterable(column)) for column in columns)))

    def fragment(self, steps: Transitions) -> Fragment:
        """The policy fills in its discounts."""
        slots, terminated, ended = (
            np.asarray(steps.slots),
            np.asarray(steps.terminated, bool),
            np.asarray(steps.ended, bool),
        )
        return Fragment(
            observations=self.model.stack(steps.observations),
            actions=np.array(steps.actions),
            rewards=np.asarray(steps.rewards, float),
            next_observations=self.model.stack(steps.next_observations),
            terminated=terminated,
            truncated=ended & ~terminated,
            times=_count_steps(slots, ended, self.clocks),
            streams=slots + self.first_stream,
            discounts=np.zeros(len(slots)),
            extras=self.explorer.end_fragment(),
        )
