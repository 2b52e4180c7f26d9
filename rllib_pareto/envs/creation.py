"""Finding and building an env from its name, import path or class."""

import functools
import pkgutil
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym
from ray import tune
from ray.rllib.env.env_context import EnvContext

from rllib_pareto.envs import catalogue
from rllib_pareto.envs.adapters import Columns, as_columns
from rllib_pareto.envs.stock import create_for_stock
from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.rllib.runtime import private as compat

Creator = Callable[[Any], Any]

# Tune forgets names when Ray shuts down, and `make_env` must also work with no Ray running.
user_envs: dict[str, Creator] = {}


def register_env(name: str, creator: Creator) -> None:
    """Register `creator(env_config)`, whose env has vector rewards, for our algorithms and stock ones."""
    user_envs[name] = functools.partial(create_for_stock, creator)
    tune.register_env(name, user_envs[name])


def env_name(env: Any) -> str:
    return env if isinstance(env, str) else f"{env.__module__}:{env.__qualname__}"


def _creator(env: Any) -> Creator:
    if env is None:
        raise ValueError("The config has no env. Set `env`, for example to 'deep-sea-treasure-concave-v0'.")
    if not isinstance(env, str):
        return env
    if registered := compat.registered(compat.ENV_CREATOR, env) or user_envs.get(env):
        return registered
    if env in catalogue.builtin_names() or env in gym.registry:
        return functools.partial(catalogue.create_named, env)
    if ":" in env or "." in env:
        try:
            return pkgutil.resolve_name(env)
        except (ImportError, AttributeError, ValueError) as error:
            raise ValueError(f"Cannot import the env {env!r} (module:factory): {error}") from error
    raise unknown_name("env", env, [*catalogue.builtin_names(), *user_envs])


def _context(env_config: Mapping[str, Any] | None) -> EnvContext:
    return (
        env_config
        if isinstance(env_config, EnvContext)
        else EnvContext(dict(env_config or {}), worker_index=0)
    )


def make_env(name: Any, env_config: Mapping[str, Any] | None = None) -> Any:
    """The env as stock algorithms see it: a scalar reward, and the vector in `info["vector_reward"]`."""
    return create_for_stock(_creator(name), _context(env_config))


def make_columns(env: Any, env_config: Mapping[str, Any] | None) -> Columns:
    return as_columns(_creator(env)(_context(env_config)), env_name(env))
