"""One interface over single- and multi-agent envs: a list entry per agent, and vector rewards."""

from collections.abc import Hashable, Sequence
from math import isfinite
from typing import Any, Literal, NamedTuple

import gymnasium as gym
import numpy as np

from rllib_pareto.core.process import seed_global_generators
from rllib_pareto.core.spaces import Flattener, env_action, first_action
from rllib_pareto.envs.parallel import ParallelWrapper, wrap_if_pettingzoo
from rllib_pareto.envs.rewards import VECTOR_REWARD

SINGLE_AGENT = "default_agent"
NO_LIMIT = 2**62

# Some envs hold separate data to train on, to pick policies on, and to score them on.
Stream = Literal["training", "validation", "evaluation"]


class Step(NamedTuple):
    """All but the last field have an entry for each agent."""

    observations: Sequence[Any]
    rewards: Sequence[list[float]]
    terminated: Sequence[bool]
    ended: Sequence[bool]  # terminated or truncated
    is_over: bool


class EnvAdapter:
    """Discrete actions count from 0. An agent that has ended keeps its place, with zero rewards.

    A seeded reset also seeds `np.random` and `random`, so use an adapter within `GlobalGenerators`.
    """

    multi_agent = False
    seeds_global_generators = True

    def __init__(
        self,
        env: Any,
        name: str,
        agents: Sequence[Hashable],
        observation_spaces: Sequence[gym.Space],
        action_spaces: Sequence[gym.Space],
    ) -> None:
        self.env, self.name, self.agents = env, name, list(agents)
        self.observation_spaces, self.action_spaces = observation_spaces, action_spaces
        self.first_actions = [first_action(space) for space in action_spaces]
        self.horizon = NO_LIMIT  # episodes are truncated here
        self.n_objectives = 0  # taken from the first reward unless it is set
        self.t = 0
        self.infos: Any = {}
        self.metrics_source = source if callable(source := self.attribute("metrics")) else None

    def reset(self, seed: int | None = None) -> Sequence[Any]:
        raise NotImplementedError

    def step(self, actions: Sequence[Any]) -> Step:
        raise NotImplementedError

    @property
    def can_play_compiled(self) -> bool:
        return False

    def play_compiled(self, seed: int, policies: np.ndarray, policy_of: np.ndarray) -> np.ndarray:
        """A whole episode without Python, in which agent i follows `policies[policy_of[i]]`.

        The policies come from `Model.compiled_policy`. Returns the rewards, (steps, agents, objectives).
        """
        raise NotImplementedError

    def close(self) -> None:
        self.env.close()

    def layers(self) -> list[Any]:
        """The wrappers from the outside in, and then the env itself."""
        if isinstance(self.env, ParallelWrapper):  # not all of PettingZoo's wrappers pass attributes on
            return [self.env, self.env.env, self.env.env.unwrapped]
        layers = [self.env]
        while isinstance(layers[-1], gym.Wrapper):
            layers.append(layers[-1].env)
        return layers

    def attribute(self, name: str) -> Any:
        """An attribute of the env, or None. The outermost wrapper that has it wins."""
        return next((getattr(layer, name) for layer in self.layers() if hasattr(layer, name)), None)

    def time_limit(self) -> int | None:
        """The most steps of an episode, if the env says."""
        limits = [vars(layer).get("_max_episode_steps") for layer in self.layers()]  # of TimeLimit
        limits += [
            getattr(self.attribute("spec"), "max_episode_steps", None),
            self.attribute("max_episode_steps"),
        ]
        return min((int(limit) for limit in limits if limit), default=None)

    def use_stream(self, stream: Stream) -> None:
        if switch := self.attribute("use_stream"):
            switch(stream)

    def stream_data(self, stream: Stream) -> list[str] | None:
        """A name for each piece of data that the stream runs in turn, if the env has such data."""
        return describe(stream) if (describe := self.attribute("stream_data")) else None

    def metrics(self) -> dict[str, float]:
        source = self.metrics_source
        return {name: float(value) for name, value in source().items()} if source else {}

    def check_observation(self, flattener: Flattener, observation: Any, has_ended: bool) -> None:
        row = flattener.flat(observation)
        if row.dtype.kind == "f" and np.isnan(row).any():
            raise ValueError(f"{self.name!r} gave an observation with NaN at step {self.t} of an episode.")
        if flattener.mask is not None and not has_ended and not row[flattener.mask].any():
            raise ValueError(
                f"{self.name!r} gave an action mask that allows no action at step {self.t} of an episode. "
                "End the episode there, or allow an action."
            )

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


