"""Opening exports, and running them on an env. None of this starts Ray."""

import contextlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import gymnasium as gym
import numpy as np
from ray.tune import Checkpoint

from rllib_pareto import registry
from rllib_pareto.core.process import one_torch_thread
from rllib_pareto.envs.adapters import Columns, as_columns
from rllib_pareto.envs.creation import make_columns
from rllib_pareto.evaluation.rollouts import play, summarise
from rllib_pareto.evaluation.solution import Origin, Solution
from rllib_pareto.inference import export
from rllib_pareto.inference.agent import Agent
from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.rllib.policy import ParetoPolicy

Source: TypeAlias = str | os.PathLike[str] | Checkpoint


@contextlib.contextmanager
def _folder(source: Source) -> Iterator[Path]:
    if source is None:
        raise ValueError(
            "There is no checkpoint. Pass checkpoint_at_end=True, and a metric and mode, to tune.run."
        )
    source = getattr(source, "checkpoint", source)  # what algo.save() returns, or a Tune Result
    if isinstance(source, str) and "://" in source:
        source = Checkpoint(source)
    if hasattr(source, "as_directory"):
        with source.as_directory() as directory:
            yield Path(directory)
    else:
        path = Path(source).expanduser()
        yield path.parent if path.name == export.MANIFEST else path


def _module_class(kind: str) -> type:
    if kind not in registry.MODULES:
        raise unknown_name("kind of module", kind, registry.MODULES)
    return registry.MODULES[kind]


def _read(source: Source, allow_imports: bool) -> tuple[Solution, dict[str, Any] | None]:
    with _folder(source) as folder:
        solution, chosen = export.read(folder, _module_class, allow_imports)
    solution.origin.is_trusted = allow_imports
    return solution, chosen


def load_policy(source: Source, allow_imports: bool = False) -> ParetoPolicy:
    """The policies in a checkpoint or export. It reads no pickle and, unless allowed, imports nothing."""
    solution, _ = _read(source, allow_imports)
    algorithm = registry.ALGORITHMS.get(solution.origin.algorithm)
    return (algorithm.policy_class if algorithm else ParetoPolicy).of(solution)


def load_agent(source: Source, allow_imports: bool = False) -> Agent:
    """An agent that `Agent.save` wrote."""
    solution, chosen = _read(source, allow_imports)
    if chosen is None:
        raise ValueError(
            f"{source} holds a whole front, not a chosen trade-off: use load_policy(...).select(...)."
        )
    return Agent(solution).follow(chosen["row"], np.array(chosen["plan"]), np.array(chosen["point"]))


def own_env(origin: Origin, overrides: Mapping[str, Any] | None = None) -> Columns:
    """The env that a solution was executed on."""
    name, env_config = origin.problem.env, {**origin.env_config, **(overrides or {})}
    if not origin.is_trusted and (":" in name or "." in name) and name not in gym.registry:
        raise ValueError(
            f"This policy's env is {name!r}, and importing it runs code. Pass the env yourself or, "
            "if you trust the file, load it with allow_imports=True (--allow-imports)."
        )
    if export.UNSAVED in json.dumps(env_config, default=repr):
        raise ValueError(
            f"The env_config of {name!r} held functions, which exports leave out. Pass the env yourself."
        )
    if not origin.is_trusted and "replay" not in (overrides or {}):
        env_config.pop("replay", None)  # a file must not choose where we write
    return make_columns(name, env_config)


def evaluate(
    policy: ParetoPolicy | Agent,
    env: Any = None,
    episodes: int = 10,
    seed: int = 0,
    env_config: Mapping[str, Any] | None = None,
) -> Front:
    """Execute each point of a policy's front, in order, or one agent, on the seeds from `seed` up.

    `env` is an env, a name or a factory. By default it is the one trained on, and `env_config` then
    overrides keys of its config.
    """
    if episodes < 1:
        raise ValueError(f"episodes must be at least 1, not {episodes}.")
    solution = policy.solution
    problem = solution.origin.problem
    if isinstance(env, gym.Env):
        columns = as_columns(env, type(env.unwrapped).__name__)
    else:
        columns = own_env(solution.origin, env_config) if env is None else make_columns(env, env_config)
    if columns.task is not None and columns.task.objectives != problem.objectives:
        raise ValueError(
            f"The env has the objectives {columns.task.objectives}, but the policy has {problem.objectives}."
        )
    columns.n_objectives = len(problem.objectives)
    declared = getattr(getattr(columns.env, "spec", None), "max_episode_steps", None)
    if columns.task is None and (env is None or not declared):
        columns.horizon = problem.horizon
    if isinstance(policy, Agent):
        crews = [solution.crew(policy.index, columns.agents, policy.plan)]
    else:
        crews = [solution.crew(row, columns.agents) for row in range(len(solution.front))]
    with one_torch_thread():
        outcomes = [[play(columns, crew, seed + i, problem.gamma) for i in range(episodes)] for crew in crews]
    if not isinstance(env, gym.Env):
        columns.env.close()
    return summarise(outcomes, problem)
