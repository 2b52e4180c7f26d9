"""Telling skill from luck. A route is the actions of a promising episode, and only its repeats judge it."""

import copy
import dataclasses
from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.algorithms.deep.best_episodes import BestEpisodes, Episode, episode_limit, returns_to_go
from rllib_pareto.algorithms.deep.whole_episodes import Played
from rllib_pareto.core.archive import thinned_rows
from rllib_pareto.core.model import Arrays
from rllib_pareto.core.state import Stateful
from rllib_pareto.pareto.indicators import non_dominated_mask

NO_ROUTE = np.zeros(0, np.int64)

_TURN, _MOST_REPEATS = 4, 32  # a route gets so many repeats at a time, and in all
_RETEST_SHARE = 0.1  # of all steps, for further turns of the best routes
_LOT_SHARE = 0.5  # of the candidates' turns
_MOST_CANDIDATES = 32
_CHANCY_SHARE, _FEWEST_STEPS = 0.2, 50  # beyond this share of at least so many steps, luck is everywhere
_LARGE_DIFFERENCE = 0.5  # of an objective's largest reward


def route_key(actions: np.ndarray) -> int:
    """The same in every process, and never 0."""
    return hash(tuple(actions.tolist())) | 1


class Candidate(NamedTuple):
    actions: np.ndarray
    promise: np.ndarray  # the return of the episode that found it, which only sets its place in the queue


