"""PQL's tables."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np

from rllib_pareto.algorithms.pql import backup, exploration
from rllib_pareto.algorithms.pql.actor import PQLActor
from rllib_pareto.algorithms.pql.backup import NONE
from rllib_pareto.algorithms.pql.training import MOST_WORK_SAVED, PQLExplorer, PQLUpdater
from rllib_pareto.algorithms.tabular.model import RULED_OUT, Column, TableModel, grown
from rllib_pareto.algorithms.tabular.settings import TableSettings
from rllib_pareto.core.model import Arrays
from rllib_pareto.core.preferences import Preference, TargetReturn
from rllib_pareto.core.settings import Count
from rllib_pareto.pareto import sets
from rllib_pareto.pareto.indicators import non_dominated_mask

_SCORES = {
    "hypervolume": exploration.HYPERVOLUME,
    "cardinality": exploration.CARDINALITY,
    "pareto": exploration.PARETO,
}
_SET_SIZE, _RANDOM_SET_SIZE = 256, 48


class PQLSettings(TableSettings):
    refused: ClassVar[dict[str, str]] = TableSettings.refused | {
        "lr": "It averages rewards and counts outcomes."
    }

    action_score: Literal["hypervolume", "cardinality", "pareto"] = "hypervolume"
    exploration: Literal["directed", "epsilon_greedy"] = "directed"
    # None means 256, or 48 once the env has shown randomness, since sums of sets grow with the square.
    max_set_size: Count | None = None


class PQLModel(TableModel):
    settings_class = PQLSettings
    explorer_class = PQLExplorer
    updater_class = PQLUpdater
    actor_class = PQLActor

    def columns(self) -> dict[str, Column]:
        size = self.settings.max_set_size
        status = np.zeros(1, backup.STATUS)
        status["head"], status["gamma"], status["horizon"] = NONE, self.gamma, self.env.horizon
        status["max_size"], status["random_size"] = size or _SET_SIZE, size or _RANDOM_SET_SIZE
        status["work"] = MOST_WORK_SAVED
        self.shared = {
            "outcomes": np.zeros(0, backup.OUTCOME),
            "pool": np.zeros((1, self.n_objectives + 2)),
            "scale": np.full(self.n_objectives, 1e-30),
            "status": status,
        }
        node = np.zeros((), backup.NODE)
        node["first_into"] = NONE
        per_action = (self.n_actions,)
        return {
            "tries": Column(per_action, np.int64, 0),
            "rewards": Column((self.n_actions, self.n_objectives), float, 0.0),
            "discounts": Column(per_action, float, self.gamma),
            "first_outcomes": Column(per_action, np.int64, NONE),
            "nodes": Column((), backup.NODE, node),
            "novelty": Column(per_action, float, float(self.settings.exploration == "directed")),
            "scores": Column(per_action, float, np.nan),
        }

    def bind(self) -> None:
        arrays = self.tables | self.shared
        self.graph = backup.Graph(*(arrays[name] for name in backup.Graph._fields))
        self.guide = exploration.Guide(*(arrays[name] for name in exploration.Guide._fields))
        self.status = self.graph.status[0]
        self._starts, self._sizes = self.graph.nodes["start"], self.graph.nodes["size"]
        self._continuations: dict[tuple[int, int, int], int] = {}

    def reserve(self, outcomes: int = 0, pool_rows: int = 0) -> None:
        for name, needed in (
            ("outcomes", self.status["outcomes"] + outcomes),
            ("pool", len(self.graph.pool) + pool_rows),
        ):
            if needed > len(self.shared[name]):
                self.shared[name] = grown(self.shared[name], max(needed, 2 * len(self.shared[name])))
                self.bind()

    def set_size(self, state: int) -> int:
        return self._sizes.item(state)

    def rows_of(self, state: int) -> np.ndarray:
        start = self._starts.item(state)
        return self.graph.pool[start : start + self.set_size(state)]

    def action_of(self, state: int, row: int) -> int:
        return int(self.graph.pool.item(self._starts.item(state) + row, -1))

    def continuation(self, state: int, row: int, after: int) -> int:
        """Cached, since actors run on frozen copies of the model."""
        if (found := self._continuations.get(key := (state, row, after))) is None:
            found = self._continuations[key] = backup.continuation(self.graph, *key)
        return found

    def q_sets(self, observation: Any) -> list[np.ndarray]:
        """Each action's Q-set, shape (points, objectives): estimates of discounted returns."""
        state, graph = self.known_state(observation), self.graph._replace(status=self.graph.status.copy())
        return [
            backup.q_set(graph, state, action, NONE)[: None if tries else 0, : self.n_objectives].copy()
            for action, tries in enumerate(graph.tries[state])
        ]

    def non_dominated_actions(self, observation: Any) -> np.ndarray:
        q_sets = self.q_sets(observation)
        owners = np.repeat(np.arange(self.n_actions), [len(q_set) for q_set in q_sets])
        return np.isin(
            np.arange(self.n_actions), owners[non_dominated_mask(np.concatenate(q_sets), keep_equal=True)]
        )

    def preferences(self, starts: Sequence[Any], limit: int) -> Sequence[Preference]:
        states = sorted({state for start in starts if (state := self.find(start)) is not None})
        vectors = np.concatenate([self.graph.pool[:0], *map(self.rows_of, states)])
        return list(
            map(TargetReturn, vectors[sets.thin(vectors, limit, self.graph.scale), : self.n_objectives])
        )

    def adopt(self, preference: Preference) -> Preference:
        """Weights mean that no model had anything to offer."""
        return (
            preference if isinstance(preference, TargetReturn) else TargetReturn(np.zeros(self.n_objectives))
        )

    def action_scores(self, estimates: list[int | None], preference: Any) -> np.ndarray:
        """Minus the distance from the target to the nearest non-dominated vector that the action offers."""
        scores = np.full((len(estimates), self.n_actions), RULED_OUT)
        targets = np.broadcast_to(preference.vector, (len(estimates), self.n_objectives))
        for state, target, out in zip(estimates, targets, scores, strict=True):
            if state is not None:
                vectors = self.rows_of(state)
                distances = np.linalg.norm(
                    (vectors[:, : self.n_objectives] - target) / self.graph.scale, axis=1
                )
                np.maximum.at(out, vectors[:, -1].astype(int), -distances)
        return scores

    def rescore(self, state: int) -> None:
        work = self.status["work"]  # scoring is no backup, and remote runners could not report it
        exploration.rescore(
            self.graph, self.guide, state, _SCORES[self.settings.action_score], self.reference
        )
        self.status["work"] = work

    def exploration_scores(self, estimates: list[int | None], preference: Preference) -> np.ndarray:
        """The novelty while anything untried is in reach, and otherwise the `action_score`."""
        scores = np.zeros((len(estimates), self.n_actions))
        for row, state in enumerate(estimates):
            if state is not None and exploration.most_novel(self.guide, state) > 0:
                scores[row] = self.guide.novelty[state]
            elif state is not None:
                self.rescore(state)
                scores[row] = self.guide.scores[state]
        return scores

    @property
    def saw_randomness(self) -> bool:
        # With bins or other agents about, outcomes vary even if the env repeats itself exactly.
        return (
            bool(self.status["is_random"]) and not self.env.multi_agent and not self.settings.observation_bins
        )

    def get_arrays(self) -> Arrays:
        used = {"outcomes": self.status["outcomes"], "pool": max(self.status["pool_rows"], 1)}
        return super().get_arrays() | {
            name: array[: used.get(name)].copy() for name, array in self.shared.items()
        }

    def set_arrays(self, arrays: Arrays) -> None:
        self.shared = {name: arrays[name].copy() for name in self.shared}
        super().set_arrays(arrays)
