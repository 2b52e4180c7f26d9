"""The wrapper that lets stock RLlib algorithms train on an env with vector rewards."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from rllib_pareto.core.spaces import Flattener
from rllib_pareto.envs.rewards import Scalariser


class StockEnv(gym.Wrapper):
    """A scalar reward, the vector in `info["vector_reward"]`, and observations for stock networks."""

    has_scalar_reward = is_stock_wrapper = True

    def __init__(self, env: gym.Env, env_config: Mapping[str, Any]) -> None:
        super().__init__(env)
        self._flattener = Flattener(env.observation_space)
        self._scalarise = Scalariser(env_config)
        self.observation_space = self._flattener.stock_space

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self._flattener.stock(observation), info

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        observation, vector, terminated, truncated, info = self.env.step(action)
        reward, info = self._scalarise(vector, info)
        return self._flattener.stock(observation), reward, terminated, truncated, info
