"""The envs that come with the package, and the literature's conventions for them."""

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import gymnasium as gym
import mo_gymnasium
from gymnasium.envs.registration import EnvSpec

from rllib_pareto.envs.traffic import CityFlow, CityFlowSingle

SMALL_MAP = "small-deep-sea-treasure"
_SMALL_MAP_SPEC = EnvSpec(
    SMALL_MAP, "rllib_pareto.envs.small_map:SmallDeepSeaTreasure", max_episode_steps=100
)
TRAFFIC_ENVS = {"CityFlow": CityFlow, "CityFlowSingle": CityFlowSingle}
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
    "mo-mountaincar-v0": Conventions(("time", "reverse", "forward"), (-200, -200, -200)),
    "fishwood": Conventions(("fish", "wood")),
    "breakable-bottles": Conventions(("time", "delivery", "impact")),
}


def conventions(name: str) -> Conventions:
    matches = (known for prefix, known in _CONVENTIONS.items() if name.startswith(prefix))
    return next(matches, Conventions()) if name in builtin_names() else Conventions()


def builtin_names() -> list[str]:
    discrete = [
        name
        for name, spec in gym.registry.items()
        if str(spec.entry_point).startswith(mo_gymnasium.__name__)
        and not any(part in name for part in _CONTINUOUS_ACTIONS)
    ]
    return [*discrete, SMALL_MAP, *TRAFFIC_ENVS]


def create_named(name: str, env_config: Mapping[str, Any]) -> Any:
    """One of our envs, or any Gymnasium id, as its authors wrote it."""
    if name in TRAFFIC_ENVS:
        return TRAFFIC_ENVS[name](dict(env_config))
    options = {key: value for key, value in env_config.items() if key != "reward_weights"}
    if name == SMALL_MAP:
        return gym.make(_SMALL_MAP_SPEC, disable_env_checker=True, **options)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*precision lowered by casting")
        return mo_gymnasium.make(name, **options)
