"""The best episodes. They give the networks' units and, where they can be repeated, goals."""

from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.core.archive import Archive
from rllib_pareto.core.fragment import Fragment
from rllib_pareto.core.model import Arrays
from rllib_pareto.core.state import Stateful

_LANDMARKS = 32
_MOST_EPISODES, _FEWEST_EPISODES, _MOST_BYTES = 128, 8, 2**28
_MOST_HISTORIES = 50_000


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


class Episode(NamedTuple):
    returns_to_go: np.ndarray
    rows: Arrays  # copies of its replay rows, which outlive the replay's own; none unless they are imitated


class RepeatCheck(Stateful):
    """Notices when the same actions from the start of an episode give another reward or ending."""

    saved = ("histories", "results")

    def __init__(self) -> None:
        self.histories: dict[int, int] = {}  # per stream, a hash of the episode's actions so far
        self.results: dict[int, int] = {}  # per history, a hash of what its last step gave

    def contradicts(self, fragment: Fragment) -> bool:
        if len(self.results) > _MOST_HISTORIES:
            self.results.clear()
        columns = fragment.streams, fragment.times, fragment.actions, fragment.rewards, fragment.terminated
        for stream, time, action, reward, terminated in zip(
            *(each.tolist() for each in columns), strict=True
        ):
            if time == 0 or stream in self.histories:
                history = self.histories[stream] = hash((self.histories[stream] if time else 0, time, action))
                result = hash((*reward, terminated))
                if self.results.setdefault(history, result) != result:
                    return True
        return False


class BestEpisodes(Stateful):
    """The episodes whose discounted returns are non-dominated."""

    saved = ("running", "has_terminated", "is_changed")

    def __init__(self, objectives: int, keeps_rows: bool) -> None:
        self.archive: Archive[Episode] = Archive(objectives, _MOST_EPISODES)
        self.keeps_rows = keeps_rows
        self.running: dict[int, list[Arrays]] = {}  # per stream, the pieces of its episode so far
        self.has_terminated = self.is_changed = False
        self._pool: tuple[Arrays, np.ndarray, np.ndarray] | None = None

    def landmarks(self) -> list[np.ndarray]:
        """Returns-to-go spread evenly along each episode."""
        return [
            returns[np.unique(np.linspace(0, len(returns) - 1, _LANDMARKS).round().astype(int))]
            for returns, _ in self.archive.items
        ]

    def add(self, fragment: Fragment, rows: Arrays) -> None:
        self.has_terminated |= bool(fragment.terminated.any())
        ended = fragment.terminated | fragment.truncated
        # Goals need the rewards in full precision, which the replay does not keep.
        columns = {name: each for name, each in rows.items() if self.keeps_rows or name == "next_hashes"}
        columns |= {"exact_rewards": fragment.rewards, "exact_discounts": fragment.discounts}
        for stream in np.unique(fragment.streams).tolist():
            own = np.flatnonzero(fragment.streams == stream)
            for piece in filter(len, np.split(own, np.flatnonzero(ended[own]) + 1)):
                if fragment.times[piece[0]] == 0:
                    self.running[stream] = []
                if stream not in self.running:  # it began before a restore
                    continue
                self.running[stream].append({name: column[piece] for name, column in columns.items()})
                if ended[piece[-1]]:
                    self._finish(self.running.pop(stream), bool(fragment.terminated[piece[-1]]))

    def _finish(self, pieces: list[Arrays], has_terminated: bool) -> None:
        def column(name: str) -> np.ndarray:
            return np.concatenate([piece[name] for piece in pieces])

        rewards = column("exact_rewards")
        # Cutting a truncated episode short would make running out of time look cheap.
        can_cut = has_terminated or (rewards >= 0).all()
        steps = without_loops(column("next_hashes").tolist(), rewards) if can_cut else slice(None)
        returns = returns_to_go(rewards[steps], column("exact_discounts")[steps])
        if self.archive.covers(returns[0]):
            return
        rows = {name: column(name)[steps] for name in pieces[0] if self.keeps_rows and "exact" not in name}
        size = sum(each.nbytes for each in rows.values())
        self.archive.limit = int(np.clip(_MOST_BYTES // max(size, 1), _FEWEST_EPISODES, _MOST_EPISODES))
        self.archive.add(returns[0], Episode(returns, rows))
        self.is_changed, self._pool = True, None

    def sample(self, count: int, rng: np.random.Generator) -> Arrays | None:
        """Replay rows with their `returns_to_go`. Every episode has the same share, however long it is."""
        if self._pool is None:
            whole = [each for each in self.archive.items if len(each.rows.get("actions", ()))]
            if not whole:
                return None
            columns = {name: np.concatenate([each.rows[name] for each in whole]) for name in whole[0].rows}
            columns["returns_to_go"] = np.concatenate(
                [each.returns_to_go for each in whole], dtype=np.float32
            )
            lengths = np.array([len(each.returns_to_go) for each in whole])
            self._pool = columns, np.cumsum(lengths) - lengths, lengths
        columns, starts, lengths = self._pool
        episodes = rng.integers(len(starts), size=count)
        rows = starts[episodes] + (rng.random(count) * lengths[episodes]).astype(int)
        return {name: column[rows] for name, column in columns.items()}

    def get_state(self) -> dict[str, Any]:
        return super().get_state() | {"episodes": list(map(tuple, self.archive.items))}

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        self.archive.items, self._pool = [Episode(*each) for each in state["episodes"]], None
        firsts = [each.returns_to_go[0] for each in self.archive.items]
        self.archive.points = np.array(firsts).reshape(-1, self.archive.points.shape[1])
