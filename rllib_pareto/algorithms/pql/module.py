"""PQL's tables, and how they are explored, learned and followed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from ray.rllib.policy.sample_batch import SampleBatch

from rllib_pareto.algorithms.pql import exploration, maths
from rllib_pareto.algorithms.pql.maths import NONE
from rllib_pareto.algorithms.tabular.explorer import Steppers, TableExplorer
from rllib_pareto.algorithms.tabular.states import Column, TableModule, grown
from rllib_pareto.compiled import bind
from rllib_pareto.core.model import DISCOUNTS, Arrays, Pilot, Updater, epsilon_after
from rllib_pareto.pareto import sets
from rllib_pareto.pareto.indicators import non_dominated_mask

_SCORES = {
    "hypervolume": exploration.HYPERVOLUME,
    "cardinality": exploration.CARDINALITY,
    "pareto": exploration.PARETO,
}
# Backups are paid for in comparisons of vectors, so that cycles and noise cannot stall training.
_WORK_PER_STEP, _MOST_WORK_SAVED = 4e3, 1e8
_PAIRS_SEARCHED_PER_STEP = 64
_SET_SIZE, _RANDOM_SET_SIZE = 256, 48


class PQLExplorer(TableExplorer):
    def bind(self) -> Steppers:
        module, kind = self.module, _SCORES[self.settings.action_score]
        noise = epsilon_after(self.settings, module.episodes), self.settings.temperature
        choose = bind(exploration.choose, module.guide, *noise, then=(0, 0.0))
        note_and_choose = bind(exploration.advance, module.guide, *noise, then=(0, 0, 0, 0.0))

        def start(slot: int, state: int, uniform: float) -> int:
            if (action := choose(state, uniform)) != exploration.STALE:
                return action
            work = module.status["work"]  # scoring is no backup, and remote runners could not report it
            exploration.rescore(module.model, module.guide, state, kind, module.reference)
            module.status["work"] = work
            return choose(state, uniform)

        def advance(
            row: int, slot: int, state: int, action: int, after: int, terminated: bool, uniform: float
        ) -> int:
            following = note_and_choose(state, action, NONE if terminated else after, uniform)
            return start(slot, after, uniform) if following == exploration.STALE else following

        return Steppers(start, advance)


class PQLUpdater(Updater):
    saved = ("steps", "searched_at")

    def __init__(self, module: "PQLModule", learner: Any, seed: np.random.SeedSequence) -> None:
        super().__init__(module, learner, seed)
        self.steps = self.searched_at = 0

    def learn(self, batch: SampleBatch, env_steps: int) -> None:
        module = self.module
        states, actions = (
            module.states_of(batch[SampleBatch.OBS]),
            np.array(batch[SampleBatch.ACTIONS], np.int64),
        )
        afters = np.where(batch[DISCOUNTS] > 0, module.states_of(batch[SampleBatch.NEXT_OBS]), NONE)
        module.reserve(outcomes=len(states))
        maths.observe(
            module.model, states, actions, np.array(batch[SampleBatch.REWARDS], float, order="C"), afters
        )
        module.status["work"] = min(module.status["work"] + _WORK_PER_STEP * len(states), _MOST_WORK_SAVED)
        while not maths.sweep(module.model, module.guide.scores):
            module.reserve(pool_rows=len(module.model.pool))
        self.steps += len(states)
        if self.settings.exploration == "directed":
            # A state seen only as time ran out may be out of reach, so it is not worth seeking.
            module.model.nodes["open"][
                np.r_[states, afters[(afters != NONE) & ~batch[SampleBatch.TRUNCATEDS]]]
            ] = 1
            self._direct(states, actions, afters)

    def _direct(self, states: np.ndarray, actions: np.ndarray, afters: np.ndarray) -> None:
        module = self.module
        pairs = len(module.numbers) * module.n_actions
        if (self.steps - self.searched_at) * _PAIRS_SEARCHED_PER_STEP < pairs:
            exploration.note_steps(module.guide, states, actions, afters)
            return
        # Under chance one try proves little, so every action is owed a share of the steps so far.
        enough = max(1, self.steps // (2 * pairs)) if module.status["is_random"] else 1
        exploration.plan_novelty(module.model, module.guide, len(module.numbers), enough)
        self.searched_at = self.steps

    def statistics(self) -> dict[str, float]:
        sizes = self.module.model.nodes["size"]
        return {
            "states": len(self.module.numbers),
            "vectors": int(sizes.sum()),
            "largest_set": int(sizes.max()),
        }


class PQLPilot(Pilot):
    """The plan is a discounted return. Tracks it through the vectors that each outcome contributed to it."""

    def reset(self) -> None:
        super().reset()
        self._tracked: list[tuple[int, int] | None] = [None] * self.slots
        self._collected: list[list[tuple[int, int]]] = [[] for _ in self._tracked]

    def _settle(self, slot: int) -> None:
        """Rewards are added up only when they are needed, which on a known route is never."""
        for state, action in self._collected[slot]:
            self.collect(slot, self.module.model.rewards[state, action])
        self._collected[slot].clear()

    def take_over(self, other: Any) -> None:
        for slot in range(self.slots):
            other._settle(slot)
        super().take_over(other)

    def _row(self, slot: int, state: int) -> int:
        module, tracked = self.module, self._tracked[slot]
        row = NONE if tracked is None else module.continuation(*tracked, state)
        if row == NONE or len(self._collected[slot]) > module.problem.horizon:
            self._settle(slot)
        if row == NONE:
            return maths.nearest_row(module.rows_of(state), self.remaining(slot), module.model.scale, np.inf)
        return row

    def act(self, slots: Sequence[int], observations: Sequence[Any]) -> list[int]:
        module, actions = self.module, []
        for slot, observation in zip(slots, observations, strict=True):
            state = module.find(observation)
            if state is None or not len(rows := module.rows_of(state)):
                self._tracked[slot] = None
                actions.append(module.first_legal_action(observation))
                continue
            row = self._row(slot, state)
            actions.append(int(rows[row, -1]))
            self._tracked[slot] = (state, row)
            self._collected[slot].append((state, actions[-1]))
        return actions


class PQLModule(TableModule):
    kind = "PQL"
    explorer_class = PQLExplorer
    updater_class = PQLUpdater
    pilot_class = PQLPilot

    def columns(self) -> dict[str, Column]:
        size = self.settings.max_set_size
        status = np.zeros(1, maths.STATUS)
        status["head"], status["gamma"], status["horizon"] = NONE, self.gamma, self.problem.horizon
        status["max_size"], status["random_size"] = size or _SET_SIZE, size or _RANDOM_SET_SIZE
        status["work"] = _MOST_WORK_SAVED
        self.shared = {
            "outcomes": np.zeros(0, maths.OUTCOME),
            "pool": np.zeros((1, self.n_objectives + 2)),
            "scale": np.full(self.n_objectives, 1e-30),
            "status": status,
        }
        node = np.zeros((), maths.NODE)
        node["first_into"] = NONE
        per_action = (self.n_actions,)
        return {
            "tries": Column(per_action, np.int64, 0),
            "rewards": Column((self.n_actions, self.n_objectives), float, 0.0),
            "first_outcomes": Column(per_action, np.int64, NONE),
            "nodes": Column((), maths.NODE, node),
            "novelty": Column(per_action, float, float(self.settings.exploration == "directed")),
            "scores": Column(per_action, float, np.nan),
        }

    def bind(self) -> None:
        arrays = self.tables | self.shared
        self.model = maths.Model(*(arrays[name] for name in maths.Model._fields))
        self.guide = exploration.Guide(*(arrays[name] for name in exploration.Guide._fields))
        self.status = self.model.status[0]
        self._starts, self._sizes = self.model.nodes["start"], self.model.nodes["size"]
        self._continuations: dict[tuple[int, int, int], int] = {}

    def reserve(self, outcomes: int = 0, pool_rows: int = 0) -> None:
        for name, needed in (
            ("outcomes", self.status["outcomes"] + outcomes),
            ("pool", len(self.model.pool) + pool_rows),
        ):
            if needed > len(self.shared[name]):
                self.shared[name] = grown(self.shared[name], max(needed, 2 * len(self.shared[name])))
                self.bind()

    def rows_of(self, state: int) -> np.ndarray:
        start = self._starts.item(state)
        return self.model.pool[start : start + self._sizes.item(state)]

    def continuation(self, state: int, row: int, after: int) -> int:
        """Cached, since pilots run on frozen copies of the module."""
        if (key := (state, row, after)) not in self._continuations:
            self._continuations[key] = maths.continuation(self.model, *key)
        return self._continuations[key]

    def q_sets(self, observation: Any) -> list[np.ndarray]:
        """Each action's Q-set, shape (points, objectives): estimates of discounted returns."""
        state, model = self.known_state(observation), self.model._replace(status=self.model.status.copy())
        return [
            maths.q_set(model, state, action, NONE)[: None if tries else 0, : self.n_objectives].copy()
            for action, tries in enumerate(model.tries[state])
        ]

    def non_dominated_actions(self, observation: Any) -> np.ndarray:
        q_sets = self.q_sets(observation)
        owners = np.repeat(np.arange(self.n_actions), [len(q_set) for q_set in q_sets])
        return np.isin(
            np.arange(self.n_actions), owners[non_dominated_mask(np.concatenate(q_sets), keep_equal=True)]
        )

    def plans(self, starts: Sequence[Any], limit: int) -> Sequence[np.ndarray]:
        states = sorted({state for start in starts if (state := self.find(start)) is not None})
        vectors = np.concatenate([self.model.pool[:0], *map(self.rows_of, states)])
        return list(vectors[sets.thin(vectors, limit, self.model.scale), : self.n_objectives])

    @property
    def saw_randomness(self) -> bool:
        # With bins or other agents about, outcomes vary even if the env repeats itself exactly.
        return (
            bool(self.status["is_random"])
            and not self.problem.multi_agent
            and not self.settings.observation_bins
        )

    def get_arrays(self) -> Arrays:
        used = {"outcomes": self.status["outcomes"], "pool": max(self.status["pool_rows"], 1)}
        return super().get_arrays() | {
            name: array[: used.get(name)].copy() for name, array in self.shared.items()
        }

    def set_arrays(self, arrays: Arrays) -> None:
        self.shared = {name: arrays[name].copy() for name in self.shared}
        super().set_arrays(arrays)
