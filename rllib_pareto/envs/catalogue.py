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
# What to install, by the package under `mo_gymnasium.envs` that holds an env.
_EXTRAS = {
    "mujoco": "rllib-pareto[mujoco]",
    "lunar_lander": "rllib-pareto[box2d]",
    "highway": "rllib-pareto[highway]",
    "mario": "mo-gymnasium[mario]",
}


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
    # Papers report discounted returns. A long episode's whole running cost may lie far below their point.
    discounted_ref_point: tuple[float, ...] | None = None


def _usual(objectives: tuple[str, ...], point: tuple[float, ...]) -> Conventions:
    return Conventions(objectives, point, point)


_LANDER, _RUNNER = ("landing", "shaping", "main_engine", "side_engine"), ("speed", "energy")
# The first entry with which a name starts applies.
_CONVENTIONS = {
    "deep-sea-treasure": Conventions(("treasure", "time"), (0, -25)),
    SMALL_MAP: Conventions(("treasure", "time"), (0, -25)),
    "fruit-tree": Conventions(("protein", "carbs", "fats", "vitamins", "minerals", "water"), (0,) * 6),
    "resource-gathering": Conventions(("enemy", "gold", "gem"), (-1, -1, -2)),
    "four-room": Conventions(("square", "triangle", "circle"), (-1, -1, -1)),
    "minecart": Conventions(("ore_1", "ore_2", "fuel"), (-1, -1, -200)),
    "fishwood": Conventions(("fish", "wood")),
    "breakable-bottles": Conventions(("time", "delivery", "impact")),
    "mo-lunar-lander-continuous": Conventions(_LANDER, None, (-110, -400, -100, -100)),
    "mo-lunar-lander": Conventions(_LANDER, None, (-101, -1001, -101, -101)),
    "mo-mountaincarcontinuous": Conventions(("time", "fuel"), None, (-110, -110)),
    "mo-highway": _usual(("speed", "right_lane", "collision"), (-1, -1, -40)),
    "mo-supermario": Conventions(("progress", "time", "death", "coins", "enemies"), None, (-100,) * 5),
    "mo-reacher": _usual(("target_1", "target_2", "target_3", "target_4"), (-50,) * 4),
    "mo-halfcheetah-v5": Conventions(_RUNNER, None, (-100, -500)),
    **{
        f"mo-{body}": Conventions(_RUNNER, None, (-100, -100))
        for body in ("halfcheetah", "walker2d", "swimmer", "humanoid")
    },
}


def _mountain_car(env: Any) -> Conventions:
    """Its options change what the objectives are."""
    moves = () if env.remove_move_penalty else ("move",) if env.merge_move_penalty else ("reverse", "forward")
    names = ("time", *moves, *["speed"] * env.add_speed_objective)
    return Conventions(names, (-200,) * 3 if names == ("time", "reverse", "forward") else None)


def _with_optional_cost(names: tuple[str, str], env: Any) -> Conventions:
    """Without `cost_objective`, the energy is taken from each of the two others."""
    if len(env.reward_space.low) == len(names):
        return _usual(names, (-100, -100))
    return Conventions((*names, "energy"), None, (-100,) * 3)


def conventions(name: str, env: Any) -> Conventions:
    """`env` is the innermost env. A user may have registered another under a built-in name."""
    if not type(env).__module__.startswith((mo_gymnasium.__name__, "rllib_pareto")):
        return Conventions()
    if name.startswith("mo-mountaincar") and hasattr(env, "merge_move_penalty"):
        return _mountain_car(env)
    if name.startswith(("mo-hopper", "mo-ant")):
        return _with_optional_cost(("speed", "height") if "hopper" in name else ("x_speed", "y_speed"), env)
    if name.startswith("water-reservoir"):
        return Conventions(("upstream_flooding", "water_supply", "power", "downstream_flooding")[: env.nO])
    return next((known for prefix, known in _CONVENTIONS.items() if name.startswith(prefix)), Conventions())


def _package(spec: EnvSpec) -> str | None:
    """The package under `mo_gymnasium.envs` that holds the env, if any does."""
    path = str(spec.entry_point).split(".")
    return path[2] if path[0] == mo_gymnasium.__name__ else None


def builtin_names() -> list[str]:
    theirs = [name for name, spec in gym.registry.items() if _package(spec)]
    return [*theirs, SMALL_MAP, *TRAFFIC_ENVS]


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
        try:
            return mo_gymnasium.make(name, **options)
        except (ImportError, gym.error.DependencyNotInstalled) as error:
            if extra := _EXTRAS.get(_package(gym.spec(name)) or ""):
                raise ValueError(f"{name!r} needs another package. Run: pip install '{extra}'") from error
            raise


def create_without_ray(name: str, env_config: Mapping[str, Any]) -> Any:
    if name in TRAFFIC_ENVS:
        return pkgutil.resolve_name(TRAFFIC_ENVS[name].without_ray)(dict(env_config))
    return create_named(name, env_config)
