"""What the traffic envs declare, and the adapter that steps their task's arrays directly."""

from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any

import gymnasium as gym
import numpy as np

from rllib_pareto.envs.adapters import SINGLE_AGENT, EnvAdapter, Step
from rllib_pareto.envs.rewards import reward_weights
from rllib_pareto.traffic import SignalControl
from rllib_pareto.traffic.task.metrics import HEADLINE_METRIC
from rllib_pareto.traffic.task.profile import PROFILE


class SignalsAdapter(EnvAdapter):
    """It needs no dict per agent, which on a city would cost more than the simulation."""

    seeds_global_generators = False  # the task never draws from them

    def __init__(self, env: "Signals", name: str) -> None:
        task = self.task = env.task
        self.multi_agent = not env.is_single
        agents = task.agents if self.multi_agent else [SINGLE_AGENT]
        spaces = [task.observation_space] * len(agents), [task.action_space] * len(agents)
        super().__init__(env, name, agents, *spaces)
        self.n_objectives = len(task.objectives)
        self._flags = [False] * len(agents), [True] * len(agents)

    def reset(self, seed: int | None = None) -> Sequence[Any]:
        self.t = 0
        return self.task.reset(seed)  # type: ignore[return-value]

    def step(self, actions: Sequence[int]) -> Step:
        observations, rewards, is_over = self.task.step(np.asarray(actions))
        self.t += 1
        if not isfinite(rewards.sum()):
            self.vector(rewards.sum(axis=0), {})
        is_over = bool(is_over or self.t >= self.horizon)
        return Step(observations, rewards.tolist(), self._flags[False], self._flags[is_over], is_over)  # type: ignore[arg-type]

    @property
    def can_play_compiled(self) -> bool:
        return self.task.can_play

    def play_compiled(self, seed: int, policies: np.ndarray, policy_of: np.ndarray) -> np.ndarray:
        rewards = self.task.play(seed, policies, policy_of, self.horizon)
        self.t = len(rewards)
        return rewards


class Signals:
    """The task with its declarations: docs/usage.md says what each means. `CityFlow` adds RLlib's methods."""

    adapter_class = SignalsAdapter
    is_single = False
    has_scalar_reward = True
    continuing = True
    headline_metric = HEADLINE_METRIC
    metrics_key = "traffic"

    def __init__(self, env_config: Mapping[str, Any] | None = None) -> None:
        default = {"scenario": {"rows": 1, "columns": 1}} if self.is_single else {}
        env_config = default | dict(env_config or {})
        self.task = SignalControl(env_config)
        if self.is_single and len(self.task.agents) != 1:
            raise ValueError(
                f"CityFlowSingle needs one signalised intersection, but {self.task.network.name} has "
                f"{len(self.task.agents)}. Use the multi-agent env, CityFlow."
            )
        self.objective_names, self.objective_units = self.task.objectives, self.task.objective_units
        self.is_slow = self.task.simulation.is_slow
        self.default_gamma = self.task.default_gamma
        self.reward_space = gym.spaces.Box(-np.inf, np.inf, (len(self.objective_names),), np.float64)
        self.max_episode_steps = self.task.horizon
        self._weights = reward_weights(env_config, len(self.objective_names))

    @property
    def is_stochastic(self) -> bool:
        return self.task.is_random

    def use_stream(self, stream: Any) -> None:
        self.task.use_stream(stream)

    def stream_data(self, stream: Any) -> list[str] | None:
        return self.task.stream_data(stream)

    def default_ref_point(self) -> list[float]:
        return self.task.reference_point()

    def observation_format(self, shown: Sequence[Any]) -> tuple[str, dict[str, int]] | None:
        """None if a wrapper has changed the observations, which then have no structure that we know."""
        if not np.array_equal(shown, self.task.observe()):
            return None
        if layout := self.task.layout:
            classes = sum(name.startswith("class_") for name in layout.features)
            return self.task.settings.observation, {
                **({"class_features": classes} if classes else {}),  # stored policies have no such key
                "movement_features": sum(name not in PROFILE for name in layout.features),
                "road_groups": sum(name.startswith("in_") for name in layout.features),
                "decision_seconds": round(self.task.settings.decision_interval),
            }
        return ("masked_counts" if self.task.masked else "counts"), {}

    def metrics(self) -> dict[str, float]:
        """The episode so far."""
        return self.task.metrics()

    def close(self) -> None:
        self.task.close()


class SingleSignal(Signals):
    adapter_class = SignalsAdapter
    is_single = True
