"""The module, explorer and updater of the algorithms that keep one Q-vector per action."""

import functools
import random
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from ray.rllib.policy.sample_batch import SampleBatch

from rllib_pareto.algorithms.tabular import maths
from rllib_pareto.algorithms.tabular.states import Column, TableModule, grown
from rllib_pareto.core.module import DISCOUNTS, STREAM, Arrays, Explorer, Updater, epsilon_after
from rllib_pareto.pareto import sets
from rllib_pareto.pareto.indicators import as_vector, non_dominated_mask, ranges
from rllib_pareto.traffic.kernels.compiler import bind

NEXT_ACTIONS = "next_actions"
_ARCHIVE_SIZE = 128
_LONGEST_ROUTE = 1_000


class QVectorExplorer(Explorer):
    """Acts on a preview of the table that takes each update at once, as in the papers' step-by-step loops."""

    saved = ("rng", "paths", "tables", "starts")

    def __init__(self, module: "QVectorModule", slots: int, seed: np.random.SeedSequence) -> None:
        super().__init__(module, slots, seed)
        self.rng = random.Random(int(seed.generate_state(1)[0]))
        self.paths = maths.new_paths(slots, module.n_objectives)
        self.tables = [0] * slots  # which table each slot's episode follows
        self.starts = 0
        self._reward = np.zeros(module.n_objectives)

    def begin_fragment(self) -> None:
        self._episodes = self.module.episodes
        self._epsilon = epsilon_after(self.settings, self._episodes)
        self._bootstraps: list[int] = []
        self._touched: list[int] = []
        self._paths = list(self.paths)

    def start(self, slots: Sequence[int], rows: Sequence[int]) -> list[int]:
        module, actions = self.module, []
        if self.starts >= len(self.tables):
            self._episodes += len(slots) / self.settings.agent_count
            self._epsilon = epsilon_after(self.settings, self._episodes)
        table = self.starts // len(slots) % len(module.rule.weights)
        self.starts += len(slots)
        for slot, state in zip(slots, rows, strict=True):
            self.tables[slot], path = table, self._paths[slot]
            path[-1, 0] = 0
            actions.append(module.choose(path, table, state, self._epsilon, self.rng.random()))
        return actions

    def advance(
        self,
        slots: Sequence[int],
        rows: Sequence[int],
        actions: Sequence[int],
        rewards: Sequence[list[float]],
        next_rows: Sequence[int],
        terminated: Sequence[bool],
    ) -> list[int]:
        module, uniform, following = self.module, self.rng.random, []
        self._touched += rows
        for i, slot in enumerate(slots):
            self._reward[:] = rewards[i]
            action, bootstrap = module.advance(
                self._paths[slot], self.tables[slot],
                rows[i], actions[i], self._reward, 0.0 if terminated[i] else module.gamma, next_rows[i],
                self._epsilon, uniform(), uniform(),
            )  # fmt: skip
            following.append(action)
            self._bootstraps.append(bootstrap)
        return following

    def end_fragment(self) -> Arrays:
        self.module.refresh_preview(np.array(self._touched, np.int64))
        return {NEXT_ACTIONS: np.array(self._bootstraps, np.int64)}


class QVectorUpdater(Updater):
    saved = ("first_states", "returns")

    def __init__(self, module: "QVectorModule", learner: Any, seed: np.random.SeedSequence) -> None:
        super().__init__(module, learner, seed)
        self.first_states, self.returns = np.zeros(0, np.int64), np.zeros((0, module.n_objectives))

    def learn(self, batch: SampleBatch, env_steps: int) -> None:
        module = self.module
        steps = maths.Steps(
            module.states_of(batch[SampleBatch.OBS]),
            np.array(batch[SampleBatch.ACTIONS], np.int64),
            np.array(batch[SampleBatch.REWARDS], float, order="C"),
            np.array(batch[DISCOUNTS], float),
            module.states_of(batch[SampleBatch.NEXT_OBS]),
            np.array(batch[NEXT_ACTIONS], np.int64),
            batch[SampleBatch.TERMINATEDS] | batch[SampleBatch.TRUNCATEDS],
            np.array(batch[SampleBatch.T], np.int64),
            np.array(batch[STREAM], np.int64),
        )
        if (streams := steps.streams.max() + 1) > len(self.returns):
            self.first_states, self.returns = grown(self.first_states, streams), grown(self.returns, streams)
        running = maths.Running(self.first_states, self.returns)
        route = np.zeros(
            (min(module.problem.horizon, _LONGEST_ROUTE) if module.keeps_routes else 0, 2), np.int64
        )
        found, row = np.zeros(module.n_objectives), 0
        while row < len(steps.states):
            row, length = maths.learn_until_find(
                module.values, module.legal, module.model, module.rule, running, module.gamma,
                steps, row, module.archive, route, found,
            )  # fmt: skip
            if length >= 0:
                module.remember(found, route[:length])
        module.refresh_preview(steps.states)

    def statistics(self) -> dict[str, float]:
        return {
            "states": len(self.module.numbers),
            "epsilon": epsilon_after(self.settings, self.module.episodes),
        }


