"""Directed exploration: stretches of an episode in which the network is set aside to try something new."""

from typing import Any, ClassVar

import numpy as np
from numba import njit

from rllib_pareto.core.explorer import Transitions
from rllib_pareto.core.state import Stateful

_DECAY = 0.97
_THROUGHOUT, _THROUGHOUT_BEFORE_A_GOAL, _FOR_A_WHILE = 0.3, 0.8, 0.4  # shares of the episodes
_DENSE, _DENSITY_RATE = 0.9, 1e-3
_HOLDING_TIMES = (1, 12)  # means, in steps
_NEVER = 2**62


class DirectedExploration(Stateful):
    """Decides when each slot explores. Observations are hashed into cells, to notice loops."""

    saved: ClassVar[tuple[str, ...]] = ("clocks", "windows", "visits", "typical_length", "has_terminated")
    patience: int  # visits to one cell before a policy counts as stuck

    def __init__(self, model: Any, slots: int, rng: np.random.Generator) -> None:
        self.model, self.rng = model, rng
        self.clocks = np.zeros(slots, np.int64)
        self.windows = np.full((slots, 2), _NEVER)  # the steps of the episode in which to explore
        self.visits: list[dict[int, int]] = [{} for _ in range(slots)]  # of each cell, in this episode
        self.typical_length, self.has_terminated = 10.0, False

    def start(self, index: np.ndarray, observations: np.ndarray) -> None:
        if self.clocks[index[0]] and self.windows[index[0], 1] != _NEVER:
            self.typical_length += 0.1 * (self.clocks[index[0]] - self.typical_length)
        kind, first = self.rng.random(), self.rng.integers(int(self.typical_length) + 1)
        lacks_goal = not self.has_terminated and self.model.settings.mode == "auto"
        if kind < (_THROUGHOUT_BEFORE_A_GOAL if lacks_goal else _THROUGHOUT):
            self.windows[index] = 0, _NEVER
        else:
            length = self.rng.geometric(1 / (1 + self.typical_length / 4))
            self.windows[index] = first, first + length * (kind < _THROUGHOUT + _FOR_A_WHILE)
        self.clocks[index] = 0
        for slot in index:
            self.visits[slot] = {}

    def advance(self, index: np.ndarray, observations: np.ndarray, step: Transitions) -> None:
        self.clocks[index] += 1
        self.has_terminated |= any(step.terminated)
        self._cells = self.model.inputs.cells(observations)
        for slot, cell, reward in zip(step.slots, self._cells.tolist(), step.rewards, strict=True):
            place = self.place(cell, reward)
            visits = self.visits[slot][place] = self.visits[slot].get(place, 0) + 1
            clock, (first, stop) = self.clocks[slot], self.windows[slot]
            if visits > self.patience and not first <= clock < stop:  # circling would waste the episode
                self.windows[slot] = clock, clock + self.rng.geometric(1 / (4 * self.patience))

    def place(self, cell: int, reward: list[float]) -> int:
        """Equal for steps that count as the same one over again."""
        return cell

    def is_active(self, index: np.ndarray) -> np.ndarray:
        clocks, windows = self.clocks[index], self.windows[index]
        return (windows[:, 0] <= clocks) & (clocks < windows[:, 1])

    def scores(self, index: np.ndarray) -> np.ndarray:
        """Shape (slots, actions), for the observations last shown."""
        raise NotImplementedError


@njit(cache=True)
def note_steps(
    novelty: np.ndarray,
    counts: np.ndarray,
    cells: np.ndarray,
    actions: np.ndarray,
    next_cells: np.ndarray,
    next_legal: np.ndarray,
    terminated: np.ndarray,
) -> None:
    """An action is worth its own rarity or, a little less, the best of the cell it leads to.

    `novelty` counts down from 1, so that tables of zeros mean "all new" and take no memory until used.
    """
    for row, cell in enumerate(cells):
        action, ahead = actions[row], 0.0
        counts[cell, action] += 1
        if not terminated[row] and next_cells[row] != cell:
            for other in range(novelty.shape[1]):
                ahead = max(ahead, (1 + novelty[next_cells[row], other]) * next_legal[row, other])
        novelty[cell, action] = max(1 / np.sqrt(1.0 + counts[cell, action]), _DECAY * ahead) - 1


class CountBased(DirectedExploration):
    """For whole-number observations: follows a value that leads to rarely tried actions."""

    saved = (*DirectedExploration.saved, "last_cells", "novelty", "counts")
    patience = 1

    def __init__(self, model: Any, slots: int, rng: np.random.Generator) -> None:
        super().__init__(model, slots, rng)
        self.last_cells = np.zeros(slots, np.int64)
        self.novelty, self.counts = np.zeros((2, model.inputs.cell_count, model.n_actions), np.float32)

    def start(self, index: np.ndarray, observations: np.ndarray) -> None:
        super().start(index, observations)
        self.last_cells[index] = self.model.inputs.cells(observations)

    def advance(self, index: np.ndarray, observations: np.ndarray, step: Transitions) -> None:
        super().advance(index, observations, step)
        legal, before = self.model.format.legal_actions(observations), self.last_cells[index]
        taken, terminated = np.array(step.actions), np.array(step.terminated)
        note_steps(self.novelty, self.counts, before, taken, self._cells, legal, terminated)
        self.last_cells[index] = self._cells

    def scores(self, index: np.ndarray) -> np.ndarray:
        return self.novelty[self.last_cells[index]]


class HeldActions(DirectedExploration):
    """For floats, whose cells are too coarse to steer by. They change slowly, so random actions are held."""

    saved = (*DirectedExploration.saved, "holding_times", "held", "last_rewards", "density")
    patience = 15

    def __init__(self, model: Any, slots: int, rng: np.random.Generator) -> None:
        super().__init__(model, slots, rng)
        self.holding_times, self.held = np.ones(slots), np.full(slots, -1)
        self.last_rewards = np.zeros((slots, model.n_objectives))
        self.density = 0.0  # the share of recent steps whose reward was unlike the one before

    def start(self, index: np.ndarray, observations: np.ndarray) -> None:
        super().start(index, observations)
        self.holding_times[index], self.held[index] = self.rng.choice(_HOLDING_TIMES), -1

    def advance(self, index: np.ndarray, observations: np.ndarray, step: Transitions) -> None:
        super().advance(index, observations, step)
        self.held[index] = np.where(
            self.rng.random(len(index)) * self.holding_times[index] > 1, step.actions, -1
        )
        is_new = (self.last_rewards[index] != step.rewards).any(axis=1)
        self.density += min(_DENSITY_RATE * len(index), 1) * (is_new.mean() - self.density)
        self.last_rewards[index] = step.rewards

    def is_active(self, index: np.ndarray) -> np.ndarray:
        """Dense rewards lead the way themselves, and interruptions keep fine control from being learned."""
        is_led = self.density > _DENSE and self.has_terminated and not self.model.is_tracking
        return super().is_active(index) & (not is_led)

    def place(self, cell: int, reward: list[float]) -> int:
        """Fine control stays within one cell, and only its changing rewards show that it is not stuck."""
        return hash((cell, *reward))

    def scores(self, index: np.ndarray) -> np.ndarray:
        return self.held[index, None] == np.arange(self.model.n_actions)
