"""Finding and building an env from its name, import path or class."""

import functools
import inspect
import pkgutil
import sys
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym

from rllib_pareto import registry
from rllib_pareto.core.process import GlobalGenerators
from rllib_pareto.envs import catalogue
from rllib_pareto.envs.adapters import EnvAdapter, adapt, is_multi_agent
from rllib_pareto.envs.parallel import is_pettingzoo_class, wrap_if_pettingzoo
from rllib_pareto.envs.stock import StockEnv
from rllib_pareto.pareto.names import unknown_name

Creator = Callable[..., Any]

_CONFIG_NAMES = ("config", "env_config", "cfg")


class _EnvConfig(dict):
    """Stands in for RLlib's `EnvContext` where Ray is not imported."""

    worker_index = vector_index = num_workers = 0
    remote = recreated_worker = False


def _context(env_config: Mapping[str, Any] | None) -> Any:
    if hasattr(env_config, "worker_index"):
        return env_config
    if rllib := sys.modules.get("ray.rllib.env.env_context"):
        return rllib.EnvContext(dict(env_config or {}), worker_index=0)
    return _EnvConfig(env_config or {})


def _takes_keywords(creator: Creator) -> bool:
    """RLlib's envs take their config as one dict, and PettingZoo's as keywords."""
    first = next(iter(inspect.signature(creator).parameters.values()), None)
    if first is None or first.kind in (first.KEYWORD_ONLY, first.VAR_KEYWORD):
        return True
    is_pettingzoo = is_pettingzoo_class(creator) or getattr(creator, "__name__", "") == "parallel_env"
    return is_pettingzoo and first.name not in _CONFIG_NAMES


def _create(creator: Creator, env_config: Mapping[str, Any]) -> Any:
    if not _takes_keywords(creator):
        return creator(env_config)
    options = {key: value for key, value in env_config.items() if key != "reward_weights"}
    signature = inspect.signature(creator)
    try:
        signature.bind(**options)
    except TypeError as error:
        raise ValueError(f"env_config must hold the env's keywords, {signature}, but: {error}.") from error
    return creator(**options)


def create_for_stock(creator: Creator, env_config: Mapping[str, Any]) -> Any:
    env = wrap_if_pettingzoo(_create(creator, env_config))
    if getattr(env, "has_scalar_reward", False):
        return env
    if is_multi_agent(env):
        from rllib_pareto.envs.stock_multi_agent import StockMultiAgentEnv  # it imports Ray

        return StockMultiAgentEnv(env, env_config)
    return StockEnv(env, env_config)


def register_env(name: str, creator: Creator) -> None:
    """Register `creator(env_config)`, whose env has vector rewards, for our algorithms and stock ones."""
    registry.user_envs[name] = functools.partial(create_for_stock, creator)
    if registry.tune_names is not None:
        registry.tune_names.add_env(name, registry.user_envs[name])


def env_name(env: Any) -> str:
    return env if isinstance(env, str) else registry.import_path(env)


def needs_import(name: str) -> bool:
    """Whether building the env of this name would import code that the name chooses."""
    is_known = name in registry.user_envs or name in gym.registry or name in catalogue.TRAFFIC_CLASSES
    return (":" in name or "." in name) and not is_known


def _creator(env: Any, create_named: Callable[[str, Any], Any]) -> Creator:
    if env is None:
        raise ValueError("The config has no env. Set `env`, for example to 'deep-sea-treasure-concave-v0'.")
    if not isinstance(env, str):
        return env
    if registered := (registry.tune_names and registry.tune_names.find_env(env)) or registry.user_envs.get(
        env
    ):
        return registered
    if env in catalogue.builtin_names() or env in gym.registry:
        return functools.partial(create_named, env)
    if ":" in env or "." in env:
        try:
            return pkgutil.resolve_name(env)
        except (ImportError, AttributeError, ValueError) as error:
            is_extra = (
                isinstance(error, ModuleNotFoundError) and str(error.name).split(".")[0] == "pettingzoo"
            )
            remedy = ". Run: pip install 'rllib-pareto[pettingzoo]'" if is_extra else ""
            raise ValueError(f"Cannot import the env {env!r} (module:factory): {error}{remedy}") from error
    raise unknown_name("env", env, [*catalogue.builtin_names(), *registry.user_envs])


def make_env(name: Any, env_config: Mapping[str, Any] | None = None) -> Any:
    """The env as stock algorithms see it: a scalar reward, and the vector in `info["vector_reward"]`."""
    return create_for_stock(_creator(name, catalogue.create_named), _context(env_config))


def make_adapter(env: Any, env_config: Mapping[str, Any] | None) -> EnvAdapter:
    creator = _creator(env, catalogue.create_without_ray)
    with GlobalGenerators():  # an env that draws its map from `np.random` must be the same in every copy
        return adapt(_create(creator, _context(env_config)), env_name(env))
