"""Running one of a model's policies."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rllib_pareto.core import tracking
from rllib_pareto.core.preferences import Preference, TargetReturn


class Actor:
    """Follows one preference greedily and repeatably, in several slots at once.

    It sees observations only. To track a target return it counts the rewards that the model expects.
    """

    def __init__(self, model: Any, preference: Preference, slots: int) -> None:
        self.model, self.preference, self.slots = model, model.adopt(preference), slots
        self.tracker = tracking.new_tracker(slots, model.n_objectives, model.mean_discount)
        if isinstance(self.preference, TargetReturn):
            self.tracker.targets[:] = self.preference.vector
        self.reset()

    @classmethod
    def acts_alike(cls, state: Mapping[str, np.ndarray], earlier: Mapping[str, np.ndarray]) -> bool:
        """Whether every preference is sure to act as it did in an earlier state of the same model.

        A front then keeps the episodes that it has played, since the same seeds would only repeat them.
        """
        return False

    def reset(self) -> None:
        tracking.restart(self.tracker)

    def take_over(self, other: Any) -> None:
        """Carry on with the episodes that another actor began."""
        self.tracker.gained[:], self.tracker.discounts[:] = other.tracker.gained, other.tracker.discounts

    def current_preference(self, slots: list[int], rows: np.ndarray) -> Preference:
        """What to ask of the model at this step."""
        if isinstance(self.preference, TargetReturn):
            return TargetReturn(tracking.remaining(self.tracker, slots))
        return self.preference

    def record(self, slots: list[int], estimates: Any, actions: list[int]) -> None:
        """Take note of the actions that were taken, greedy or not."""
        if isinstance(self.preference, TargetReturn):
            rewards = self.model.estimated_rewards(estimates)
            for row, slot in enumerate(slots):
                tracking.collect(self.tracker, slot, rewards[row, actions[row]])

    def act(self, slots: list[int], observations: Sequence[Any]) -> list[Any]:
        model = self.model
        rows = model.flatten(observations)
        estimates = model.estimate(rows)
        scores = model.action_scores(estimates, self.current_preference(slots, rows))
        actions = model.best_actions(model.masked(scores, rows))
        self.record(slots, estimates, actions)
        return actions
