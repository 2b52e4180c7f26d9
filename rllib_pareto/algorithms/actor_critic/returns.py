"""Returns over several steps, from a replay in which many streams are interleaved."""

from typing import NamedTuple

import numpy as np

from rllib_pareto.algorithms.deep.replay import ReplayBuffer
from rllib_pareto.core.fragment import Fragment
from rllib_pareto.core.state import Stateful


class StepLinks(Stateful):
    """Finds how many rows before each step its episode's previous step came."""

    saved = ("rows", "latest")

    def __init__(self) -> None:
        self.rows = 0
        self.latest: dict[int, tuple[int, int]] = {}  # per stream, the row and the time of its last step

    def gaps(self, fragment: Fragment) -> np.ndarray:
        """0 where there is no previous step."""
        gaps = []
        for stream, time in zip(fragment.streams.tolist(), fragment.times.tolist(), strict=True):
            row, earlier = self.latest.get(stream, (self.rows, time))
            gaps.append(self.rows - row if time == earlier + 1 else 0)
            self.latest[stream] = self.rows, time
            self.rows += 1
        return np.array(gaps, np.int64)


class Stretches(NamedTuple):
    firsts: np.ndarray  # row numbers
    rewards: np.ndarray  # the discounted sum along each
    discounts: np.ndarray  # of what follows its last step


def stretches_ending_at(replay: ReplayBuffer, lasts: np.ndarray, lengths: np.ndarray) -> Stretches:
    """Each has its wanted length, unless the start of its episode or of the replay comes first."""
    columns, capacity, firsts = replay.columns, replay.capacity, lasts
    rewards, discounts = columns["rewards"][lasts % capacity], columns["discounts"][lasts % capacity]
    for length in range(1, lengths.max()):
        earlier = firsts - columns["gaps"][firsts % capacity]
        grows = (length < lengths) & (earlier < firsts) & (earlier >= replay.added - len(replay))
        firsts = np.where(grows, earlier, firsts)
        factors = np.where(grows, columns["discounts"][firsts % capacity], 1)
        rewards = grows[:, None] * columns["rewards"][firsts % capacity] + factors[:, None] * rewards
        discounts = factors * discounts
    return Stretches(firsts, rewards, discounts)
