"""The traffic env's `env_config`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic.files.formats import Duration, Index
from rllib_pareto.traffic.files.options import read_options
from rllib_pareto.traffic.scenario import Scenario, load_scenario
from rllib_pareto.traffic.task.protocols import DEFAULT_PROTOCOL, PROTOCOLS

Seconds = Annotated[float, Meta(gt=0, le=1e8)]
Greens = Annotated[int, Meta(ge=1)] | Annotated[list[Index], Meta(min_length=1)]
ClearancePhase = Index | Literal["all_red"]
PHASE_ORDERS = ("free", "ring")


class Settings(msgspec.Struct, kw_only=True):
    """docs/traffic.md describes each key. The protocol gives those without a default."""

    protocol: str = DEFAULT_PROTOCOL
    scenario: Any = None
    engine: str | None = None
    objectives: Annotated[list[Any], Meta(min_length=1)]
    observation: Any = "profile"
    metrics: list[Any] = []
    decision_interval: Seconds
    clearance: Duration | None  # None takes the network's own yellow and all-red times
    phases: Greens | dict[str, Greens] | None = None
    clearance_phase: ClearancePhase | dict[str, ClearancePhase] | None = None
    episode_seconds: Seconds = 3600.0
    min_green: Annotated[float, Meta(ge=0, le=1e8)] | None = None
    max_green: Seconds | None = None
    max_red: Seconds | None = None
    phase_order: str = "free"
    detector_range: Annotated[float, Meta(gt=0, le=1e8)] | None = None
    detector_noise: Annotated[float, Meta(ge=0, le=10)] = 0.0
    flows: Any = None
    validation_flows: Any = None
    evaluation_flows: Any = None
    evaluation: bool = False
    road_groups: dict[str, list[str]] = {}
    replay: Any = None
    reward_weights: Any = None  # read by the envs that wrap the task


def read_settings(env_config: Mapping[str, Any] | None) -> Settings:
    protocol = (env_config or {}).get("protocol", DEFAULT_PROTOCOL)
    if not isinstance(protocol, str) or protocol not in PROTOCOLS:
        raise unknown_name("protocol", str(protocol), PROTOCOLS)
    settings = read_options({**PROTOCOLS[protocol].defaults, **(env_config or {})}, Settings, "env_config")
    if settings.phase_order not in PHASE_ORDERS:
        raise unknown_name("phase_order", settings.phase_order, PHASE_ORDERS)
    return settings


def read_task(env_config: Mapping[str, Any] | None) -> tuple[Settings, Scenario]:
    """The settings, with the defaults that their scenario brings, and that scenario."""
    settings, given = read_settings(env_config), env_config or {}
    scenario = load_scenario(settings.scenario)
    if scenario.seconds and "episode_seconds" not in given:
        settings.episode_seconds = scenario.seconds
    if scenario.is_sumo and "clearance" not in given and PROTOCOLS[settings.protocol].takes_own_clearance:
        settings.clearance = None
    if settings.clearance is None and not scenario.is_sumo:
        raise ValueError("clearance needs a number of seconds. Only a SUMO network has times of its own.")
    return settings, scenario


def whole_steps(seconds: float, step_length: float, name: str) -> int:
    steps = round(seconds / step_length)
    if abs(steps * step_length - seconds) > 1e-9 * seconds:
        raise ValueError(f"{name} is {seconds:g} s, which is not a whole number of {step_length:g} s steps")
    return steps
