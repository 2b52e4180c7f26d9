"""One interface over single- and multi-agent envs: a list entry per agent, and vector rewards."""

from collections.abc import Hashable, Sequence
from math import isfinite
from typing import Any

import gymnasium as gym
import numpy as np
from ray.rllib.env.multi_agent_env import MultiAgentEnv

from rllib_pareto.envs.rewards import VECTOR_REWARD
from rllib_pareto.envs.stock import without_stock
from rllib_pareto.envs.traffic import CityFlow, CityFlowSingle

SINGLE_AGENT = "default_agent"

# Per agent: observations, rewards, terminated, ended (terminated or truncated). Then: is the episode over?
Step = tuple[Sequence[Any], Sequence[list[float]], Sequence[bool], Sequence[bool], bool]


class Columns:
    """Actions count from 0. An agent that has ended keeps its place, with zero rewards, until the reset."""

    multi_agent = False
    task: Any = None  # the traffic task, if this is one

    def __init__(self, env: Any, name: str, agents: Sequence[Hashable]) -> None:
        self.env, self.name, self.agents = env, name, list(agents)
        self.horizon = 2**62
        self.n_objectives = 0  # taken from the first reward unless it is set
        self.t = 0
        self.infos: Any = {}
        if self.multi_agent:
            self.observation_spaces = [env.get_observation_space(agent) for agent in agents]
            self.action_spaces = [env.get_action_space(agent) for agent in agents]
        else:
            self.observation_spaces, self.action_spaces = [env.observation_space], [env.action_space]
        for space in self.action_spaces:
            if not isinstance(space, gym.spaces.Discrete):
                raise ValueError(
                    f"{name!r} has the actions {space}, but these algorithms need Discrete ones. "
                    "Wrap the env so that it numbers a finite set of actions."
                )
        self.first_actions = [int(space.start) for space in self.action_spaces]
        self.metrics_source = source if callable(source := self.attribute("metrics")) else None

    def reset(self, seed: int | None = None) -> Sequence[Any]:
        raise NotImplementedError

    def step(self, actions: Sequence[int]) -> Step:
        raise NotImplementedError

    def attribute(self, name: str) -> Any:
        """An attribute of the env, or None. The outermost wrapper that has it wins."""
        env = self.env
        while not hasattr(env, name) and isinstance(env, gym.Wrapper):
            env = env.env
        return getattr(env, name, None)

    def metrics(self) -> dict[str, float]:
        source = self.metrics_source
        return {name: float(value) for name, value in source().items()} if source else {}

    def vector(self, reward: Any, info: Any) -> list[float]:
        if type(reward) is not np.ndarray or reward.ndim != 1:
            reward = np.asarray(info.get(VECTOR_REWARD, reward), dtype=float)
            if reward.ndim != 1:
                raise ValueError(
                    f"{self.name!r} gave the reward {reward} at step {self.t}. Return a vector with an entry "
                    f"per objective, or put it in info[{VECTOR_REWARD!r}]."
                )
        vector = reward.tolist()
        if len(vector) != self.n_objectives or not isfinite(sum(vector)):
            self.n_objectives = self.n_objectives or len(vector)
            if len(vector) != self.n_objectives or not isfinite(sum(vector)):
                raise ValueError(
                    f"{self.name!r} gave the reward {vector} at step {self.t} of an episode, "
                    f"but every reward must be {self.n_objectives} finite numbers."
                )
        return vector


