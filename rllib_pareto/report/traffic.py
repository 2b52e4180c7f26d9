"""What the report and the commands know about traffic: its flows, units and classical rules.

The simulator is imported on use, since reading results needs only the names here.
"""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, NamedTuple

from rllib_pareto.pareto.front import Front

if TYPE_CHECKING:
    from rllib_pareto.traffic import SignalControl
    from rllib_pareto.traffic.controllers import Controller
    from rllib_pareto.traffic.task.protocols import Protocol

HEADLINE_METRIC = "travel_time"
FLOW_KEYS = ("flows", "validation_flows", "evaluation_flows")
TERMINAL_METRICS = ("travel_time", "longest_wait", "finished", "gridlocked")
SCORING_CONFIG = {"evaluation": True, "replay": None}
_NO_EFFECT_ON_RETURNS = ("observation", "engine", "objectives", "metrics", *SCORING_CONFIG)
_FRESH = "fresh traffic drawn from"
_RULE_EPISODES_IF_RANDOM = 5

# Patterns of metrics' names. One that fits none, such as a user's own, has no unit and is a main one.
_UNITS = {
    "s": (
        "approach_time",
        "colight_travel_time",
        "longest_red",
        "longest_wait",
        "mean_delay*",
        "p95_wait",
        "shortest_green",
        "travel_time",
    ),
    "vehicles": ("mean_queue*", "mean_pressure"),
    "l": ("fuel",),
    "kg": ("co2",),
}
_DETAILS = (
    "approach_time",
    "colight_travel_time",
    "lane_exits",
    "mean_pressure",
    "mean_queue_*",
    "p95_wait",
    "running",
    "shortest_green",
    "spawned",
    "speed_score",
    "switches_per_hour",
)


class Rule(NamedTuple):
    """A classical controller, tuned on the validation stream."""

    name: str
    settings: str  # those that differ from its defaults
    controller: "Controller"


def _fits(metric: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(metric, pattern) for pattern in patterns)


def unit_of(metric: str) -> str:
    return next((unit for unit, patterns in _UNITS.items() if _fits(metric, patterns)), "")


def is_main(metric: str) -> bool:
    return not _fits(metric, _DETAILS)


def is_traffic(env: str, front: Front) -> bool:
    """The metric tells a user's own traffic env, whatever its name."""
    return env in ("CityFlow", "CityFlowSingle") or HEADLINE_METRIC in front.metrics.names


def _protocol_of(env_config: Mapping[str, Any]) -> "tuple[str, Protocol]":
    from rllib_pareto.traffic.task.protocols import DEFAULT_PROTOCOL, PROTOCOLS, Protocol

    name = str(env_config.get("protocol", DEFAULT_PROTOCOL))
    return name, PROTOCOLS.get(name, Protocol({}))  # a user's own env may mean something else by the key


def flows(env_config: Mapping[str, Any], key: str) -> Any:
    """Flows that are left out are the training flows, or fresh traffic drawn from them."""
    if env_config.get(key):
        return env_config[key]
    training = env_config.get("flows")
    return {_FRESH: training} if _protocol_of(env_config)[1].has_fresh_traffic else training


def scored_task(env_config: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that the scored returns depend on, apart from those that only repeat the protocol."""
    name, chosen = _protocol_of(env_config)
    kept = {
        key: "none" if value is None else value
        for key, value in env_config.items()
        if key not in (*FLOW_KEYS, *_NO_EFFECT_ON_RETURNS) and value != chosen.defaults.get(key)
    }
    return kept | {"protocol": name, "flows": flows(env_config, "evaluation_flows")}


def ranked_rules(task: "SignalControl") -> list[Rule]:
    """The fastest on the validation stream comes first."""
    from rllib_pareto.traffic.baselines import describe_settings, rank_controllers

    return [Rule(name, describe_settings(each), each) for name, each in rank_controllers(task).items()]


def whole_passes(task: "SignalControl", if_random: int) -> range:
    """Seeds that run each flow equally often: once, or for at least so many episodes of random traffic."""
    return range(task.flow_count * (-(-if_random // task.flow_count) if task.is_random else 1))


def score(task: "SignalControl", rules: Sequence[Rule], seeds: range | None = None) -> Front:
    from rllib_pareto.traffic.baselines import evaluate_controllers

    seeds = seeds or whole_passes(task, _RULE_EPISODES_IF_RANDOM)
    return evaluate_controllers(task, {rule.name: rule.controller for rule in rules}, len(seeds), seeds.start)


def scoring_traffic(task: "SignalControl", is_picking_unknown: bool) -> str:
    """What the evaluation stream had to do with picking a learned point and a rule, in words."""
    if not (scored := set(task.stream_data("evaluation") or ())):
        return "fresh traffic, which picked neither"
    if scored.intersection(task.stream_data("validation") or ()):
        return "traffic that also picked both. For a fair test, give other evaluation_flows"
    if is_picking_unknown:
        return "traffic that may also have picked the point"
    if scored.intersection(task.stream_data("training") or ()):
        return "traffic that picked neither, but was trained on"
    return "traffic that picked neither"


def protocol(env_config: Mapping[str, Any]) -> tuple[str, str]:
    if _protocol_of(env_config)[1].has_fresh_traffic and not env_config.get("evaluation_flows"):
        return "Traffic", "fresh in every episode, and never trained on"
    scored, trained = (
        each if isinstance(each, list) else [each]
        for each in (flows(env_config, "evaluation_flows"), flows(env_config, "flows"))
    )
    if any(flow in trained for flow in scored):
        return "Traffic", "flows that were also trained on"
    return "Traffic", "flows that were not trained on"
