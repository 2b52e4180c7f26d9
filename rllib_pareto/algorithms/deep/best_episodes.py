"""The best episodes. They give the networks' units and, where they can be repeated, goals."""

from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.algorithms.deep.whole_episodes import Played
from rllib_pareto.core.archive import Archive
from rllib_pareto.core.model import Arrays
from rllib_pareto.core.state import Stateful

_LANDMARKS = 32
_MOST_EPISODES, _FEWEST_EPISODES, _MOST_BYTES = 128, 8, 2**28


def returns_to_go(rewards: np.ndarray, discounts: np.ndarray) -> np.ndarray:
    """Row t is the discounted sum of the rewards from step t on; shape (steps, objectives)."""
    result = np.array(rewards, float)
    for step in range(len(result) - 2, -1, -1):
        result[step] += discounts[step] * result[step + 1]
    return result


def without_loops(states: list[int], rewards: np.ndarray) -> list[int]:
    """The steps left after cutting out each return to an earlier state that gained nothing on the way.

    `states[t]` identifies the state after step t.
    """
    kept: list[int] = []
    place_of: dict[int, int] = {}
    totals = [np.zeros(rewards.shape[1])]
    for step, state in enumerate(states):
        total, place = totals[-1] + rewards[step], place_of.get(state, len(kept))
        is_loop = place < len(kept) and states[kept[place]] == state and step < len(states) - 1
        if is_loop and (total <= totals[place + 1]).all():
            del kept[place + 1 :], totals[place + 2 :]
        else:
            place_of[state] = len(kept)
            kept.append(step)
            totals.append(total)
    return kept


def shortened(episode: Played) -> Played:
    """The episode without its idle loops."""
    # Cutting a truncated episode short would make running out of time look cheap.
    if not (episode.has_terminated or (episode.rewards >= 0).all()):
        return episode
    steps = without_loops(episode.rows["next_hashes"].tolist(), episode.rewards)
    rows = {name: column[steps] for name, column in episode.rows.items()}
    return episode._replace(rows=rows, rewards=episode.rewards[steps], discounts=episode.discounts[steps])


def episode_limit(tables: list[Arrays]) -> int:
    """How many entries to keep, if each holds rows like these."""
    size = sum(column.nbytes for rows in tables for column in rows.values())
    return int(np.clip(_MOST_BYTES // max(size, 1), _FEWEST_EPISODES, _MOST_EPISODES))


class Episode(NamedTuple):
    returns_to_go: np.ndarray
    # Copies of its replay rows, which outlive the replay's own; only actions and rewards unless imitated.
    # The rows of several repeats bring a column of `returns_to_go`.
    rows: Arrays


class BestEpisodes(Stateful):
    """The episodes whose discounted returns are non-dominated."""

    saved = ("has_terminated", "is_changed")

    def __init__(self, objectives: int, keeps_rows: bool) -> None:
        self.archive: Archive[Episode] = Archive(objectives, _MOST_EPISODES)
        self.keeps_rows = keeps_rows
        self.has_terminated = self.is_changed = False
        self._pool: tuple[Arrays, np.ndarray, np.ndarray] | None = None

    def landmarks(self) -> list[np.ndarray]:
        """Returns-to-go spread evenly along each episode."""
        return [
            returns[np.unique(np.linspace(0, len(returns) - 1, _LANDMARKS).round().astype(int))]
            for returns, _ in self.archive.items
        ]

    def add(self, returns: np.ndarray, rows: Arrays) -> None:
        if self.archive.covers(returns[0]):
            return
        rows = rows if self.keeps_rows else {name: rows[name] for name in ("actions", "rewards")}
        self.archive.limit = episode_limit([rows])
        self.archive.add(returns[0], Episode(returns, rows))
        self.is_changed, self._pool = True, None

    def replace(self, episodes: list[Episode]) -> None:
        firsts = [each.returns_to_go[0] for each in episodes]
        self.archive.points = np.array(firsts).reshape(-1, self.archive.points.shape[1])
        self.archive.items, self.is_changed, self._pool = episodes, True, None

    def sample(self, count: int, rng: np.random.Generator) -> Arrays | None:
        """Replay rows with their `returns_to_go`. Every episode has the same share, however long it is."""
        if self._pool is None:
            whole = [
                {"returns_to_go": each.returns_to_go} | each.rows
                for each in self.archive.items
                if len(each.rows.get("features", ()))
            ]
            if not whole:
                return None
            columns = {name: np.concatenate([each[name] for each in whole]) for name in whole[0]}
            columns["returns_to_go"] = columns["returns_to_go"].astype(np.float32)
            lengths = np.array([len(each["actions"]) for each in whole])
            self._pool = columns, np.cumsum(lengths) - lengths, lengths
        columns, starts, lengths = self._pool
        episodes = rng.integers(len(starts), size=count)
        rows = starts[episodes] + (rng.random(count) * lengths[episodes]).astype(int)
        return {name: column[rows] for name, column in columns.items()}

    def get_state(self) -> dict[str, Any]:
        return super().get_state() | {"episodes": list(map(tuple, self.archive.items))}

    def set_state(self, state: dict[str, Any]) -> None:
        self.replace([Episode(*each) for each in state["episodes"]])
        super().set_state(state)
