"""The only place that touches Ray's private names."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import ray
from ray.experimental import internal_kv

ENV_CREATOR, TRAINABLE = "env_creator", "trainable_class"  # categories of Tune's registry

# A test checks that each still exists, since setting one that has gone would fail in silence.
RAY_NAMES = (
    "ray._private.ray_constants.ENABLE_RAY_CLUSTER",
    "ray._private.services.start_api_server",
    "ray._private.worker._post_init_hooks",
    "ray.experimental.internal_kv._internal_kv_get",
    "ray.experimental.internal_kv._internal_kv_put",
    "ray.tune.registry._global_registry._prefix",
    "config._dont_auto_sync_env_runner_states",
    "config._env_to_module_connector",
    "config._learner_connector",
    "config._model_config",
    "config._module_to_env_connector",
    "config._rl_module_spec",
    "config._train_batch_size_per_learner",
    "config._translate_special_keys",
)


def _names() -> Any:
    """Imported late, because importing Tune is what makes us register."""
    from ray.tune import registry

    return registry._global_registry


def registered(category: str, name: str) -> Any:
    """What Tune's registry holds under a name, or None."""
    names = _names()
    return names.get(category, name) if names.contains(category, name) else None


def register(category: str, name: str, value: Any) -> None:
    _names().register(category, name, value)


def register_if_free(category: str, name: str, value: Any) -> None:
    if not _names().contains(category, name):
        register(category, name, value)


def keep_registered(register: Callable[[], None]) -> None:
    """Call `register` whenever Ray connects, since Tune's registry dies with each connection."""

    def forget_job() -> None:
        _names()._prefix = None

    hooks = ray._private.worker._post_init_hooks
    hooks.insert(0, forget_job)
    hooks.append(register)


def share_with_job(key: str, value: bytes) -> None:
    if ray.is_initialized():
        internal_kv._internal_kv_put(key, value, overwrite=True, namespace=_job())


def shared_with_job(key: str) -> bytes | None:
    return internal_kv._internal_kv_get(key, namespace=_job()) if ray.is_initialized() else None


def _job() -> str:
    return f"rllib_pareto:{ray.get_runtime_context().get_job_id()}"


def config_key(config: Any, key: str) -> str:
    """The attribute that a key of a config dict stands for."""
    return config._translate_special_keys(key, warn_deprecated=False)


def custom_connectors(config: Any) -> list[str]:
    names = ("env_to_module_connector", "module_to_env_connector", "learner_connector")
    return [name for name in names if getattr(config, f"_{name}") is not None]


def user_model_config(config: Any) -> Any:
    return config._model_config


def user_module_spec(config: Any) -> Any:
    return config._rl_module_spec


def user_batch_size(config: Any) -> int | None:
    return config._train_batch_size_per_learner


def is_training_option(config: Any, name: str) -> bool:
    """RLlib keeps some options under a private name."""
    return hasattr(config, name) or hasattr(config, f"_{name}")


def skip_connector_sync(config: Any) -> None:
    config._dont_auto_sync_env_runner_states = True


def use_loopback_address() -> None:
    """Ray reads this switch from the environment once, on import."""
    ray._private.ray_constants.ENABLE_RAY_CLUSTER = False


@contextlib.contextmanager
def without_dashboard_process() -> Iterator[None]:
    """Even with the dashboard and usage statistics off, that process asks cloud metadata addresses."""
    services = ray._private.services
    start, services.start_api_server = services.start_api_server, lambda *args, **kwargs: ("", None)
    try:
        yield
    finally:
        services.start_api_server = start
