"""The model whose policies are a population's."""

import functools
import pkgutil
from collections.abc import Sequence
from typing import Any

import numpy as np

from rllib_pareto.algorithms.search.actions import ACTION_SPACES, to_action
from rllib_pareto.algorithms.search.network import SmallNetwork
from rllib_pareto.algorithms.search.population import Population, Trial
from rllib_pareto.algorithms.search.settings import SearchSettings
from rllib_pareto.core.fragment import Fragment
from rllib_pareto.core.model import Arrays, Model
from rllib_pareto.core.preferences import Preference, TargetReturn, Weights
from rllib_pareto.core.updater import Updater

HEADLINES = "headlines"  # the column of each episode's headline metric; 0 if the env has none


def learn_generation(model: "SearchModel", fragment: Fragment) -> None:
    """The fragment has a row for each episode: its trial as the observation, and its return as the reward."""
    rows = fragment.observations.tolist()
    trials = [Trial(int(centre), int(seed), size, int(episode)) for centre, seed, size, episode in rows]
    model.population.update(trials, fragment.rewards, fragment.extras[HEADLINES])
    model.parameters.cache_clear()


def search_statistics(population: Population) -> dict[str, float]:
    return {
        "generations": population.generation,
        "search_step": population.step,
        "elites": len(population.elites),
    }


class SearchUpdater(Updater):
    def learn(self, fragment: Fragment, env_steps: int) -> None:
        learn_generation(self.model, fragment)

    def statistics(self) -> dict[str, float]:
        return search_statistics(self.model.population)


class SearchModel(Model):
    settings_class = SearchSettings
    updater_class = SearchUpdater
    action_spaces = ACTION_SPACES
    is_searching = True

    def setup(self) -> None:
        own = self.format.search_policy
        self.policy = (pkgutil.resolve_name(own) if own else SmallNetwork)(self, self.settings.search_hidden)
        self.population = Population(self, self.policy)
        self.parameters = functools.lru_cache(maxsize=1)(self.population.parameters)

    @property
    def searched(self) -> "SearchModel":
        return self

    def restart(self, centres: np.ndarray) -> None:
        self.population.restart(centres)
        self.parameters.cache_clear()

    def start_from(self, other: "SearchModel") -> None:
        if other.env.has_own_names and other.env.objectives != self.env.objectives:
            raise ValueError(
                f"initial_policy has the objectives {other.env.objectives}, not {self.env.objectives}."
            )
        self.population.start_from(other.population)
        self.parameters.cache_clear()

    def flatten(self, observations: Sequence[Any]) -> np.ndarray:
        return self.require_finite(self.policy.flatten(observations))

    def action_scores(self, estimates: np.ndarray, preference: Preference) -> np.ndarray:
        if isinstance(preference, TargetReturn):
            raise ValueError("A searched policy holds Weights, and cannot track a TargetReturn.")
        if isinstance(preference, Weights) and preference.vector.ndim > 1:
            each = np.broadcast_to(preference.vector, (len(estimates), self.n_objectives))
            pairs = zip(estimates[:, None], map(Weights, each), strict=True)
            return np.vstack([self.policy.outputs(self.parameters(weights), row) for row, weights in pairs])
        return self.policy.outputs(self.parameters(preference), estimates)

    def best_actions(self, scores: np.ndarray) -> list[Any]:
        if self.n_actions:
            return super().best_actions(scores)
        return [to_action(self.action_space, outputs) for outputs in scores]

    def compiled_policy(self, preference: Preference) -> np.ndarray | None:
        has_own_scores = type(self).action_scores is not SearchModel.action_scores
        return None if has_own_scores else self.policy.compiled(self.parameters(preference))

    def preferences(self, starts: Sequence[Any], limit: int) -> Sequence[Preference]:
        return self.population.preferences()

    def get_arrays(self) -> Arrays:
        return self.population.get_arrays()

    def set_arrays(self, arrays: Arrays) -> None:
        self.population.set_arrays(arrays)
        self.parameters.cache_clear()
