"""Running a policy's points, or one agent, on an env."""

import contextlib
import functools
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from rllib_pareto.core.env_info import EnvInfo
from rllib_pareto.core.joint_policy import JointPolicy
from rllib_pareto.core.process import GlobalGenerators, one_torch_thread
from rllib_pareto.envs import catalogue, creation
from rllib_pareto.envs.adapters import EnvAdapter, adapt, is_multi_agent
from rllib_pareto.envs.parallel import is_pettingzoo_class
from rllib_pareto.envs.probe import never_ends
from rllib_pareto.evaluation.rollouts import for_scoring, play_seeds, useful_copies
from rllib_pareto.evaluation.solution import RunMetadata, Solution
from rllib_pareto.inference import plain_data
from rllib_pareto.inference.agent import Agent
from rllib_pareto.inference.loading import IF_TRUSTED
from rllib_pareto.pareto.front import Front


def own_env(run: RunMetadata, overrides: Mapping[str, Any] | None = None) -> EnvAdapter:
    """The env that scored a run's front."""
    name, files = run.env.name, catalogue.config_files(run.env.name)
    if not run.is_trusted and creation.needs_import(name):
        raise ValueError(
            f"This policy's env is {name!r}, and importing it runs code. Pass the env yourself. {IF_TRUSTED}"
        )
    # A stored config must not choose where we write.
    env_config = files.override(files.without_outputs(run.env_config), overrides or {})
    if not plain_data.is_whole(env_config):
        raise ValueError(
            f"The env_config of {name!r} held functions or objects, which exports leave out. "
            "Pass the env yourself."
        )
    env = creation.make_adapter(name, env_config)
    env.use_stream("evaluation")
    return _fitted(env, run.env, keeps_limit=not overrides or run.env.is_limit_given)


def _fitted(env: EnvAdapter, info: EnvInfo, keeps_limit: bool) -> EnvAdapter:
    """Episodes end at the limit that was trained with if `keeps_limit`, or if the env has none of its own."""
    names = list(env.attribute("objective_names") or ())
    if info.has_own_names and names and names != info.objectives:
        raise ValueError(f"The env has the objectives {names}, but the policy has {info.objectives}.")
    for_scoring(env, info)
    env.horizon = env.horizon if keeps_limit else env.time_limit() or env.horizon
    return env


def open_envs(
    stack: contextlib.ExitStack,
    solution: Solution,
    env: Any,
    env_config: Mapping[str, Any] | None,
    episodes: int,
) -> list[EnvAdapter]:
    """Copies of the env to play on. An env that the caller built stays open."""
    run = solution.run
    if isinstance(env, EnvAdapter):
        return [env]
    if (
        isinstance(env, gym.Env)
        or is_pettingzoo_class(type(env))
        or (is_multi_agent(env) and not callable(env))
    ):
        return [_fitted(adapt(env, type(getattr(env, "unwrapped", env)).__name__), run.env, False)]
    if env is not None:
        envs = [_fitted(creation.make_adapter(env, env_config), run.env, False)]
    else:
        is_network = any(model.settings.pace(run.env).is_network for model in solution.models(0).values())
        copies = 1 if env_config else min(episodes, useful_copies(run.env, len(run.module_of), is_network))
        envs = [own_env(run, env_config) for _ in range(copies)]
    for each in envs:
        stack.callback(each.close)
    return envs


def evaluate(
    policy: Any,
    env: Any = None,
    episodes: int = 10,
    seed: int = 0,
    env_config: Mapping[str, Any] | None = None,
    max_episode_steps: int | None = None,
) -> Front:
    """Run each point of a policy's front, in order, or one agent, on the seeds from `seed` up.

    `env` is an env, a name or a factory. By default it is the one that scored the front, and `env_config`
    then overrides keys of its config. Episodes end at the env's own limit, or else at the one trained with.
    The result's `episode_returns` has the shape (points, episodes, objectives).
    """
    if episodes < 1 or seed < 0:
        raise ValueError(f"episodes must be at least 1 and seed at least 0, not {episodes} and {seed}.")
    solution: Solution = policy.solution
    info = solution.run.env
    if isinstance(policy, Agent):
        points = [(policy.index, policy.preference)]
    else:
        points = list(enumerate(solution.preferences))
    outcomes = []
    with contextlib.ExitStack() as stack:
        envs = open_envs(stack, solution, env, env_config, episodes)
        for each in envs:
            each.horizon = max_episode_steps or each.horizon
        for row, preference in points:
            policy_for = functools.partial(
                JointPolicy, solution.models(row), solution.run.module_of, preference=preference
            )
            with one_torch_thread(), GlobalGenerators():
                outcomes.append(play_seeds(envs, policy_for, range(seed, seed + episodes), info.gamma))
            if not all(outcome.is_finished for outcome in outcomes[-1]):
                raise never_ends(envs[0].name)
    front = info.front_of(outcomes)
    front.scored_on = f"{episodes} episode{'s' * (episodes > 1)} from seed {seed}"
    front.episode_returns = np.array([[episode.total for episode in each] for each in outcomes])
    front.episode_discounted = np.array([[episode.discounted for episode in each] for each in outcomes])
    return front
