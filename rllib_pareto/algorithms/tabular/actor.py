"""Tables act for one slot at a time, without the arrays of scores that `Actor.act` builds."""

from collections.abc import Sequence
from typing import Any

from rllib_pareto.algorithms.tabular.rules import UNTRIED
from rllib_pareto.core.actor import Actor


class TableActor(Actor):
    def choose(self, slot: int, state: int | None) -> int:
        """The action that `Actor.act` would take and record, or UNTRIED if the table knows none here."""
        raise NotImplementedError

    def act(self, slots: list[int], observations: Sequence[Any]) -> list[int]:
        actions = []
        for row, observation in enumerate(observations):  # a strict zip would cost as much as the choice
            action = self.choose(slots[row], self.model.find(observation))
            actions.append(self.model.first_legal_action(observation) if action == UNTRIED else action)
        return actions
