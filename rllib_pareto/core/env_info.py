"""What a run knows about its env before learning: found from declarations and random episodes."""

import itertools
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from rllib_pareto.core.spaces import Flattener
from rllib_pareto.envs import catalogue
from rllib_pareto.envs.adapters import Columns
from rllib_pareto.pareto.indicators import as_vector

_PROBE_SEED = 20_140_101  # fixed, so that every trial gets the same reference point
_PROBE_AGENT_STEPS = 1_000
_PROBE_EPISODES = 32
_LONGEST_PROBE = 10_000
_DEFAULT_HORIZON = 1_000
_REF_MARGIN = 0.1


class Problem(msgspec.Struct, frozen=True):
    env: str
    objectives: list[str]
    ref_point: list[float]
    gamma: float
    horizon: int
    multi_agent: bool
    is_random: bool
    # Consecutive seeds that cover all of the env's data, such as its traffic flows.
    variants: int
    # The task has no goal state: it only runs out of time.
    continuing: bool
    # "lanes", "masked" (the last entries are an action mask) or "plain"; None if this is not traffic.
    traffic: str | None
    movement_features: int  # of a "lanes" observation
    # Bounds on a discounted return-to-go, from the env's reward_space and the random episodes.
    floor: list[float]
    ceiling: list[float]


def _randomness(env: Columns) -> Any:
    generator = env.attribute("np_random")
    return generator.bit_generator.state if isinstance(generator, np.random.Generator) else None


class _Walk:
    """One episode of uniformly random legal actions."""

    def __init__(self, env: Columns, seed: int, action_seed: int) -> None:
        rng = np.random.default_rng(action_seed)
        flatteners = [Flattener(space) for space in env.observation_spaces] if env.task is None else []
        counts = np.array([space.n for space in env.action_spaces])
        observations, over = env.reset(seed), False
        before = _randomness(env)
        rewards, self.trace = [], 0
        while not over:
            actions = rng.integers(counts).tolist()
            for i, flattener in enumerate(flatteners):
                vector = flattener.flat(observations[i])
                self.trace = hash((self.trace, vector.tobytes()))
                if flattener.mask is not None and vector[flattener.mask].any():
                    actions[i] = int(rng.choice(np.flatnonzero(vector[flattener.mask])))
            observations, reward, terminated, _, over = env.step(actions)
            rewards.append([each or [0.0] * env.n_objectives for each in reward])
        width = env.n_objectives  # a multi-agent env may give no rewards in its first steps
        self.rewards = np.array([[each or [0.0] * width for each in step] for step in rewards], dtype=float)
        self.terminated = any(terminated)
        self.drew_numbers = _randomness(env) != before


def _declared_horizon(env: Columns) -> int | None:
    if env.task is not None:
        return env.task.horizon
    return getattr(getattr(env.env, "spec", None), "max_episode_steps", None)


def _observed_horizon(walks: Sequence[_Walk]) -> int:
    longest = max(len(walk.rewards) for walk in walks)
    if longest >= _LONGEST_PROBE:
        return _DEFAULT_HORIZON
    return max(_DEFAULT_HORIZON, longest * (10 if all(walk.terminated for walk in walks) else 1))


def _return_bounds(env: Columns, walks: Sequence[_Walk], gamma: float, horizon: int) -> np.ndarray:
    """Shape (2, objectives). An objective that pays on many steps is bounded by paying on all of them."""
    rewards = np.concatenate([walk.rewards.reshape(-1, env.n_objectives) for walk in walks])
    space = env.attribute("reward_space")
    cut_short = any(not walk.terminated for walk in walks)
    steps = horizon if cut_short else min(horizon, 2 * max(len(walk.rewards) for walk in walks))
    bounds = []
    for sign, side in ((-1, "low"), (1, "high")):
        seen = (sign * rewards).max(axis=0)
        declared = sign * np.asarray(getattr(space, side, np.nan), dtype=float)
        if declared.shape == seen.shape:
            seen = np.where(np.isfinite(declared), np.maximum(declared, seen), seen)
        paydays = np.max([(sign * walk.rewards > 0).sum(axis=0).max(axis=0) for walk in walks], axis=0)
        repeats = np.where(paydays > 1, (gamma ** np.arange(steps)).sum(), 1.0)
        bounds.append(sign * np.maximum(seen, 0) * repeats)
    return np.array(bounds) + 0.0


