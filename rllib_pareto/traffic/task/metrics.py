"""An episode's figures in plain units. docs/traffic.md defines each."""

import numpy as np

from rllib_pareto.traffic.engines.interface import Simulation
from rllib_pareto.traffic.task.meters import add_open_visits
from rllib_pareto.traffic.task.records import Control


def _ratio(total: float, count: float) -> float:
    return total / count if count else 0.0


def episode_metrics(simulation: Simulation, control: Control) -> dict[str, float]:
    status, totals, step_length = simulation.status, control.totals[0], simulation.interval
    waits = control.waits.copy()
    add_open_visits(simulation.state, control, waits)
    visits = waits.cumsum()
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
        "lane_exits": totals["lane_exits"],
        "spawned": status["spawned"],
        "running": status["running"],
        "waiting_to_enter": simulation.state.tracks["buffered"].sum(),
    }
    return {name: float(value) for name, value in metrics.items()}
