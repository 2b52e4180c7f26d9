"""Finding an env's `EnvInfo` from what it declares and from random play."""

import contextlib
import itertools
import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.core.env_info import EnvInfo
from rllib_pareto.core.process import GlobalGenerators
from rllib_pareto.core.spaces import Flattener
from rllib_pareto.envs import catalogue, reference_point
from rllib_pareto.envs.adapters import EnvAdapter, Stream
from rllib_pareto.envs.random_play import Walk, walk

LONGEST_EPISODE = 100_000  # of an env that declares no limit

_SEED = 20_140_101  # fixed, so that every trial finds the same
_AGENT_STEPS, _MOST_EPISODES = 1_000, 32
_TYPICAL_LIMIT, _HEADROOM = 1_000, 10
_DEFAULT_GAMMA = 0.99
_SLOW_STEP_SECONDS = 0.003  # ten times what a network takes to choose
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


class Randomness(NamedTuple):
    is_stochastic: bool
    rewards_vary: bool
    is_self_contained: bool


def never_ends(name: str) -> ValueError:
    return ValueError(
        f"An episode of {name!r} has not ended after {LONGEST_EPISODE:,} steps, so it has no return. "
        "Set max_episode_steps to the length that you want to train and score."
    )


def _carries_state(name: str, cause: str) -> ValueError:
    return ValueError(
        f"{cause}, so a saved policy would see other inputs in a new copy of {name!r} and miss its front. "
        "Leave the normalisation out, since the networks scale their inputs and rewards themselves. Or give "
        "every copy the same fixed statistics, and set update_running_mean = False on the wrapper."
    )


def _random_walks(env: EnvAdapter) -> list[Walk]:
    walks: list[Walk] = []
    for seed in itertools.count(_SEED):
        walks.append(walk(env, seed, seed))
        if sum(each.rewards[..., 0].size for each in walks) >= _AGENT_STEPS or len(walks) == _MOST_EPISODES:
            break
    return walks


def _require_no_memory(env: EnvAdapter, make: Callable[[], EnvAdapter], first: Walk, again: Walk) -> None:
    """Catches any normaliser: a new copy repeats the first episode, and a used one only its rewards."""
    has_generator = any(
        isinstance(value, _GENERATORS) and name != "_np_random"
        for layer in env.layers()
        for name, value in vars(layer).items()
    )
    has_floats = not Flattener(env.observation_spaces[0]).integer.all()
    if again.repeats(first) or not again.has_rewards_of(first) or has_generator or not has_floats:
        return
    with contextlib.closing(make()) as copy:
        copy.horizon = env.horizon
        if walk(copy, _SEED, _SEED).repeats(first):
            raise _carries_state(env.name, "The observations depend on earlier episodes")


def _randomness(
    env: EnvAdapter, make: Callable[[], EnvAdapter], walks: Sequence[Walk], variants: int
) -> Randomness:
    declared = env.attribute("is_stochastic")
    if isinstance(declared, bool) and not env.seeds_global_generators:  # our own task, with no wrapper
        return Randomness(declared, declared or variants > 1, True)
    again = walk(env, _SEED, _SEED)
    _require_no_memory(env, make, walks[0], again)
    uses_globals = any(each.drew_global_numbers for each in walks)
    varies, rewards_vary = any(each.drew_own_numbers for each in walks), False
    for i, each in enumerate(walks):  # the same actions on the same data, with other seeds
        other = walk(env, _SEED + i - _MOST_EPISODES * variants, _SEED + i)
        varies |= not each.repeats(other)
        if rewards_vary := not each.has_rewards_of(other):
            break
    return Randomness(
        declared is True or uses_globals or varies,
        variants > 1 or rewards_vary,
        again.repeats(walks[0]) and not uses_globals,
    )


def _is_slow(env: EnvAdapter, walks: Sequence[Walk]) -> bool:
    """As the env declares, or else by its typical step, which no pause or compilation changes."""
    if (declared := env.attribute("is_slow")) is not None:
        return bool(declared)
    typical = np.median(np.concatenate([each.step_seconds for each in walks]))
    return bool(typical > _SLOW_STEP_SECONDS * len(env.agents))


