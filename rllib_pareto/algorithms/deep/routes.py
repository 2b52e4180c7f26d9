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

_TURN, _MOST_REPEATS = 4, 32  # a route gets so many repeats at a time, and in all
_RETEST_SHARE = 0.3  # of the turns, while candidates wait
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
    rows: list[Arrays] = dataclasses.field(default_factory=list)  # of the latest turn's repeats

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
    """Sets `model.route` for the explorers to repeat, and keeps in `best` the routes that stand up to it."""

    saved = ("best", "leaders", "largest_rewards", "steps", "chancy_steps")

    def __init__(self, model: Any, keeps_rows: bool, rng: np.random.Generator) -> None:
        self.model, self.rng = model, rng
        self.best = BestEpisodes(model.n_objectives, keeps_rows)
        self.candidates: dict[int, Candidate] = {}
        self.routes: dict[int, Route] = {}  # beaten ones stay for a while, in case a leader was lucky
        self.leaders: list[int] = []  # the keys of the routes in `best`
        self.largest_rewards = np.zeros(model.n_objectives)
        self.steps = self.chancy_steps = 0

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
            del self.candidates[min(self.candidates, key=self._urgency)]

    def _urgency(self, key: int) -> float:
        """How far a candidate's promise reaches beyond the best routes, per step that a repeat costs."""
        actions, promise = self.candidates[key]
        leads = ((promise - self.best.archive.points) / self.model.scale).max(axis=1)
        return leads.min(initial=1.0) / len(actions)

    def add_repeat(self, episode: Played) -> None:
        key, model = episode.route, self.model
        # A repeat that began before its route's turn ended is left to the replay.
        if key != route_key(model.route) or key not in self.routes:
            return
        route = self.routes[key]
        route.returns.append(returns_to_go(episode.rewards, episode.discounts))
        route.rows = [*route.rows, episode.rows][-_TURN:]
        if len(route.returns) % _TURN:
            return
        is_chancy = chancy_steps(route.rows, self.largest_rewards, model.format.flattener.integer.all())
        self.steps += len(route.actions)
        self.chancy_steps += int(is_chancy[: len(route.actions)].sum())
        model.route = model.route[:0]
        if self.are_futile:
            self.routes, self.candidates = {}, {}
        else:
            self._rank(route)

    def _rank(self, tested: Route) -> None:
        keys, routes = list(self.routes), self.routes
        assured = np.array([each.assured_return() for each in routes.values()])
        leaders = [keys[row] for row in np.flatnonzero(non_dominated_mask(assured))]
        excess = len(keys) - episode_limit(tested.rows)
        if excess > 0:
            spare = [key for key in keys if key not in leaders] or [self._most_crowded(keys, assured)]
            for key in spare[:excess]:
                del routes[key]
        leaders = [key for key in leaders if key in routes]
        # A refit unsettles the network, so a leader's figures are renewed only as its repeats double.
        has_news = route_key(tested.actions) in leaders and len(tested.returns).bit_count() == 1
        if leaders != self.leaders or has_news:
            self.leaders = leaders
            self.best.replace([routes[key].mean_episode(self.best.keeps_rows) for key in leaders])

    @staticmethod
    def _most_crowded(keys: list[int], points: np.ndarray) -> int:
        kept = thinned_rows(points, len(points) - 1)
        return keys[np.setdiff1d(np.arange(len(keys)), kept)[0]]

    def schedule(self) -> None:
        """Unless a turn is under way, give the next to a candidate or to the least tested leader."""
        if len(self.model.route):
            return
        urgencies = {key: urgency for key in self.candidates if (urgency := self._urgency(key)) > 0}
        self.candidates = {key: self.candidates[key] for key in urgencies}
        unsure = [self.routes[key] for key in self.leaders if len(self.routes[key].returns) < _MOST_REPEATS]
        if unsure and (not urgencies or self.rng.random() < _RETEST_SHARE):
            self.model.route = min(unsure, key=lambda each: len(each.returns)).actions
        elif urgencies:
            # By lot, or the lucky episodes of risky routes would always be ahead of a safe one.
            shares = np.array(list(urgencies.values()))
            key = list(urgencies)[self.rng.choice(len(shares), p=shares / shares.sum())]
            self.model.route = self.candidates.pop(key).actions
            self.routes[key] = Route(self.model.route)

    def get_state(self) -> dict[str, Any]:
        return super().get_state() | {
            "candidates": list(map(tuple, self.candidates.values())),
            "routes": list(map(dataclasses.astuple, self.routes.values())),
        }

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        self.candidates = {route_key(each[0]): Candidate(*each) for each in state["candidates"]}
        self.routes = {route_key(each[0]): Route(*copy.deepcopy(each)) for each in state["routes"]}
