"""A network's training actions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rllib_pareto.algorithms.deep.directed import CountBased, HeldActions
from rllib_pareto.algorithms.deep.repeater import Repeater
from rllib_pareto.algorithms.deep.whole_episodes import ROUTE
from rllib_pareto.core import tracking
from rllib_pareto.core.choice import draw_actions
from rllib_pareto.core.explorer import Choose, Explorer, Transitions
from rllib_pareto.core.preferences import Preference, TargetReturn, Weights

_FARTHEST_TARGET = 4  # in units of `scale`; a missed target would grow without end


class NetworkExplorer(Explorer):
    """Each episode follows its own preference, epsilon-greedily. Some explore with direction at times."""

    saved = ("rng", "vectors", "gained", "discounts", "is_tracking", "directed", "repeater")

    def __init__(self, model: Any, slots: int, seed: np.random.SeedSequence, choose: Choose) -> None:
        super().__init__(model, slots, seed, choose)
        self.rng = np.random.default_rng(seed)
        self.vectors = np.ones((slots, model.n_objectives))  # each slot's weights or target return
        self.gained, self.discounts = np.zeros_like(self.vectors), np.ones(slots)
        self.is_tracking = model.is_tracking
        is_directed = self.settings.exploration == "directed" and not model.env.continuing
        directed_class = CountBased if model.format.flattener.integer.all() else HeldActions
        self.directed = directed_class(model, slots, self.rng) if is_directed else None
        self.repeater = Repeater(model, slots, self.rng)
        self._routes: list[int] = []  # the fragment's column of route keys

    def begin_fragment(self, most_rows: int) -> None:
        super().begin_fragment(most_rows)
        gamma, left = float(self.model.mean_discount), np.zeros_like(self.vectors)
        self.tracker = tracking.Tracker(self.vectors, gamma, self.gained, self.discounts, left)
        if self.is_tracking != self.model.is_tracking:
            self.is_tracking = self.model.is_tracking
            self._draw_preference(slice(None))

    def _draw_preference(self, slots: Any) -> None:
        self.vectors[slots] = self.model.mode.draw(self.rng)
        tracking.restart(self.tracker, slots)

    def _preference(self, slots: list[int]) -> Preference:
        if not self.is_tracking:
            return Weights(self.vectors[slots])
        limit = _FARTHEST_TARGET * self.model.scale
        return TargetReturn(np.minimum(np.maximum(tracking.remaining(self.tracker, slots), -limit), limit))

    def start(self, slots: Sequence[int], observations: Sequence[Any]) -> list[int]:
        index, rows = np.array(slots), np.asarray(observations)
        self._draw_preference(index)
        self.repeater.start(index.tolist())
        if self.directed:
            self.directed.start(index, rows)
        return self._act(index, rows).tolist()

    def advance(self, step: Transitions) -> list[int]:
        index, rows = np.array(step.slots), np.asarray(step.next_observations)
        self._routes += self.repeater.advance(index.tolist())
        if self.is_tracking:
            for slot, reward in zip(step.slots, np.array(step.rewards), strict=True):
                tracking.collect(self.tracker, slot, reward)
        if self.directed:
            self.directed.advance(index, rows, step)
        return list(step.actions) if all(step.ended) else self._act(index, rows).tolist()

    def end_fragment(self) -> dict[str, np.ndarray]:
        routes, self._routes = self._routes, []
        return {ROUTE: np.array(routes, np.int64)} if self.model.env.can_repeat else {}

    def _act(self, index: np.ndarray, rows: np.ndarray) -> np.ndarray:
        if not self.repeater.actions_left:
            return self._explore(index, rows)
        repeated = self.repeater.next_actions(index.tolist(), rows)
        is_free = repeated < 0
        return np.where(is_free, self._explore(index, rows), repeated) if is_free.any() else repeated

    def _explore(self, index: np.ndarray, rows: np.ndarray) -> np.ndarray:
        model, directed = self.model, None
        if self.directed and (is_active := self.directed.is_active(index)).any():
            scores = model.masked(self.directed.scores(index), rows, may_have_ended=True)
            directed = draw_actions(scores, self.settings.epsilon_min, 0.0, self.rng.random(len(index)))
            if is_active.all():
                return directed
        actions = self.choose(
            rows, self._preference(index.tolist()), self.epsilon if model.is_ready else 1.0, self.rng
        )
        return actions if directed is None else np.where(is_active, directed, actions)
