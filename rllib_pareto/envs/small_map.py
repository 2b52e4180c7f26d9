"""The thesis's 4 by 4 Deep Sea Treasure, whose map MO-Gymnasium's env rejects."""

from typing import Any

import gymnasium as gym
import numpy as np

_ROCK = -1
_TREASURES = np.array([[0, 0, 0, 0], [1, 0, 0, 0], [_ROCK, 2, 0, 0], [_ROCK, _ROCK, 3, 0]])
_MOVES = ((-1, 0), (1, 0), (0, -1), (0, 1))


class SmallDeepSeaTreasure(gym.Env):
    """Observations are (row, column), actions are up, down, left and right, and every step costs 1."""

    def __init__(self) -> None:
        self.observation_space = gym.spaces.Box(0, len(_TREASURES) - 1, (2,), np.int32)
        self.action_space = gym.spaces.Discrete(len(_MOVES))
        self.reward_space = gym.spaces.Box(
            np.array([0, -1]), np.array([_TREASURES.max(), -1]), dtype=np.float64
        )
        self.sea_map = _TREASURES
        self._cell = (0, 0)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self._cell = (0, 0)
        return np.array(self._cell, dtype=np.int32), {}

    def step(self, action: Any) -> tuple[np.ndarray, Any, bool, bool, dict]:
        row, column = self._cell[0] + _MOVES[action][0], self._cell[1] + _MOVES[action][1]
        if 0 <= row < len(_TREASURES) and 0 <= column < len(_TREASURES) and _TREASURES[row, column] != _ROCK:
            self._cell = (row, column)
        treasure = int(_TREASURES[self._cell])
        return np.array(self._cell, dtype=np.int32), np.array([treasure, -1.0]), treasure > 0, False, {}
