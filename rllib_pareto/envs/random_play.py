"""Episodes played without a learner, on fixed seeds, to find out what an env is like."""

import random
import time
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from rllib_pareto.core.spaces import Flattener
from rllib_pareto.envs.adapters import EnvAdapter


class Walk(NamedTuple):
    rewards: np.ndarray  # (steps, agents, objectives)
    observations: int  # a hash of them all
    terminated: bool
    drew_own_numbers: bool  # from the env's `np_random`
    drew_global_numbers: bool
    step_seconds: list[float]  # by the clock, since a simulator may run in another process

    @property
    def total(self) -> np.ndarray:
        return self.rewards.mean(axis=1).sum(axis=0)

    def has_rewards_of(self, other: "Walk") -> bool:
        return np.array_equal(self.rewards, other.rewards)

    def repeats(self, other: "Walk") -> bool:
        return self.observations == other.observations and self.has_rewards_of(other)


def _own_state(env: EnvAdapter) -> Any:
    generator = env.attribute("np_random")
    return generator.bit_generator.state if isinstance(generator, np.random.Generator) else None


def _drew_in_reset(state: Any, seed: int) -> bool:
    """Luck drawn there may show only on a path that random play never takes."""
    seeded = np.random.PCG64(seed).state["state"]
    is_from_seed = (
        state is not None and state["bit_generator"] == "PCG64" and state["state"]["inc"] == seeded["inc"]
    )
    return is_from_seed and state["state"] != seeded


def _random_action(
    space: Any, legal: np.ndarray | None, rng: np.random.Generator, favourite: int | None
) -> Any:
    if not isinstance(space, gym.spaces.Discrete):
        space.seed(int(rng.integers(2**32)))
        return space.sample()
    count = int(space.n)
    if favourite is not None and favourite < count and (legal is None or legal[favourite]):
        return favourite
    return int(
        rng.choice(np.flatnonzero(legal)) if legal is not None and legal.any() else rng.integers(count)
    )


def walk(env: EnvAdapter, seed: int, action_seed: int, favourite: int | None = None) -> Walk:
    """One episode of uniformly random legal actions, or of the `favourite` wherever that is legal."""
    rng = np.random.default_rng(action_seed)
    distinct = {id(space): space for space in env.observation_spaces}
    flatteners = {key: Flattener(space) for key, space in distinct.items()}
    observations, is_over, digest, rewards = env.reset(seed), False, 0, []
    own_state, step_seconds = _own_state(env), []
    while not is_over:
        actions = []
        for observation, space, action_space in zip(
            observations, env.observation_spaces, env.action_spaces, strict=True
        ):
            flattener = flatteners[id(space)]
            row = flattener.flat(observation)
            digest = hash((digest, row.tobytes()))
            legal = None if flattener.mask is None else row[flattener.mask]
            actions.append(_random_action(action_space, legal, rng, favourite))
        start = time.perf_counter()
        observations, reward, terminated, _, is_over = env.step(actions)
        step_seconds.append(time.perf_counter() - start)
        rewards.append(reward)
    nothing = [0.0] * env.n_objectives  # a multi-agent env may give no rewards in its first steps
    # The reset seeded the global generators, so their next numbers show whether any were drawn since.
    untouched = np.random.RandomState(seed).random(), random.Random(seed).random()
    return Walk(
        np.array([[each or nothing for each in step] for step in rewards], float),
        digest,
        any(terminated),
        _own_state(env) != own_state or _drew_in_reset(own_state, seed),
        env.seeds_global_generators and (np.random.random(), random.random()) != untouched,
        step_seconds,
    )
