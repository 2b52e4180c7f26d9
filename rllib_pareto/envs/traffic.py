"""The traffic envs: `SignalControl` behind RLlib's and Gymnasium's interfaces."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from ray.rllib.env.multi_agent_env import MultiAgentEnv

from rllib_pareto.envs.rewards import VECTOR_REWARD
from rllib_pareto.envs.signals.env import Signals, SignalsAdapter, SingleSignal
from rllib_pareto.pareto.names import unknown_name

PerAgent = dict[str, Any]


class CityFlow(Signals, MultiAgentEnv):
    """One agent for each signalised intersection. The reward vector is in each `info["vector_reward"]`."""

    adapter_class = SignalsAdapter

    def __init__(self, env_config: Mapping[str, Any] | None = None) -> None:
        Signals.__init__(self, env_config)
        self.agents, self.possible_agents = list(self.task.agents), list(self.task.agents)
        self.observation_spaces: PerAgent = dict.fromkeys(self.agents, self.task.observation_space)
        self.action_spaces: PerAgent = dict.fromkeys(self.agents, self.task.action_space)
        self.observation_space = gym.spaces.Dict(self.observation_spaces)
        self.action_space = gym.spaces.Dict(self.action_spaces)
        MultiAgentEnv.__init__(self)

    def _per_agent(self, values: Any) -> PerAgent:
        return dict(zip(self.task.agents, values, strict=True))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[PerAgent, PerAgent]:
        return self._per_agent(self.task.reset(seed)), {agent: {} for agent in self.task.agents}

    def step(self, action_dict: Mapping[str, Any]) -> tuple[PerAgent, PerAgent, PerAgent, PerAgent, PerAgent]:
        if action_dict.keys() != self.action_spaces.keys():
            for name in action_dict.keys() - self.action_spaces.keys():
                raise unknown_name("intersection", name, self.task.agents)
            raise ValueError(
                f"No action for {[name for name in self.task.agents if name not in action_dict]}"
            )
        observations, rewards, truncated = self.task.step([action_dict[agent] for agent in self.task.agents])
        everyone = [*self.task.agents, "__all__"]
        return (
            self._per_agent(observations),
            self._per_agent((rewards @ self._weights).tolist()),
            dict.fromkeys(everyone, False),
            dict.fromkeys(everyone, truncated),
            self._per_agent({VECTOR_REWARD: reward} for reward in rewards),
        )


class CityFlowSingle(SingleSignal, gym.Env):
    """A scenario with one signalised intersection; by default a generated one."""

    adapter_class = SignalsAdapter

    def __init__(self, env_config: Mapping[str, Any] | None = None) -> None:
        super().__init__(env_config)
        self.observation_space, self.action_space = self.task.observation_space, self.task.action_space

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        gym.Env.reset(self, seed=seed)
        return self.task.reset(seed)[0], {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        observations, rewards, truncated = self.task.step(action)
        return (
            observations[0],
            float(rewards[0] @ self._weights),
            False,
            truncated,
            {VECTOR_REWARD: rewards[0]},
        )
