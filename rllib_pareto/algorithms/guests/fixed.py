"""Acting for modules that hold one policy, whatever the plan. They supply `action_scores`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rllib_pareto.core.model import Explorer, Pilot, epsilon_after
from rllib_pareto.rllib.distribution import draw_actions


class GreedyPilot(Pilot):
    def act(self, slots: Sequence[int], observations: Sequence[Any]) -> list[int]:
        rows = self.module.encode(observations)
        return self.module.masked(self.module.action_scores(rows), rows).argmax(axis=1).tolist()


class EpsilonGreedyExplorer(Explorer):
    saved = ("rng",)

    def __init__(self, module: Any, slots: int, seed: np.random.SeedSequence) -> None:
        super().__init__(module, slots, seed)
        self.rng = np.random.default_rng(seed)

    def start(self, slots: Sequence[int], rows: Sequence[Any]) -> list[int]:
        module, observations = self.module, np.asarray(rows)
        epsilon = epsilon_after(self.settings, module.episodes) if module.updater_class else 0.0
        scores = module.masked(module.action_scores(observations), observations, strict=False)
        return draw_actions(scores, epsilon, 0.0, self.rng.random(len(scores))).tolist()

    def advance(
        self,
        slots: Sequence[int],
        rows: Any,
        actions: Any,
        rewards: Any,
        next_rows: Sequence[Any],
        terminated: Any,
    ) -> list[int]:
        return self.start(slots, next_rows)
