"""The traffic env's `env_config`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from rllib_pareto.traffic.files.formats import Duration, Index
from rllib_pareto.traffic.files.options import read_options

Seconds = Annotated[float, Meta(gt=0, le=1e8)]
Greens = Annotated[int, Meta(ge=1)] | Annotated[list[Index], Meta(min_length=1)]
ClearancePhase = Index | Literal["all_red"]


class Settings(msgspec.Struct):
    """docs/traffic.md describes each key."""

    scenario: Any = None
    engine: str | None = None
    objectives: Annotated[list[Any], Meta(min_length=1)] = msgspec.field(
        default_factory=lambda: ["pressure", "waiting"]
    )
    observation: Any = "lanes"
    metrics: list[Any] = []
    decision_interval: Seconds = 20.0
    clearance: Duration = 3.0
    phases: Greens | dict[str, Greens] | None = None
    clearance_phase: ClearancePhase | dict[str, ClearancePhase] | None = None
    episode_seconds: Seconds = 3600.0
    max_red: Seconds | None = None
    flows: Any = None
    validation_flows: Any = None
    evaluation_flows: Any = None
    evaluation: bool = False
    road_groups: dict[str, list[str]] = {}
    replay: Any = None
    reward_weights: Any = None  # read by the envs that wrap the task


def read_settings(env_config: Mapping[str, Any] | None) -> Settings:
    return read_options(env_config or {}, Settings, "env_config")


def whole_steps(seconds: float, step_length: float, name: str) -> int:
    steps = round(seconds / step_length)
    if abs(steps * step_length - seconds) > 1e-9 * seconds:
        raise ValueError(f"{name} is {seconds:g} s, which is not a whole number of {step_length:g} s steps")
    return steps
