"""PDQN with its last stage: once the search has begun, the searched policies act in place of the network."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from rllib_pareto.algorithms.deep.replay import ReplayBuffer
from rllib_pareto.algorithms.deep.vector_updater import VectorUpdater
from rllib_pareto.algorithms.pdqn.surface import SurfaceModel
from rllib_pareto.algorithms.search.model import SearchModel, learn_generation, search_statistics
from rllib_pareto.core.fragment import Fragment
from rllib_pareto.core.model import Arrays
from rllib_pareto.core.preferences import Preference

_PREFIX = "search."


class SearchingUpdater(VectorUpdater):
    def learn(self, fragment: Fragment, env_steps: int) -> None:
        if not self.model.is_searching:
            super().learn(fragment, env_steps)
            return
        self.replay = ReplayBuffer(self.settings.replay_capacity)  # it would only swell the checkpoints
        learn_generation(self.model.searched, fragment)

    def statistics(self) -> dict[str, float]:
        return super().statistics() | search_statistics(self.model.searched.population)


class SearchingModel(SurfaceModel):
    updater_class = SearchingUpdater

    def setup(self) -> None:
        super().setup()
        self._clear_search()

    def _clear_search(self) -> None:
        self.searched = SearchModel(dataclasses.replace(self.spec, model=SearchModel))
        self.is_searching = False

    @property
    def _acting(self) -> Any:
        return self.searched if self.is_searching else super()

    def flatten(self, observations: Sequence[Any]) -> np.ndarray:
        return self._acting.flatten(observations)

    def estimate(self, rows: np.ndarray) -> Any:
        return self._acting.estimate(rows)

    def action_scores(self, estimates: Any, preference: Preference) -> np.ndarray:
        return self._acting.action_scores(estimates, preference)

    def exploration_scores(self, estimates: Any, preference: Preference) -> np.ndarray:
        return self._acting.exploration_scores(estimates, preference)

    def compiled_policy(self, preference: Preference) -> np.ndarray | None:
        return self._acting.compiled_policy(preference)

    def preferences(self, starts: Sequence[Any], limit: int) -> Sequence[Preference]:
        return self._acting.preferences(starts, limit)

    def adopt(self, preference: Preference) -> Preference:
        return self._acting.adopt(preference)

    def get_arrays(self) -> Arrays:
        searched = self.searched.get_arrays() if self.is_searching else {}
        return super().get_arrays() | {_PREFIX + name: array for name, array in searched.items()}

    def set_arrays(self, arrays: Arrays) -> None:
        super().set_arrays(arrays)
        searched = {
            name.removeprefix(_PREFIX): array for name, array in arrays.items() if name.startswith(_PREFIX)
        }
        if searched:
            self.searched.set_arrays(searched)
            self.is_searching = True
        elif self.is_searching:
            self._clear_search()