def _needs_checks(flattener: Flattener) -> bool:
    return flattener.mask is not None or not flattener.integer.all()


class SingleAgentAdapter(EnvAdapter):
    def __init__(self, env: Any, name: str) -> None:
        super().__init__(env, name, [SINGLE_AGENT], [env.observation_space], [env.action_space])
        # These two wrappers cost a fifth of a small env's step, and `step` does their job anyway.
        self._time_limit, self.inner = NO_LIMIT, env
        while type(self.inner) in (gym.wrappers.TimeLimit, gym.wrappers.OrderEnforcing):
            self._time_limit = min(self._time_limit, vars(self.inner).get("_max_episode_steps", NO_LIMIT))
            self.inner = self.inner.env
        self._first_action = self.first_actions[0]
        self.flattener = Flattener(env.observation_space)
        self._is_checked = _needs_checks(self.flattener)

    def reset(self, seed: int | None = None) -> Sequence[Any]:
        self.t, self.last_step = 0, min(self.horizon, self._time_limit)
        if seed is not None:
            seed_global_generators(seed)
        observation, self.infos = self.inner.reset(seed=seed)
        if self._is_checked:
            self.check_observation(self.flattener, observation, False)
        return [observation]

    def step(self, actions: Sequence[Any]) -> Step:
        observation, reward, terminated, truncated, self.infos = self.inner.step(
            env_action(actions[0], self._first_action)
        )
        self.t += 1
        is_over = terminated or truncated or self.t >= self.last_step
        if self._is_checked:
            self.check_observation(self.flattener, observation, is_over)
        return Step([observation], [self.vector(reward, self.infos)], [terminated], [is_over], is_over)


class MultiAgentAdapter(EnvAdapter):
    multi_agent = True

    def __init__(self, env: Any, name: str) -> None:
        agents = env.possible_agents or env.agents
        spaces = [env.get_observation_space(agent) for agent in agents]
        super().__init__(env, name, agents, spaces, [env.get_action_space(agent) for agent in agents])
        self._flatteners = [Flattener(space) for space in spaces]
        self._is_checked = any(map(_needs_checks, self._flatteners))

    def reset(self, seed: int | None = None) -> Sequence[Any]:
        self.t = 0
        if seed is not None:
            seed_global_generators(seed)
        observations, self.infos = self.env.reset(seed=seed)
        self._ended = [False] * len(self.agents)
        self._observations = [self._observation(observations, i) for i in range(len(self.agents))]
        return list(self._observations)

    def _observation(self, observations: dict, i: int) -> Any:
        if (agent := self.agents[i]) not in observations:
            raise ValueError(
                f"{self.name!r} gave agent {agent!r} no observation at step {self.t}. Every agent must act "
                "at every step until it ends: give a waiting agent an observation and ignore its action."
            )
        if self._is_checked:
            self.check_observation(self._flatteners[i], observations[agent], self._ended[i])
        return observations[agent]

    def step(self, actions: Sequence[Any]) -> Step:
        live = [(i, agent) for i, agent in enumerate(self.agents) if not self._ended[i]]
        observations, rewards, stops, cuts, self.infos = self.env.step(
            {agent: env_action(actions[i], self.first_actions[i]) for i, agent in live}
        )
        self.t += 1
        all_cut = cuts.get("__all__", False) or self.t >= self.horizon
        vectors, terminated = {}, [False] * len(self.agents)
        for i, agent in live:
            terminated[i] = bool(stops.get(agent) or (stops.get("__all__") and not cuts.get(agent)))
            self._ended[i] = bool(terminated[i] or cuts.get(agent) or all_cut)
            if agent in observations or not terminated[i]:
                self._observations[i] = self._observation(observations, i)
            if agent in rewards:
                vectors[i] = self.vector(rewards[agent], self.infos.get(agent, {}))
        nothing = [0.0] * self.n_objectives
        listed = [vectors.get(i, nothing) for i in range(len(self.agents))]
        return Step(list(self._observations), listed, terminated, list(self._ended), all(self._ended))


def is_multi_agent(env: Any) -> bool:
    """Whether it is RLlib's `MultiAgentEnv`, found out without importing Ray."""
    return hasattr(env, "possible_agents") and hasattr(env, "get_observation_space")


def adapt(env: Any, name: str) -> EnvAdapter:
    env = wrap_if_pettingzoo(env)
    if getattr(env, "is_stock_wrapper", False):
        env = env.env
    if own := vars(type(env)).get("adapter_class"):  # not inherited, since a subclass may have its own step
        return own(env, name)
    return MultiAgentAdapter(env, name) if is_multi_agent(env) else SingleAgentAdapter(env, name)
