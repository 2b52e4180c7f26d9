"""What the report and the commands know about traffic: its flows, units, baselines and replays.

The simulator is imported on use, since reading results needs only the names here.
"""

import functools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from rllib_pareto.pareto.front import Front

if TYPE_CHECKING:
    from rllib_pareto.traffic import SignalControl

HEADLINE_METRIC = "travel_time"
FLOW_KEYS = ("flows", "validation_flows", "evaluation_flows")
UNITS = {"travel_time": "s", "longest_wait": "s", "p95_wait": "s", "approach_time": "s", "fuel": "l"}
TERMINAL_METRICS = ("travel_time", "longest_wait", "finished")
PAGE_METRICS = ("travel_time", "longest_wait", "mean_queue", "stops_per_trip", "finished", "fuel")
_NO_EFFECT_ON_RETURNS = ("observation", "engine", "objectives", "metrics", "evaluation", "replay")
_YARDSTICK = "max_pressure"


def is_traffic(env: str, front: Front) -> bool:
    """The metric tells a user's own traffic env, whatever its name."""
    return env in ("CityFlow", "CityFlowSingle") or HEADLINE_METRIC in front.metrics.names


def flows(env_config: Mapping[str, Any], key: str) -> Any:
    """Validation and evaluation flows that are left out are the training flows."""
    return env_config.get(key) or env_config.get("flows")


def scored_task(env_config: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that the scored returns depend on."""
    kept = {
        key: value for key, value in env_config.items() if key not in (*FLOW_KEYS, *_NO_EFFECT_ON_RETURNS)
    }
    return kept | {"flows": flows(env_config, "evaluation_flows")}


def baselines(task: "SignalControl") -> Front:
    from rllib_pareto.traffic.baselines import evaluate_controllers

    return evaluate_controllers(task)


def clip(task: "SignalControl", run_episode: Callable[[], object]) -> dict[str, Any]:
    from rllib_pareto.report.replays import record_clip

    return record_clip(task, run_episode)


def baseline_clip(task: "SignalControl", name: str) -> dict[str, Any]:
    from rllib_pareto.traffic.baselines import run_episode
    from rllib_pareto.traffic.controllers import make_controller

    return clip(task, functools.partial(run_episode, task, make_controller(name)))


def headlines(learned: Front, travel_time: float, classical: Front) -> list[tuple[str, str]]:
    """The learned front, and its fastest point's travel time, against the usual rule."""
    rule = classical.take([classical.labels.index(_YARDSTICK)])
    better = np.all(learned.points >= rule.points, axis=1) & np.any(learned.points > rule.points, axis=1)
    theirs = rule.metrics[HEADLINE_METRIC][0]
    return [
        (f"{better.sum()} of {len(learned)}", f"points dominate {_YARDSTICK}"),
        (f"{travel_time:.1f} s", f"best travel time; {_YARDSTICK} has {theirs:.1f}\N{NO-BREAK SPACE}s"),
    ]


def protocol(env_config: Mapping[str, Any]) -> tuple[str, str]:
    scored, trained = (
        each if isinstance(each, list) else [each]
        for each in (flows(env_config, "evaluation_flows"), env_config.get("flows"))
    )
    if any(flow in trained for flow in scored):
        return "Traffic", "flows that were also trained on"
    return "Traffic", "flows that were not trained on"
