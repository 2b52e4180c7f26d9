"""How PQL explores, and how it learns from a fragment."""

from typing import Any

import numpy as np

from rllib_pareto.algorithms.pql import backup, exploration
from rllib_pareto.algorithms.pql.backup import NONE
from rllib_pareto.algorithms.tabular.explorer import Steppers, TableExplorer
from rllib_pareto.compiled import bind
from rllib_pareto.core.fragment import Fragment
from rllib_pareto.core.updater import Updater

# Backups are paid for in comparisons of vectors, so that cycles and noise cannot stall training.
_WORK_PER_STEP, MOST_WORK_SAVED = 4e3, 1e8
_PAIRS_SEARCHED_PER_STEP = 64


class PQLExplorer(TableExplorer):
    def bind(self) -> Steppers:
        model = self.model
        noise = self.epsilon, self.settings.temperature
        choose = bind(exploration.choose, model.guide, *noise, then=(0, 0.0))
        note_and_choose = bind(exploration.advance, model.guide, *noise, then=(0, 0, 0, 0.0))

        def start(slot: int, state: int, uniform: float) -> int:
            if (action := choose(state, uniform)) != exploration.STALE:
                return action
            model.rescore(state)
            return choose(state, uniform)

        def advance(
            row: int, slot: int, state: int, action: int, after: int, terminated: bool, uniform: float
        ) -> int:
            following = note_and_choose(state, action, NONE if terminated else after, uniform)
            return start(slot, after, uniform) if following == exploration.STALE else following

        return Steppers(start, advance)


class PQLUpdater(Updater):
    saved = ("steps", "searched_at")

    def __init__(self, model: Any, seed: np.random.SeedSequence, device: Any = None) -> None:
        super().__init__(model, seed)
        self.steps = self.searched_at = 0

    def learn(self, fragment: Fragment, env_steps: int) -> None:
        model = self.model
        states, actions = (
            model.states_of(fragment.observations),
            np.array(fragment.actions, np.int64),
        )
        afters = np.where(fragment.discounts > 0, model.states_of(fragment.next_observations), NONE)
        model.reserve(outcomes=len(states))
        backup.observe(model.graph, states, actions, fragment.rewards, fragment.discounts, afters)
        model.status["work"] = min(model.status["work"] + _WORK_PER_STEP * len(states), MOST_WORK_SAVED)
        while not backup.sweep(model.graph, model.guide.scores):
            model.reserve(pool_rows=len(model.graph.pool))
        self.steps += len(states)
        if self.settings.exploration == "directed":
            # A state seen only as time ran out may be out of reach, so it is not worth seeking.
            is_open = model.graph.nodes["open"]
            is_open[states] = is_open[afters[(afters != NONE) & ~fragment.truncated]] = 1
            self._direct(states, actions, afters)

    def _direct(self, states: np.ndarray, actions: np.ndarray, afters: np.ndarray) -> None:
        model = self.model
        pairs = len(model.numbers) * model.n_actions
        if (self.steps - self.searched_at) * _PAIRS_SEARCHED_PER_STEP < pairs:
            exploration.note_steps(model.guide, states, actions, afters)
            return
        # On a random env one try proves little, so every action is owed a share of the steps so far.
        enough = max(1, self.steps // (2 * pairs)) if model.status["is_random"] else 1
        exploration.search_novelty(model.graph, model.guide, len(model.numbers), enough)
        self.searched_at = self.steps

    def statistics(self) -> dict[str, float]:
        sizes = self.model.graph.nodes["size"]
        return {
            "states": len(self.model.numbers),
            "vectors": int(sizes.sum()),
            "largest_set": int(sizes.max()),
        }
