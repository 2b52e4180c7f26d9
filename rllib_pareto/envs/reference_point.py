"""The hypervolume's reference point: the user's, the literature's, or one below every sensible policy."""

from collections.abc import Sequence

import gymnasium as gym
import numpy as np

from rllib_pareto.envs import catalogue
from rllib_pareto.envs.adapters import EnvAdapter
from rllib_pareto.envs.random_play import Walk, walk
from rllib_pareto.pareto.indicators import as_vector

_MARGIN = 0.1
_MOST_FIXED_ACTIONS = 8
_LONGER_THAN_RANDOM = 10  # how much longer than random play an episode may be, where the env sets no limit


def checked(env: EnvAdapter, given: Sequence[float], objectives: list[str]) -> list[float]:
    point = as_vector(given, len(objectives), "ref_point")
    best_step = np.broadcast_to(getattr(env.attribute("reward_space"), "high", np.inf), point.shape)
    for name, value, best in zip(objectives, point, best_step, strict=True):
        if value >= best and best <= 0:
            raise ValueError(
                f"ref_point {list(given)} would make every hypervolume 0: no return of {name!r} can exceed "
                f"{best:g}. Give a point below the returns, in the order {objectives}."
            )
    return point.tolist()


def _one_sided_walks(env: EnvAdapter, seed: int, steps: int) -> list[Walk]:
    """The ends of a front neglect some objective, as a policy of one action does and random play does not."""
    space = env.action_spaces[0]
    count = int(space.n) if isinstance(space, gym.spaces.Discrete) else 0
    actions = np.linspace(0, count - 1, min(count, _MOST_FIXED_ACTIONS)).round().astype(int).tolist()
    horizon, env.horizon = env.horizon, min(env.horizon, steps)
    walks = [walk(env, seed, seed, action) for action in actions]
    env.horizon = horizon
    return walks


def for_discounted(env: EnvAdapter) -> list[float] | None:
    """The literature's point for discounted returns, if it has one."""
    usual = catalogue.conventions(env.name, env.layers()[-1]).discounted_ref_point
    return [float(value) for value in usual] if usual and len(usual) == env.n_objectives else None


def default(env: EnvAdapter, random_walks: Sequence[Walk], time_limit: int | None, seed: int) -> list[float]:
    """It depends on the env alone, so every trial gets the same."""
    usual = catalogue.conventions(env.name, env.layers()[-1]).ref_point
    if usual is not None and len(usual) == env.n_objectives:
        return [float(value) for value in usual]
    if own := env.attribute("default_ref_point"):
        return as_vector(own(), env.n_objectives, "default_ref_point").tolist()

    longest = time_limit or _LONGER_THAN_RANDOM * max(len(each.rewards) for each in random_walks)
    walks = [*random_walks, *_one_sided_walks(env, seed, longest)]
    totals, lengths = (
        np.array([each.total for each in walks]),
        np.array([len(each.rewards) for each in walks]),
    )
    # A good policy may last far longer than these did, and pay its running costs throughout.
    rewards = np.concatenate([each.rewards.mean(axis=1) for each in walks])
    times_paid = np.max([(each.rewards.mean(axis=1) < 0).sum(axis=0) for each in walks], axis=0)
    is_running_cost = (rewards.max(axis=0) <= 0) & (times_paid > 1)
    stretched = totals / lengths[:, None] * (longest if np.ptp(lengths) else lengths[0])
    worst = np.where(is_running_cost, stretched, totals).min(axis=0)
    worst_step = np.broadcast_to(getattr(env.attribute("reward_space"), "low", 0.0), worst.shape)
    worst = np.minimum(worst, np.minimum(np.where(np.isfinite(worst_step), worst_step, 0.0), 0.0))
    size = np.maximum(totals.max(axis=0), 0) - worst
    return (worst - np.where(size > 0, _MARGIN * size, 1.0)).tolist()