def _objectives(env: Columns, names: Sequence[str] | None) -> list[str]:
    if names is None:
        own = env.task.objectives if env.task else env.attribute("objective_names")
        names = own or catalogue.conventions(env.name).objectives or ()
        if not own and len(names) != env.n_objectives:
            names = [f"objective_{i}" for i in range(env.n_objectives)]
    if len(set(names)) != env.n_objectives or len(names) != env.n_objectives:
        raise ValueError(
            f"objective_names needs {env.n_objectives} different names for {env.name!r}, not {names}."
        )
    return list(names)


def _ref_point(env: Columns, walks: Sequence[_Walk], objectives: list[str], given: Any) -> list[float]:
    if given is None:
        usual = catalogue.conventions(env.name).ref_point
        if usual is not None and len(usual) == len(objectives):
            return [float(value) for value in usual]
        returns = np.array([walk.rewards.mean(axis=1).sum(axis=0) for walk in walks])
        size = np.maximum(np.abs(returns).max(axis=0), np.ptp(returns, axis=0))
        return (returns.min(axis=0) - np.where(size > 0, _REF_MARGIN * size, 1.0)).tolist()
    point = as_vector(given, len(objectives), "ref_point")
    best_step = np.broadcast_to(getattr(env.attribute("reward_space"), "high", np.inf), point.shape)
    for name, value, best in zip(objectives, point, best_step, strict=True):
        if value >= best and best <= 0:
            raise ValueError(
                f"ref_point {list(given)} would make every hypervolume 0: no return of {name!r} can exceed "
                f"{best:g}. Give a point below the returns, in the order {objectives}."
            )
    return point.tolist()


def probe(
    env: Columns,
    gamma: float,
    objective_names: Sequence[str] | None = None,
    ref_point: Sequence[float] | None = None,
    max_episode_steps: int | None = None,
) -> Problem:
    declared = max_episode_steps or _declared_horizon(env)
    env.horizon = declared or _LONGEST_PROBE
    walks: list[_Walk] = []
    for seed in itertools.count(_PROBE_SEED):
        walks.append(_Walk(env, seed, seed))
        agent_steps = sum(len(walk.rewards) for walk in walks) * len(env.agents)
        if agent_steps >= _PROBE_AGENT_STEPS or len(walks) == _PROBE_EPISODES:
            break
    env.horizon = declared or _observed_horizon(walks)
    for walk in walks:
        walk.rewards = walk.rewards[: env.horizon]
    if env.task is not None:
        is_random, variants = env.task.is_random, env.task.flow_count
        traffic = "lanes" if env.task.layout else "masked" if env.task.masked else "plain"
    else:
        repeats = (_Walk(env, _PROBE_SEED - 1 - i, _PROBE_SEED + i) for i in range(len(walks)))
        is_random = any(
            walk.drew_numbers or walk.trace != again.trace or not np.array_equal(walk.rewards, again.rewards)
            for walk, again in zip(walks, repeats, strict=True)
            if len(walk.rewards) < env.horizon or declared
        ) or any(walk.drew_numbers for walk in walks)
        variants, traffic = 1, None
    objectives = _objectives(env, objective_names)
    floor, ceiling = _return_bounds(env, walks, gamma, env.horizon).tolist()
    return Problem(
        env=env.name,
        objectives=objectives,
        ref_point=_ref_point(env, walks, objectives, ref_point),
        gamma=float(gamma),
        horizon=int(env.horizon),
        multi_agent=env.multi_agent,
        is_random=bool(is_random),
        variants=int(variants),
        continuing=env.task is not None or bool(env.attribute("continuing")),
        traffic=traffic,
        movement_features=len(env.task.layout.features) if traffic == "lanes" else 0,
        floor=floor,
        ceiling=ceiling,
    )


def scoring_reference(problem: Problem) -> np.ndarray:
    """Reference point for scoring actions. It lies below every return-to-go, which `ref_point` need not."""
    floor, ceiling = np.array(problem.floor), np.array(problem.ceiling)
    return floor - 0.01 * np.where(ceiling > floor, ceiling - floor, 1.0)
