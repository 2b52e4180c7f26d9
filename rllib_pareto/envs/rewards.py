"""The weights that turn a vector reward into the scalar that stock algorithms need."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rllib_pareto.pareto.indicators import as_vector

VECTOR_REWARD = "vector_reward"


def reward_weights(env_config: Mapping[str, Any] | None, n_objectives: int) -> np.ndarray:
    """`env_config["reward_weights"]`, or equal weights that sum to 1."""
    weights = (env_config or {}).get("reward_weights")
    if weights is None:
        return np.full(n_objectives, 1 / n_objectives)
    return as_vector(weights, n_objectives, "reward_weights")


class Scalariser:
    """Gives the weighted sum, and an info that holds the vector."""

    def __init__(self, env_config: Mapping[str, Any]) -> None:
        self._config = env_config
        self._weights: np.ndarray | None = None

    def __call__(self, reward: Any, info: dict) -> tuple[float, dict]:
        vector = np.asarray(info.get(VECTOR_REWARD, reward))
        if self._weights is None:
            self._weights = reward_weights(self._config, vector.size)
        return float(self._weights @ vector), {**info, VECTOR_REWARD: vector}
