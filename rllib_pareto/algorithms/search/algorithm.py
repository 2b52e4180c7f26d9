"""The training loop of a search: a generation of whole episodes, spread over the env runners."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import ray
from ray.rllib.core import COMPONENT_RL_MODULE
from ray.rllib.policy.sample_batch import MultiAgentBatch
from ray.rllib.utils.metrics import ENV_RUNNER_RESULTS

from rllib_pareto.algorithms.search.model import HEADLINES, SearchModel
from rllib_pareto.algorithms.search.population import Trial
from rllib_pareto.algorithms.search.settings import PACE
from rllib_pareto.core.fragment import Fragment
from rllib_pareto.core.seeds import Purpose, env_seed, seed_sequence
from rllib_pareto.evaluation.rollouts import Request
from rllib_pareto.inference.loading import load_solution
from rllib_pareto.inference.pretrained import is_pretrained
from rllib_pareto.pareto.outcomes import Outcome
from rllib_pareto.rllib import broadcast
from rllib_pareto.rllib.algorithm import ParetoAlgorithm
from rllib_pareto.rllib.batches import to_batch
from rllib_pareto.rllib.remote import call_runners, even_parts
from rllib_pareto.sampling.env_copy import FinishedEpisode

_FRONT_SHARE, _SLOW_FRONT_SHARE = 0.2, 0.5  # of the training steps: the most that all fronts may cost
_GROWTH = 1.15  # an iteration lengthens the run by at least this factor, so that later fronts are more exact
_SHORTEST_ITERATION = 500


class SearchAlgorithm(ParetoAlgorithm):
    """While `is_searching`, every module's model has a `SearchModel` as its `searched`."""

    @property
    def is_searching(self) -> bool:
        return True

    def _searched(self) -> dict[str, SearchModel]:
        return {name: module.model.searched for name, module in self.env_runner.modules.items()}

    def training_step(self) -> None:
        if self.is_searching:
            self.fronts.use_pace(PACE.suited_to(self.env_info))
            if not any(model.population.generation for model in self._searched().values()):
                self._begin_search()
        super().training_step()

    def _begin_search(self) -> None:
        for name, model in self._searched().items():
            if source := model.settings.initial_policy:
                model.start_from(stored_search(source, name))
        self.learner_group.set_weights(self._snapshot())

    def _iteration_end(self) -> int:
        if not self.is_searching or self.config.min_sample_timesteps_per_iteration:
            return super()._iteration_end()
        if interval := self.run_setup.settings.front_interval:
            return (self.env_steps // interval + 1) * interval
        spent = self.fronts.last.rollout_steps if self.fronts.last else 0
        share = _SLOW_FRONT_SHARE if self.env_info.is_slow else _FRONT_SHARE
        return int(max(spent / share, _GROWTH * self.env_steps, self.env_steps + _SHORTEST_ITERATION))

    def _sample(self, at_most: int) -> list[MultiAgentBatch]:
        """One generation. Its trials and seeds depend on the run's seed alone, not on who plays them."""
        if not self.is_searching:
            return super()._sample(at_most)
        population = next(iter(self._searched().values())).population
        trial_seed, episode_seed = seed_sequence(
            self.run_setup.seed, Purpose.SEARCH, population.generation
        ).spawn(2)
        trials = population.draw_trials(np.random.default_rng(trial_seed))
        first_seed = env_seed(episode_seed)
        episodes = self._play_trials([(trial, first_seed + trial.episode) for trial in trials])
        fragment = _as_fragment(trials, episodes, self.env_info.headline_metric or "")
        batches = {name: to_batch(fragment, 1.0) for name in self.env_runner.modules}
        return [MultiAgentBatch(batches, sum(episode.steps for episode in episodes))]

    def _play_trials(self, runs: list[tuple[Trial, int]]) -> list[FinishedEpisode]:
        """What a runner drops is played here."""
        runners = min(self.env_runner_group.num_healthy_remote_workers(), len(runs))
        if not runners:
            return self.env_runner.sample_episodes(runs)
        parts, weights = even_parts(runs, runners), ray.put(self._snapshot())
        jobs = [functools.partial(_sample_episodes, weights=weights, runs=part) for part in parts]
        replies = call_runners(self.env_runner_group, jobs)
        self.metrics.aggregate([reply[1] for reply in replies if reply], key=ENV_RUNNER_RESULTS)
        played = (
            reply[0] if reply else self.env_runner.sample_episodes(part)
            for reply, part in zip(replies, parts, strict=True)
        )
        return list(itertools.chain(*played))

    def _front_runners(self) -> Any:
        """The training runners are idle while a front is made."""
        own = super()._front_runners()
        return own if own or not self.is_searching else self.env_runner_group

    def _play(self, request: Request) -> list[list[Outcome]]:
        """One episode at a time, so that the runners get equal shares however few the policies are."""
        if not (self.is_searching and self.run_setup.run.env.has_time_limit and self.env_info.has_time_limit):
            return super()._play(request)
        singles = [
            (preference, range(seed, seed + 1)) for preference, seeds in request.runs for seed in seeds
        ]
        outcomes = itertools.chain(*super()._play(request._replace(runs=singles)))
        return [list(itertools.islice(outcomes, len(seeds))) for _, seeds in request.runs]


def _as_fragment(trials: list[Trial], episodes: list[FinishedEpisode], headline: str) -> Fragment:
    """To the learner, an episode is one step: the trial is its observation, and the return its reward."""
    rows, zeros = np.array(trials, float), np.zeros(len(trials), int)
    returns, ended = np.array([episode.total for episode in episodes]), np.ones(len(trials), bool)
    extras = {HEADLINES: np.array([episode.metrics.get(headline, 0.0) for episode in episodes])}
    return Fragment(rows, zeros, returns, rows, ended, ~ended, zeros, zeros, zeros, extras)


def stored_search(source: str, module_id: str) -> SearchModel:
    """The latest searched policies in an export. One that is shared can start any module."""
    is_path = not (is_pretrained(source) or "://" in source)
    solution, _ = load_solution(broadcast.base_folder() / Path(source).expanduser() if is_path else source)
    models = (solution.models(row) for row in range(len(solution.front)))
    own: Iterator[Any] = (each.get(module_id, next(iter(each.values()))) for each in models)
    searched = [model.searched for model in own if getattr(model, "is_searching", False)]
    if not searched:
        raise ValueError(
            f"initial_policy {source!r} holds no searched policy. Give one from ParetoES or PDQN's search."
        )
    return max(searched, key=lambda model: model.population.generation)


def _sample_episodes(
    runner: Any, weights: ray.ObjectRef, runs: Sequence[tuple[Trial, int]]
) -> tuple[list, dict]:
    runner.set_state({COMPONENT_RL_MODULE: weights})
    return runner.sample_episodes(runs), runner.get_metrics()
