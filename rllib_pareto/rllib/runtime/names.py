"""Giving Tune our names. This runs as soon as Tune is imported, and imports no algorithm."""

import functools
import pkgutil
from collections.abc import Callable
from typing import Any

from rllib_pareto import registry
from rllib_pareto.envs import catalogue
from rllib_pareto.rllib.runtime import private


class _ByPath:
    """Tune keeps what it is given as a pickle, and this one unpickles to the class."""

    def __init__(self, path: str) -> None:
        self.path = path

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (self.path,)


class _TuneNames:
    def add_algorithm(self, name: str, algorithm: type) -> None:
        private.register(private.TRAINABLE, name, algorithm)

    def add_env(self, name: str, creator: Callable[[Any], Any]) -> None:
        private.register(private.ENV_CREATOR, name, creator)

    def find_env(self, name: str) -> Callable[[Any], Any] | None:
        return private.registered(private.ENV_CREATOR, name)


def _create_built_in(name: str, env_config: Any) -> Any:
    from rllib_pareto.envs import creation  # not above, since Tune may be imported halfway through it

    return creation.create_for_stock(functools.partial(catalogue.create_named, name), env_config)


def register() -> None:
    """Give Tune our names, leaving alone any that a user has taken. Importing the package does this."""
    for name, entry in registry.ALGORITHMS.items():
        private.register_if_free(private.TRAINABLE, name, _ByPath(entry) if isinstance(entry, str) else entry)
    for name, creator in registry.user_envs.items():
        private.register_if_free(private.ENV_CREATOR, name, creator)
    for name in catalogue.builtin_names():
        private.register_if_free(private.ENV_CREATOR, name, functools.partial(_create_built_in, name))


def connect() -> None:
    registry.tune_names = _TuneNames()
    register()
    private.keep_registered(register)
