"""Returns over several steps, from a replay in which many streams are interleaved."""

import numpy as np

from rllib_pareto.algorithms.deep.replay import ReplayBuffer
from rllib_pareto.core.fragment import Fragment
from rllib_pareto.core.model import Arrays
from rllib_pareto.core.state import Stateful

TO_NEXT = "to_next"  # the column with the number of rows to the episode's next step, or 0 while there is none


class StepLinks(Stateful):
    saved = ("latest",)

    def __init__(self) -> None:
        self.latest: dict[int, tuple[int, int]] = {}  # per stream, the row and the time of its last step

    def add(self, replay: ReplayBuffer, fragment: Fragment, rows: Arrays) -> None:
        """Add the fragment's rows to the replay, and link each from the step before it."""
        first = replay.added
        replay.add(rows | {TO_NEXT: np.zeros(len(fragment.times), np.int32)})
        oldest = replay.added - len(replay)
        steps = zip(fragment.streams.tolist(), fragment.times.tolist(), strict=True)
        for row, (stream, time) in enumerate(steps, first):
            before, earlier = self.latest.get(stream, (row, time))
            if time == earlier + 1 and oldest <= before < row:
                replay.columns[TO_NEXT][before % replay.capacity] = row - before
            self.latest[stream] = row, time


def stretches(replay: ReplayBuffer, firsts: np.ndarray, steps: int) -> Arrays:
    """Replay rows that each span so many steps, with the discounted sum of their rewards.

    One is shorter only where its episode or the replay ends. Leaving those out would hide the endings.
    """
    if steps == 1:
        return replay.take(firsts)
    columns, firsts = replay.columns, firsts % replay.capacity
    lasts, rewards, discounts = firsts, columns["rewards"][firsts], columns["discounts"][firsts]
    for _ in range(1, steps):
        gaps = columns[TO_NEXT][lasts]
        lasts = (lasts + gaps) % replay.capacity
        rewards = rewards + (discounts * (gaps > 0))[:, None] * columns["rewards"][lasts]
        discounts = np.where(gaps > 0, discounts * columns["discounts"][lasts], discounts)
    starts = {name: columns[name][firsts] for name in ("features", "actions")}
    return replay.take(lasts) | starts | {"rewards": rewards, "discounts": discounts}
