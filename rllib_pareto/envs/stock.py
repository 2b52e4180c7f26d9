"""Wrappers that let stock RLlib algorithms train on an env with vector rewards."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from ray.rllib.env.multi_agent_env import MultiAgentEnv

from rllib_pareto.core.spaces import Flattener
from rllib_pareto.envs.rewards import VECTOR_REWARD, reward_weights
from rllib_pareto.envs.traffic import CityFlow, CityFlowSingle


class _Scalariser:
    def __init__(self, env_config: Mapping[str, Any]) -> None:
        self._config = env_config
        self._weights: np.ndarray | None = None

    def __call__(self, reward: Any, info: dict) -> tuple[float, dict]:
        vector = np.asarray(info.get(VECTOR_REWARD, reward))
        if self._weights is None:
            self._weights = reward_weights(self._config, vector.size)
        return float(self._weights @ vector), {**info, VECTOR_REWARD: vector}


class StockEnv(gym.Wrapper):
    """A scalar reward, the vector in `info["vector_reward"]`, and observations for stock networks."""

    def __init__(self, env: gym.Env, env_config: Mapping[str, Any]) -> None:
        super().__init__(env)
        self._flattener = Flattener(env.observation_space)
        self._scalarise = _Scalariser(env_config)
        self.observation_space = self._flattener.stock_space

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self._flattener.stock(observation), info

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        observation, vector, terminated, truncated, info = self.env.step(action)
        reward, info = self._scalarise(vector, info)
        return self._flattener.stock(observation), reward, terminated, truncated, info


class StockMultiAgentEnv(MultiAgentEnv):
    """`StockEnv` for each agent."""

    def __init__(self, env: MultiAgentEnv, env_config: Mapping[str, Any]) -> None:
        super().__init__()
        self.env = env
        self.possible_agents = list(env.possible_agents or env.agents)
        self.agents = list(env.agents)
        self._flatteners = {
            agent: Flattener(env.get_observation_space(agent)) for agent in self.possible_agents
        }
        self._scalarise = _Scalariser(env_config)
        self.observation_spaces = {agent: each.stock_space for agent, each in self._flatteners.items()}
        self.action_spaces = {agent: env.get_action_space(agent) for agent in self.possible_agents}

    def _stock(self, observations: dict) -> dict:
        self.agents = list(self.env.agents)
        return {agent: self._flatteners[agent].stock(each) for agent, each in observations.items()}

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[dict, dict]:
        observations, infos = self.env.reset(seed=seed, options=options)
        return self._stock(observations), infos

    def step(self, actions: dict) -> tuple[dict, dict, dict, dict, dict]:
        observations, vectors, terminated, truncated, infos = self.env.step(actions)
        rewards, infos = {}, dict(infos)
        for agent, vector in vectors.items():
            rewards[agent], infos[agent] = self._scalarise(vector, infos.get(agent, {}))
        return self._stock(observations), rewards, terminated, truncated, infos

    def close(self) -> None:
        self.env.close()


def for_stock(env: Any, env_config: Mapping[str, Any]) -> Any:
    if isinstance(env, StockEnv | StockMultiAgentEnv | CityFlow | CityFlowSingle):
        return env
    return (StockMultiAgentEnv if isinstance(env, MultiAgentEnv) else StockEnv)(env, env_config)


def create_for_stock(creator: Callable[[Any], Any], env_config: Mapping[str, Any]) -> Any:
    return for_stock(creator(env_config), env_config)


def without_stock(env: Any) -> Any:
    return env.env if isinstance(env, StockEnv | StockMultiAgentEnv) else env
