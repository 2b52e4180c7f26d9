"""What the report and the commands know about traffic: its flows, units, baselines and replays.

The simulator is imported on use, since reading results needs only the names here.
"""

import functools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rllib_pareto.pareto.front import Front

if TYPE_CHECKING:
    from rllib_pareto.traffic import SignalControl
    from rllib_pareto.traffic.controllers import Controller
    from rllib_pareto.traffic.task.protocols import Protocol

HEADLINE_METRIC = "travel_time"
FLOW_KEYS = ("flows", "validation_flows", "evaluation_flows")
UNITS = {"travel_time": "s", "mean_delay": "s", "longest_wait": "s", "longest_red": "s", "fuel": "l"}
TERMINAL_METRICS = ("travel_time", "longest_wait", "finished", "gridlocked")
PAGE_METRICS = (*UNITS, "mean_queue", "stops_per_trip", "finished", "waiting_to_enter", "gridlocked")
SCORING_CONFIG = {"evaluation": True, "replay": None}
_NO_EFFECT_ON_RETURNS = ("observation", "engine", "objectives", "metrics", *SCORING_CONFIG)
_FRESH = "fresh traffic drawn from"


class Rules(NamedTuple):
    """The classical controllers, each tuned on the validation stream."""

    front: Front  # their scores
    controllers: "dict[str, Controller]"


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


def baselines(task: "SignalControl") -> Rules:
    from rllib_pareto.traffic.baselines import evaluate_controllers, tune_controllers

    tuned = tune_controllers(task)
    return Rules(evaluate_controllers(task, tuned), tuned)


def clip(task: "SignalControl", run_episode: Callable[[], object]) -> dict[str, Any]:
    from rllib_pareto.report.replays import record_clip

    return record_clip(task, run_episode)


def baseline_clip(task: "SignalControl", controller: "Controller") -> dict[str, Any]:
    from rllib_pareto.traffic.baselines import run_episode

    return clip(task, functools.partial(run_episode, task, controller))


def headlines(learned: Front, travel_time: float, classical: Front) -> list[tuple[str, str]]:
    """The learned front, and its fastest point's travel time, against the fastest rule."""
    rule = classical.take([classical.metrics[HEADLINE_METRIC].argmin()])
    better = np.all(learned.points >= rule.points, axis=1) & np.any(learned.points > rule.points, axis=1)
    name, theirs = rule.labels[0], rule.metrics[HEADLINE_METRIC][0]
    return [
        (f"{better.sum()} of {len(learned)}", f"points dominate {name}, the fastest tuned rule"),
        (f"{travel_time:.1f} s", f"best travel time; {name} has {theirs:.1f}\N{NO-BREAK SPACE}s"),
    ]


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
