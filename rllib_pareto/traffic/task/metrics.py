"""An episode's figures in plain units. docs/traffic.md defines each."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rllib_pareto.pareto.units import PlainUnit
from rllib_pareto.traffic.engines.interface import Simulation
from rllib_pareto.traffic.task.approaches import colight_steps
from rllib_pareto.traffic.task.meters import add_open_visits
from rllib_pareto.traffic.task.records import COSTS, Control

HEADLINE_METRIC = "travel_time"
_PLAIN_UNITS = {
    "delay": PlainUnit("mean_delay", "s"),
    "stops": PlainUnit("stops_per_trip"),
    "waiting": PlainUnit("mean_queue", "vehicles"),
    "pressure": PlainUnit("mean_pressure", "vehicles"),
    "max_wait": PlainUnit("longest_wait", "s"),
    "fuel": PlainUnit("fuel", "l"),
    "co2": PlainUnit("co2", "kg"),
    "switches": PlainUnit("switches_per_hour"),
}


def plain_units(objectives: Sequence[Any]) -> dict[str, PlainUnit]:
    """For each built-in objective among these, the metric that shows it."""
    units = {}
    for name in (objective for objective in objectives if isinstance(objective, str)):
        if name in _PLAIN_UNITS:
            units[name] = _PLAIN_UNITS[name]
        elif name.startswith("waiting_"):
            units[name] = PlainUnit(name.replace("waiting", "mean_queue", 1), "vehicles")
        elif name.startswith("delay_"):
            units[name] = PlainUnit(f"mean_{name}", "s")
    return units


def _ratio(total: float, count: float) -> float:
    return total / count if count else 0.0


def episode_metrics(
    simulation: Simulation, control: Control, approaches: np.ndarray, groups: list[str], classes: list[str]
) -> dict[str, float]:
    status, totals, step_length = simulation.status, control.totals[0], simulation.interval
    waits = control.waits.copy()
    add_open_visits(simulation.state, control, waits)
    visits = waits.cumsum()
    seconds, agents = simulation.time, len(control.greens)
    costs = dict(zip(COSTS, control.cost_seconds.T, strict=False))  # the last row belongs to no agent
    group_queues, class_delays = np.split(control.cost_seconds[:, len(COSTS) :].sum(axis=0), [len(groups)])
    spawned = simulation.state.kinds["vehicle_class"][simulation.state.trips["kind"][: status["spawned"]]]
    metrics = {
        "travel_time": simulation.average_travel_time(),
        "approach_time": _ratio(
            totals["approach_steps"] * step_length, status["running"] + status["finished"]
        ),
        "speed_score": _ratio(totals["speed_score"], totals["samples"]),
        "finished": status["finished"],
        "longest_wait": np.searchsorted(visits, visits[-1]) * step_length,
        "p95_wait": np.searchsorted(visits * 100, visits[-1] * 95) * step_length,
        "mean_queue": _ratio(totals["queue_steps"], status["step"]),
        "stops_per_trip": _ratio(totals["stops"], status["spawned"]),
        "fuel": totals["fuel"] / 1000,
        "co2": totals["co2"] / 1000,
        "lane_exits": totals["lane_exits"],
        "spawned": status["spawned"],
        "running": status["running"],
        "waiting_to_enter": simulation.state.tracks["buffered"].sum(),
        "mean_delay": _ratio(costs["delay"].sum(), status["spawned"]),
        "longest_red": totals["longest_red"] * step_length,
        "shortest_green": min(totals["shortest_green"], status["step"]) * step_length,
        "gridlocked": totals["gridlocked"],
        "colight_travel_time": colight_steps(simulation.state, approaches[: totals["approaches"]])
        * step_length,
        "mean_pressure": _ratio(costs["pressure"][:agents].sum(), seconds),
        "switches_per_hour": _ratio(costs["switches"].sum() * 3600, seconds * agents),
        **{
            f"mean_queue_{group}": _ratio(total, seconds)
            for group, total in zip(groups, group_queues, strict=True)
        },
        **{
            f"mean_delay_{name}": _ratio(class_delays[index], (spawned == index).sum())
            for index, name in enumerate(classes)
        },
    }
    return {name: float(value) for name, value in metrics.items()}