@dataclasses.dataclass
class Route:
    actions: np.ndarray
    returns: list[np.ndarray] = dataclasses.field(default_factory=list)  # each repeat's returns-to-go
    rows: list[Arrays] = dataclasses.field(default_factory=list)  # of the latest repeats
    ranked_repeats: int = 0  # how many it had when it last entered the best episodes

    def assured_return(self) -> np.ndarray:
        """The mean return less its standard error, to which one lucky repeat adds exactly nothing."""
        totals = np.array([each[0] for each in self.returns])
        return totals.mean(axis=0) - totals.std(axis=0, ddof=1) / np.sqrt(len(totals))

    def mean_episode(self, keeps_rows: bool) -> Episode:
        """Mean returns-to-go over the repeats that reached each step, as far as half of them came."""
        lengths = sorted(map(len, self.returns))
        sums = np.zeros((lengths[-1] + 1, self.returns[0].shape[1]))
        counts = np.zeros((len(sums), 1))
        for each in self.returns:
            sums[: len(each)] += each
            counts[: len(each)] += 1
        means, length = sums / np.maximum(counts, 1), lengths[len(lengths) // 2]
        if not keeps_rows:
            return Episode(means[:length], {})
        # Unlucky repeats are imitated too, or the rewards and endings learned from these rows would lean.
        rows = {name: np.concatenate([each[name][:length] for each in self.rows]) for name in self.rows[0]}
        ahead = np.concatenate([means[1 : len(each["actions"]) + 1][:length] for each in self.rows])
        rows["returns_to_go"] = rows["rewards"] + rows["discounts"][:, None] * ahead
        return Episode(means[:length], rows)


def chancy_steps(repeats: list[Arrays], largest_rewards: np.ndarray, has_whole_states: bool) -> np.ndarray:
    """Mask of the steps at which the same actions had results that differ enough to matter.

    Floats seldom repeat exactly, so other floats count as another state only if they pay differently.
    """
    length = min(len(each["actions"]) for each in repeats)
    differences = np.ptp([each["rewards"][:length] for each in repeats], axis=0)
    states = np.array([each["next_hashes"][:length] for each in repeats])
    is_elsewhere = (states != states[0]).any(axis=0) & (has_whole_states | differences.any(axis=1))
    return is_elsewhere | (differences > _LARGE_DIFFERENCE * largest_rewards).any(axis=1)


class RouteTrials(Stateful):
    """Gives routes their turns at being repeated, and keeps in `best` the leaders, which no other beats."""

    saved = (
        "best",
        "leaders",
        "on_trial",
        "repeats_due",
        "largest_rewards",
        "steps",
        "chancy_steps",
        "retest_steps",
    )

    def __init__(self, model: Any, keeps_rows: bool, rng: np.random.Generator) -> None:
        self.model, self.rng = model, rng
        self.best = BestEpisodes(model.n_objectives, keeps_rows)
        self.candidates: dict[int, Candidate] = {}
        self.routes: dict[int, Route] = {}  # beaten ones stay for a while, in case a leader was lucky
        self.leaders: list[int] = []  # the keys of the routes in `best`
        self.on_trial = self.repeats_due = 0  # the key of the route whose turn it is, or 0
        self.largest_rewards = np.zeros(model.n_objectives)
        self.steps = self.chancy_steps = 0  # along the routes of all turns
        self.retest_steps = 0

    @property
    def are_futile(self) -> bool:
        """Whether chance acts at so many steps that a policy has to react, which a route cannot."""
        return self.steps >= _FEWEST_STEPS and self.chancy_steps > _CHANCY_SHARE * self.steps

    def propose(self, episode: Played, promise: np.ndarray) -> None:
        self.largest_rewards = np.maximum(self.largest_rewards, np.abs(episode.rewards).max(axis=0))
        actions = episode.rows["actions"]
        if (key := route_key(actions)) in self.routes or self.best.archive.covers(promise):
            return
        self.candidates[key] = Candidate(actions, promise)
        if len(self.candidates) > _MOST_CANDIDATES:
            del self.candidates[list(self.candidates)[self._urgencies(among_candidates=True).argmin()]]

    def _urgencies(self, among_candidates: bool) -> np.ndarray:
        """How far each candidate's promise reaches beyond the best routes, per step that a repeat costs.

        With `among_candidates` the other promises are rivals too, which favours one that is unlike the rest.
        """
        promises = np.array([each.promise for each in self.candidates.values()])
        rivals = np.vstack([promises[: None if among_candidates else 0], self.best.archive.points])
        leads = ((promises[:, None] - rivals) / self.model.scale).max(axis=2)
        if among_candidates:
            np.fill_diagonal(leads, np.inf)
        return leads.min(axis=1, initial=1.0) / [len(each.actions) for each in self.candidates.values()]

    def add_repeat(self, episode: Played) -> None:
        """Those that end after their turn count too, or envs run side by side would favour short ones."""
        if (route := self.routes.get(episode.route)) is None:
            return
        route.returns.append(returns_to_go(episode.rewards, episode.discounts))
        route.rows = [*route.rows, episode.rows][-_TURN:]
        if episode.route != self.on_trial or len(route.returns) < self.repeats_due:
            return
        is_chancy = chancy_steps(route.rows, self.largest_rewards, self.model.format.flattener.integer.all())
        self.steps += len(route.actions)
        self.chancy_steps += int(is_chancy[: len(route.actions)].sum())
        self.on_trial = 0
        if self.are_futile:
            self.routes, self.candidates, self.leaders = {}, {}, []
            self.best.replace([])
        else:
            self._rank(episode_limit(route.rows))

    def _rank(self, limit: int) -> None:
        keys, routes = list(self.routes), self.routes
        assured = np.array([each.assured_return() for each in routes.values()])
        rows = np.flatnonzero(non_dominated_mask(assured))
        leaders = [keys[row] for row in rows[thinned_rows(assured[rows], limit)]]
        for key in [key for key in keys if key not in leaders][: max(len(keys) - limit, 0)]:
            del routes[key]
        # A refit unsettles the network, so a leader's figures are renewed only as its repeats double.
        has_news = any(len(routes[key].returns) >= 2 * routes[key].ranked_repeats for key in leaders)
        if has_news or leaders != self.leaders:
            self.leaders = leaders
            self.best.replace([routes[key].mean_episode(self.best.keeps_rows) for key in leaders])
            for key in leaders:
                routes[key].ranked_repeats = len(routes[key].returns)

    def route_to_repeat(self) -> np.ndarray:
        """The actions of the route on trial, or none."""
        if not self.on_trial and (route := self._next_route()):
            self.on_trial, self.repeats_due = route_key(route.actions), len(route.returns) + _TURN
            self.routes[self.on_trial] = route
        return self.routes[self.on_trial].actions if self.on_trial else NO_ROUTE

    def _next_route(self) -> Route | None:
        """The least tested leader as far as their share of the steps allows, or else a candidate."""
        unsure = [self.routes[key] for key in self.leaders if len(self.routes[key].returns) < _MOST_REPEATS]
        if unsure and self.retest_steps <= _RETEST_SHARE * self.model.steps:
            route = min(unsure, key=lambda each: len(each.returns))
            self.retest_steps += _TURN * len(route.actions)
            return route
        covers = self.best.archive.covers
        self.candidates = {key: each for key, each in self.candidates.items() if not covers(each.promise)}
        if not self.candidates:
            return None
        return Route(self.candidates.pop(list(self.candidates)[self._next_candidate()]).actions)

    def _next_candidate(self) -> int:
        """Some go by lot, or the lucky episodes of risky routes would always be ahead of a safe one."""
        if self.rng.random() >= _LOT_SHARE:
            return int(self._urgencies(among_candidates=True).argmax())
        urgencies = self._urgencies(among_candidates=False)
        return int(self.rng.choice(len(urgencies), p=urgencies / urgencies.sum()))

    def get_state(self) -> dict[str, Any]:
        return super().get_state() | {
            "candidates": list(map(tuple, self.candidates.values())),
            "routes": list(map(dataclasses.astuple, self.routes.values())),
        }

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        self.candidates = {route_key(each[0]): Candidate(*each) for each in state["candidates"]}
        self.routes = {route_key(each[0]): Route(*copy.deepcopy(each)) for each in state["routes"]}
