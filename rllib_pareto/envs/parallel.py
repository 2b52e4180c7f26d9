"""PettingZoo's parallel envs, such as MOMAland's, behind the interface of RLlib's multi-agent envs.

PettingZoo is never imported here: whoever has one of its envs has imported it already.
"""

import contextlib
import sys
from collections.abc import Hashable
from typing import Any

import gymnasium as gym
import numpy as np

_MASK = "action_mask"


def is_pettingzoo_class(cls: Any) -> bool:
    library = sys.modules.get("pettingzoo")
    if library is None or not isinstance(cls, type):
        return False
    return issubclass(cls, library.ParallelEnv | library.AECEnv)


def _reward_space(env: Any) -> gym.Space | None:
    """MOMAland gives one for each agent, and this one holds them all."""
    declared = getattr(env, "reward_space", None) or getattr(env.unwrapped, "reward_space", None)
    if not callable(declared):
        return declared
    with contextlib.suppress(AttributeError):  # MOMAland's base class has the method, with nothing behind it
        spaces = [declared(agent) for agent in env.possible_agents]
        low, high = np.min([each.low for each in spaces], 0), np.max([each.high for each in spaces], 0)
        return gym.spaces.Box(low.astype(float), high.astype(float), dtype=np.float64)
    return None


class ParallelWrapper:
    """RLlib has such a wrapper too, but it imports Ray, which running a policy must not."""

    def __init__(self, env: Any) -> None:
        self.env, self._name = env, type(env.unwrapped).__name__
        if hasattr(env, "agent_iter"):
            raise ValueError(
                f"{self._name} was built as a turn-based (AEC) env, but all agents must act at once. Use its "
                "module's parallel_env, or convert it with pettingzoo.utils.aec_to_parallel (in MOMAland, "
                "momaland.utils.conversions.mo_aec_to_parallel)."
            )
        if not getattr(env, "possible_agents", None):
            raise ValueError(f"{self._name} must list all its agents in possible_agents.")
        self.possible_agents, self.agents = list(env.possible_agents), list(env.possible_agents)
        self.reward_space = _reward_space(env)

    def get_observation_space(self, agent: Hashable) -> gym.Space:
        return self.env.observation_space(agent)

    def get_action_space(self, agent: Hashable) -> gym.Space:
        return self.env.action_space(agent)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[dict, dict]:
        observations, infos = self.env.reset(seed=seed, options=options)
        self.agents = list(self.env.agents)
        for agent in self.agents:
            if _MASK in infos.get(agent, ()) and _MASK not in getattr(
                self.get_observation_space(agent), "spaces", ()
            ):
                raise ValueError(
                    f"{self._name} gives its {_MASK} in the info, where no policy sees it. Wrap the env "
                    f"so that its observation is a Dict with the key {_MASK!r}."
                )
        return observations, infos

    def step(self, actions: dict) -> tuple[dict, dict, dict, dict, dict]:
        observations, rewards, stops, cuts, infos = self.env.step(actions)
        remaining = set(self.env.agents)
        truncated = {agent: bool(cuts.get(agent)) for agent in actions}
        # An agent that leaves the list without a flag has ended too.
        terminated = {
            agent: bool(stops.get(agent)) or not (agent in remaining or truncated[agent]) for agent in actions
        }
        self.agents = [agent for agent in self.env.agents if not (stops.get(agent) or cuts.get(agent))]
        is_cut = any(truncated.values())
        terminated["__all__"], truncated["__all__"] = (
            not self.agents and not is_cut,
            not self.agents and is_cut,
        )
        return observations, rewards, terminated, truncated, infos

    def close(self) -> None:
        self.env.close()


def wrap_if_pettingzoo(env: Any) -> Any:
    return ParallelWrapper(env) if is_pettingzoo_class(type(env)) else env
