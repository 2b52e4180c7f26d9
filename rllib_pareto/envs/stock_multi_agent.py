"""The wrapper that lets stock RLlib algorithms train on a multi-agent env with vector rewards."""

from collections.abc import Mapping
from typing import Any

from ray.rllib.env.multi_agent_env import MultiAgentEnv

from rllib_pareto.core.spaces import Flattener
from rllib_pareto.envs.rewards import Scalariser


class StockMultiAgentEnv(MultiAgentEnv):
    """`StockEnv` for each agent."""

    has_scalar_reward = is_stock_wrapper = True

    def __init__(self, env: MultiAgentEnv, env_config: Mapping[str, Any]) -> None:
        super().__init__()
        self.env = env
        self.possible_agents = list(env.possible_agents or env.agents)
        self.agents = list(env.agents)
        self._flatteners = {
            agent: Flattener(env.get_observation_space(agent)) for agent in self.possible_agents
        }
        self._scalarise = Scalariser(env_config)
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