class SingleAgentColumns(Columns):
    def __init__(self, env: Any, name: str) -> None:
        super().__init__(env, name, [SINGLE_AGENT])
        # These two wrappers cost a fifth of a small env's step, and `step` does their job anyway.
        self._time_limit, self.inner = self.horizon, env
        while type(self.inner) in (gym.wrappers.TimeLimit, gym.wrappers.OrderEnforcing):
            self._time_limit = min(self._time_limit, vars(self.inner).get("_max_episode_steps", self.horizon))
            self.inner = self.inner.env
        self._first_action = self.first_actions[0]

    def reset(self, seed: int | None = None) -> Sequence[Any]:
        self.t, self.last_step = 0, min(self.horizon, self._time_limit)
        observation, self.infos = self.inner.reset(seed=seed)
        return [observation]

    def step(self, actions: Sequence[int]) -> Step:
        observation, reward, terminated, truncated, self.infos = self.inner.step(
            actions[0] + self._first_action
        )
        self.t += 1
        over = terminated or truncated or self.t >= self.last_step
        return [observation], [self.vector(reward, self.infos)], [terminated], [over], over


class MultiAgentColumns(Columns):
    multi_agent = True

    def reset(self, seed: int | None = None) -> Sequence[Any]:
        self.t = 0
        observations, self.infos = self.env.reset(seed=seed)
        self._ended = [False] * len(self.agents)
        self._observations = [self._observation(observations, agent) for agent in self.agents]
        return list(self._observations)

    def _observation(self, observations: dict, agent: Hashable) -> Any:
        if agent not in observations:
            raise ValueError(
                f"{self.name!r} gave agent {agent!r} no observation at step {self.t}. Every agent must act "
                "at every step until it ends: give a waiting agent an observation and ignore its action."
            )
        return observations[agent]

    def step(self, actions: Sequence[int]) -> Step:
        live = [(i, agent) for i, agent in enumerate(self.agents) if not self._ended[i]]
        observations, rewards, stops, cuts, self.infos = self.env.step(
            {agent: actions[i] + self.first_actions[i] for i, agent in live}
        )
        self.t += 1
        all_cut = cuts.get("__all__", False) or self.t >= self.horizon
        vectors, terminated = {}, [False] * len(self.agents)
        for i, agent in live:
            terminated[i] = bool(stops.get(agent) or (stops.get("__all__") and not cuts.get(agent)))
            self._ended[i] = bool(terminated[i] or cuts.get(agent) or all_cut)
            if agent in observations or not terminated[i]:
                self._observations[i] = self._observation(observations, agent)
            if agent in rewards:
                vectors[i] = self.vector(rewards[agent], self.infos.get(agent, {}))
        nothing = [0.0] * self.n_objectives
        listed = [vectors.get(i, nothing) for i in range(len(self.agents))]
        return list(self._observations), listed, terminated, list(self._ended), all(self._ended)


class TrafficColumns(Columns):
    """Steps the traffic task's arrays directly, with no dict per agent."""

    def __init__(self, env: Any, name: str) -> None:
        self.multi_agent, self.task = isinstance(env, CityFlow), env.task
        super().__init__(env, name, self.task.agents if self.multi_agent else [SINGLE_AGENT])
        self.n_objectives = len(self.task.objectives)
        self._flags = [False] * len(self.agents), [True] * len(self.agents)

    def reset(self, seed: int | None = None) -> Sequence[Any]:
        self.t = 0
        return self.task.reset(seed)

    def step(self, actions: Sequence[int]) -> Step:
        observations, rewards, over = self.task.step(np.asarray(actions))
        self.t += 1
        if not isfinite(rewards.sum()):
            self.vector(rewards.sum(axis=0), {})
        over = bool(over or self.t >= self.horizon)
        return observations, rewards.tolist(), self._flags[False], self._flags[over], over


def as_columns(env: Any, name: str) -> Columns:
    env = without_stock(env)
    if type(env) in (CityFlow, CityFlowSingle):  # a subclass may have its own step
        return TrafficColumns(env, name)
    if isinstance(env, MultiAgentEnv):
        columns: Columns = MultiAgentColumns(env, name, env.possible_agents or env.agents)
    else:
        columns = SingleAgentColumns(env, name)
    if isinstance(getattr(env, "unwrapped", env), CityFlow | CityFlowSingle):
        columns.task = columns.attribute("task")
    return columns
