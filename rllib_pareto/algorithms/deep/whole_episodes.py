"""Putting episodes back together from the fragments that carry their steps."""

from typing import NamedTuple

import numpy as np

from rllib_pareto.core.fragment import Fragment
from rllib_pareto.core.model import Arrays
from rllib_pareto.core.state import Stateful

ROUTE = "route"  # the column of `extras` with the key of the route that an episode repeats, or 0


class Played(NamedTuple):
    """An episode, with a row for each step."""

    rows: Arrays  # its replay rows
    rewards: np.ndarray  # in full precision, which goals need and the replay does not keep
    discounts: np.ndarray
    has_terminated: bool
    route: int


class WholeEpisodes(Stateful):
    saved = ("running",)

    def __init__(self) -> None:
        self.running: dict[int, list[Arrays]] = {}  # per stream, the pieces of its episode so far

    def add(self, fragment: Fragment, rows: Arrays) -> list[Played]:
        """The episodes that end in this fragment."""
        ended, finished = fragment.terminated | fragment.truncated, []
        routes = fragment.extras.get(ROUTE, np.zeros(len(ended), int))
        columns = rows | {"exact_rewards": fragment.rewards, "exact_discounts": fragment.discounts}
        for stream in np.unique(fragment.streams).tolist():
            own = np.flatnonzero(fragment.streams == stream)
            for piece in filter(len, np.split(own, np.flatnonzero(ended[own]) + 1)):
                if fragment.times[piece[0]] == 0:
                    self.running[stream] = []
                if stream not in self.running:  # it began before a restore
                    continue
                self.running[stream].append({name: column[piece] for name, column in columns.items()})
                if ended[last := piece[-1]]:
                    pieces = self.running.pop(stream)
                    whole = {name: np.concatenate([each[name] for each in pieces]) for name in columns}
                    exact = whole.pop("exact_rewards"), whole.pop("exact_discounts")
                    finished.append(Played(whole, *exact, bool(fragment.terminated[last]), int(routes[last])))
        return finished