def _return_bounds(env: EnvAdapter, walks: Sequence[Walk], gamma: float, horizon: int) -> np.ndarray:
    """Shape (2, objectives). An objective that pays on many steps is bounded by paying on all of them."""
    rewards = np.concatenate([each.rewards.reshape(-1, env.n_objectives) for each in walks])
    space = env.attribute("reward_space")
    is_cut_short = any(not each.terminated for each in walks)
    steps = horizon if is_cut_short else min(horizon, 2 * max(len(each.rewards) for each in walks))
    bounds = []
    for sign, side in ((-1, "low"), (1, "high")):
        seen = (sign * rewards).max(axis=0)
        declared = sign * np.asarray(getattr(space, side, np.nan), dtype=float)
        if declared.shape == seen.shape:
            seen = np.where(np.isfinite(declared), np.maximum(declared, seen), seen)
        times_paid = np.max([(sign * each.rewards > 0).sum(axis=0).max(axis=0) for each in walks], axis=0)
        repeats = np.where(times_paid > 1, (gamma ** np.arange(steps)).sum(), 1.0)
        bounds.append(sign * np.maximum(seen, 0) * repeats)
    return np.array(bounds) + 0.0


def _objectives(env: EnvAdapter, names: Sequence[str] | None) -> list[str]:
    if names is None:
        own = env.attribute("objective_names")
        names = own or catalogue.conventions(env.name, env.layers()[-1]).objectives or ()
        if not own and len(names) != env.n_objectives:
            names = [f"objective_{i}" for i in range(env.n_objectives)]
    if len(set(names)) != env.n_objectives or len(names) != env.n_objectives:
        raise ValueError(
            f"objective_names needs {env.n_objectives} different names for {env.name!r}, not {names}."
        )
    return list(names)


def _units(env: EnvAdapter, objectives: Sequence[str]) -> dict[str, tuple[str, str]]:
    """The env declares them under its own names for the objectives, which a config may replace."""
    declared, own = env.attribute("objective_units") or {}, env.attribute("objective_names") or objectives
    pairs = zip(objectives, own, strict=False)
    return {name: (declared[key][0], declared[key][1]) for name, key in pairs if key in declared}


def _observation_format(env: EnvAdapter) -> tuple[str, dict[str, int]]:
    """The env is shown what comes out of its wrappers, to say whether its structure has survived them."""
    describe, found = env.attribute("observation_format"), None
    if callable(describe) and describe(env.reset(_SEED)):
        found = describe(env.step([0] * len(env.agents)).observations)
    return found or ("flat", {})


def probe(
    env: EnvAdapter,
    make: Callable[[], EnvAdapter],
    stream: Stream,
    gamma: float | None = None,
    objective_names: Sequence[str] | None = None,
    ref_point: Sequence[float] | None = None,
    max_episode_steps: int | None = None,
) -> EnvInfo:
    """Plays a few thousand steps on a new `env`, of which `make` builds more copies.

    Arguments left at None come from the env.
    """
    with GlobalGenerators():
        for layer in env.layers():
            if getattr(layer, "update_running_mean", False):
                raise _carries_state(env.name, f"{type(layer).__name__} keeps running statistics")
        env.use_stream(stream)
        limit = min(filter(None, (max_episode_steps, env.time_limit())), default=None)
        env.horizon = limit or LONGEST_EPISODE
        walks = _random_walks(env)
        longest = max(len(each.rewards) for each in walks)
        if limit is None and longest == LONGEST_EPISODE:
            raise never_ends(env.name)

        gamma = gamma or env.attribute("default_gamma") or _DEFAULT_GAMMA
        variants = len(env.stream_data(stream) or [None])
        randomness = _randomness(env, make, walks, variants)
        objectives = _objectives(env, objective_names)
        floor, ceiling = _return_bounds(env, walks, gamma, limit or max(_TYPICAL_LIMIT, longest)).tolist()
        observation_format, format_options = _observation_format(env)
        declared: dict[str, Any] = {name: env.attribute(name) for name in ("headline_metric", "metrics_key")}
        return EnvInfo(
            name=env.name,
            objectives=objectives,
            ref_point=reference_point.default(env, walks, limit, _SEED)
            if ref_point is None
            else reference_point.checked(env, ref_point, objectives),
            discounted_ref_point=reference_point.for_discounted(env) if ref_point is None else None,
            is_ref_point_given=ref_point is not None,
            gamma=float(gamma),
            horizon=limit or _HEADROOM * max(_TYPICAL_LIMIT, longest),
            has_time_limit=limit is not None,
            is_limit_given=max_episode_steps is not None,
            has_own_names=objectives == list(env.attribute("objective_names") or ()),
            multi_agent=env.multi_agent,
            continuing=bool(env.attribute("continuing")),
            is_slow=_is_slow(env, walks),
            variants=variants,
            observation_format=observation_format,
            format_options=format_options,
            units=_units(env, objectives),
            floor=floor,
            ceiling=ceiling,
            **randomness._asdict(),
            **declared,
        )
