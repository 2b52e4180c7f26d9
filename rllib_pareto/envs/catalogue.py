"""The envs that come with the package, and the literature's conventions for them."""

import pkgutil
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import gymnasium as gym
import mo_gymnasium
from gymnasium.envs.registration import EnvSpec

from rllib_pareto.envs.config_files import ConfigFiles

SMALL_MAP = "small-deep-sea-treasure"
_SMALL_MAP_SPEC = EnvSpec(
    SMALL_MAP, "rllib_pareto.envs.small_map:SmallDeepSeaTreasure", max_episode_steps=100
)
_CONTINUOUS_ACTIONS = (
    "continuous",
    "water-reservoir",
    "halfcheetah",
    "hopper",
    "walker",
    "-ant-",
    "swimmer",
    "humanoid",
)


class _Paths(NamedTuple):
    env: str
    without_ray: str  # the same task, with only what an adapter needs


TRAFFIC_ENVS = {
    "CityFlow": _Paths("rllib_pareto.envs.traffic:CityFlow", "rllib_pareto.envs.signals.env:Signals"),
    "CityFlowSingle": _Paths(
        "rllib_pareto.envs.traffic:CityFlowSingle", "rllib_pareto.envs.signals.env:SingleSignal"
    ),
}
TRAFFIC_CLASSES = [paths.env for paths in TRAFFIC_ENVS.values()]


class Conventions(NamedTuple):
    objectives: tuple[str, ...] | None = None
    ref_point: tuple[float, ...] | None = None


_CONVENTIONS = {
    "deep-sea-treasure": Conventions(("treasure", "time"), (0, -25)),
    SMALL_MAP: Conventions(("treasure", "time"), (0, -25)),
    "fruit-tree": Conventions(("protein", "carbs", "fats", "vitamins", "minerals", "water"), (0,) * 6),
    "resource-gathering": Conventions(("enemy", "gold", "gem"), (-1, -1, -2)),
    "four-room": Conventions(("square", "triangle", "circle"), (-1, -1, -1)),
    "minecart": Conventions(("ore_1", "ore_2", "fuel"), (-1, -1, -200)),
    "fishwood": Conventions(("fish", "wood")),
    "breakable-bottles": Conventions(("time", "delivery", "impact")),
    "mo-lunar-lander": Conventions(("landing", "shaping", "main_engine", "side_engine")),
}


def _mountain_car(env: Any) -> Conventions:
    """Its options change what the objectives are."""
    moves = () if env.remove_move_penalty else ("move",) if env.merge_move_penalty else ("reverse", "forward")
    names = ("time", *moves, *["speed"] * env.add_speed_objective)
    return Conventions(names, (-200,) * 3 if names == ("time", "reverse", "forward") else None)


def conventions(name: str, env: Any) -> Conventions:
    """`env` is the innermost env. A user may have registered another under a built-in name."""
    if not type(env).__module__.startswith((mo_gymnasium.__name__, "rllib_pareto")):
        return Conventions()
    if name.startswith("mo-mountaincar") and hasattr(env, "merge_move_penalty"):
        return _mountain_car(env)
    return next((known for prefix, known in _CONVENTIONS.items() if name.startswith(prefix)), Conventions())


def builtin_names() -> list[str]:
    discrete = [
        name
        for name, spec in gym.registry.items()
        if str(spec.entry_point).startswith(mo_gymnasium.__name__)
        and not any(part in name for part in _CONTINUOUS_ACTIONS)
    ]
    return [*discrete, SMALL_MAP, *TRAFFIC_ENVS]


def config_files(name: str) -> ConfigFiles:
    """How the env of this name or import path refers to files."""
    if name in TRAFFIC_ENVS or name in TRAFFIC_CLASSES:
        return pkgutil.resolve_name("rllib_pareto.envs.signals.files:ScenarioFiles")()
    return ConfigFiles()


def create_named(name: str, env_config: Mapping[str, Any]) -> Any:
    """One of our envs, or any Gymnasium id, as its authors wrote it."""
    if name in TRAFFIC_ENVS:
        return pkgutil.resolve_name(TRAFFIC_ENVS[name].env)(dict(env_config))
    options = {key: value for key, value in env_config.items() if key != "reward_weights"}
    if name == SMALL_MAP:
        return gym.make(_SMALL_MAP_SPEC, disable_env_checker=True, **options)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*precision lowered by casting")
        return mo_gymnasium.make(name, **options)


def create_without_ray(name: str, env_config: Mapping[str, Any]) -> Any:
    if name in TRAFFIC_ENVS:
        return pkgutil.resolve_name(TRAFFIC_ENVS[name].without_ray)(dict(env_config))
    return create_named(name, env_config)