class QVectorModule(TableModule):
    """Q-vectors, what each action was seen to do, and an archive of the best returns met in training."""

    explorer_class = QVectorExplorer
    updater_class = QVectorUpdater
    # Whether the archive holds greedy policies as routes of (state, action), or only episodes' returns.
    keeps_routes: ClassVar[bool]

    def make_rule(self) -> maths.Rule:
        raise NotImplementedError

    def rule_of(
        self, choice: int, target: int, weights: np.ndarray | None = None, anchor: np.ndarray | None = None
    ) -> maths.Rule:
        weights = np.ones((1, self.n_objectives)) if weights is None else weights
        anchor = self.reference if anchor is None else anchor
        return maths.Rule(
            choice,
            target,
            self.settings.lr,
            self.settings.temperature,
            np.array(weights, float, order="C"),
            anchor,
        )

    def columns(self) -> dict[str, Column]:
        self.scale = np.array(self.problem.ceiling) - self.reference
        self.rule = self.make_rule()
        self.archive, self.routes = np.zeros((0, self.n_objectives)), list[np.ndarray]()
        given = self.settings.initial_values
        initial = as_vector(
            self.problem.ceiling if given is None else given, self.n_objectives, "initial_values"
        )
        return {
            "values": Column((len(self.rule.weights), self.n_actions, self.n_objectives), float, initial),
            "tries": Column((self.n_actions,), np.int64, 0),
            "rewards": Column((self.n_actions, self.n_objectives), float, 0.0),
            "successors": Column((self.n_actions,), np.int64, maths.UNTRIED),
        }

    def bind(self) -> None:
        tables = self.tables
        self.values, self.legal = tables["values"], tables["legal"]
        self.model = maths.Model(tables["tries"], tables["rewards"], tables["successors"])
        previewed = getattr(self, "preview", self.values[:0])
        self.preview = np.concatenate([previewed, self.values[len(previewed) :]])
        for name in ("choose", "advance"):
            self.__dict__.pop(name, None)

    @functools.cached_property
    def choose(self) -> Callable[..., int]:
        return bind(maths.choose, self.preview, self.legal, self.rule, then=(self.archive, 0, 0, 0.0, 0.0))

    @functools.cached_property
    def advance(self) -> Callable[..., tuple[int, int]]:
        step = (self.archive, 0, 0, 0, self.scale, 0.0, 0, 0.0, 0.0, 0.0)
        return bind(maths.advance, self.preview, self.legal, self.rule, then=step)

    def refresh_preview(self, states: np.ndarray) -> None:
        self.preview[states] = self.values[states]

    def remember(self, point: np.ndarray, route: np.ndarray) -> None:
        points, routes = np.vstack([self.archive, point]), [*self.routes, route.copy()]
        rows = np.flatnonzero(non_dominated_mask(points))
        if len(rows) > _ARCHIVE_SIZE:
            rows = np.sort(rows[sets.thin(points[rows], _ARCHIVE_SIZE, ranges(points))])
        self.archive, self.routes = points[rows], [routes[row] for row in rows]

    def non_dominated_actions(self, observation: Any) -> np.ndarray:
        """Mask of the tried actions that no other tried action dominates in the first table."""
        q, tried = self.q_values(observation), self.model.tries[self.find(observation)] > 0
        return np.array(
            [tried[action] and not sets.is_dominated(q, action, tried) for action in range(len(q))]
        )

    def q_values(self, observation: Any, table: int = 0) -> np.ndarray:
        """Shape (actions, objectives): estimates of discounted returns, not executed ones."""
        return self.values[self.known_state(observation), table].copy()

    def get_arrays(self) -> Arrays:
        return super().get_arrays() | {
            "archive": self.archive.copy(),
            "routes": np.concatenate([np.zeros((0, 2), np.int64), *self.routes]),
            "route_lengths": np.array([len(route) for route in self.routes], np.int64),
        }

    def set_arrays(self, arrays: Arrays) -> None:
        self.preview = self.preview[:0]
        super().set_arrays(arrays)
        self.archive = arrays["archive"].copy()
        self.routes = np.split(arrays["routes"].copy(), np.cumsum(arrays["route_lengths"]))[:-1]
