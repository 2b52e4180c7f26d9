"""The episodes that the report runs on traffic: the classical rules, the duel with the best, and replays."""

import contextlib
import functools
from collections.abc import Sequence

import numpy as np

from rllib_pareto.envs.adapters import EnvAdapter
from rllib_pareto.inference.scoring import evaluate, own_env
from rllib_pareto.pareto.front import Front
from rllib_pareto.report import traffic
from rllib_pareto.report.duel import run_duel
from rllib_pareto.report.headlines import Headline, against_rule
from rllib_pareto.report.merging import Source
from rllib_pareto.report.replays import Recorder, Replays
from rllib_pareto.report.surroundings import Agents
from rllib_pareto.report.text import UNKNOWN_EPISODES, scored_on
from rllib_pareto.report.verdict import jams


def _spread(numbers: list[int], most: int) -> list[int]:
    return [numbers[round(place)] for place in np.linspace(0, len(numbers) - 1, min(most, len(numbers)))]


class TrafficRuns:
    """For the learned points of `sources`. If the `first` can be run, `env` must be its own."""

    def __init__(self, env: EnvAdapter, sources: Sequence[Source], first: int, agents: Agents) -> None:
        self._env, self._sources, self._first, self._agents = env, sources, first, agents
        self._task = env.attribute("task")
        self.rules: list[traffic.Rule] = []
        self.ruled: Front | None = None  # their scores
        self.notes: list[str] = []

    def add_rules(self, discounted: bool) -> None:
        if discounted or self._env.horizon < self._task.horizon:
            reason = "have no discount" if discounted else "do not stop at max_episode_steps"
            self.notes.append(f"The classical rules {reason}, and are left out.")
            return
        self.rules = traffic.ranked_rules(self._task)
        self.ruled = traffic.score(self._task, self.rules)

    def verdict(self, name: str, point: Front) -> Headline | None:
        """The first point, which has this name and these stored figures, against the best rule."""
        if not self.rules or traffic.HEADLINE_METRIC not in point.metrics.names:
            return None
        source, rule = self._sources[self._first], self.rules[0]
        duel = run_duel(self._env, rule, self._agents.of(source) if source.trial.saved_front else point)
        self.notes += [*jams(name, duel.learned), *jams(rule.name, duel.ruled)]
        is_picking_unknown = scored_on(source.trial.front) == UNKNOWN_EPISODES
        return against_rule(duel, name, rule.name, traffic.scoring_traffic(self._task, is_picking_unknown))

    def _replayed_points(self, most: int) -> list[list[int]]:
        """By trial: the first point, and others spread over the front."""
        runnable = [number for number, source in enumerate(self._sources) if source.trial.saved_front]
        first = [self._first] if self._first in runnable else []
        by_trial: dict[int, list[int]] = {}
        for number in first + _spread([each for each in runnable if each != self._first], most - len(first)):
            by_trial.setdefault(id(self._sources[number].trial), []).append(number)
        return list(by_trial.values())

    def _open(self, points: list[int]) -> contextlib.AbstractContextManager[EnvAdapter]:
        """The env of one trial's points. Trials may observe the same task differently."""
        if self._first in points:
            return contextlib.nullcontext(self._env)
        return contextlib.closing(own_env(self._agents.of(self._sources[points[0]]).solution.run))

    def replays(self, most: int) -> Replays | None:
        """Of at most so many points, and of every rule. The rules are numbered after the points."""
        if not most:
            return None
        recorder = Recorder(self._task, self._env.horizon)
        for points in self._replayed_points(most):
            with self._open(points) as env:
                for number in points:
                    episode = functools.partial(evaluate, self._agents.of(self._sources[number]), env, 1)
                    recorder.record(number, env.attribute("task"), episode)
        for number, rule in enumerate(self.rules, len(self._sources)):
            recorder.record(
                number, self._task, functools.partial(traffic.score, self._task, [rule], range(1))
            )
        return recorder.replays if recorder.replays.clips else None
