"""Protocols: the settings of one way to pose the task, under one name."""

from typing import Any, NamedTuple


class Protocol(NamedTuple):
    defaults: dict[str, Any]  # `env_config` overrides any of them
    has_fresh_traffic: bool = False  # for each stream that is left out
    carries_greens: bool = False  # a movement that both greens serve stays green through a change
    keeps_departures: bool = False  # on a SUMO scenario, a new seed is all that is fresh
    takes_own_clearance: bool = False  # a network's own yellow and all-red times replace the default
    shows_timers: bool = True  # among the `lanes` features


_DELAY_AND_STOPS = ("delay", "stops")

PROTOCOLS = {
    "field": Protocol(
        {
            "decision_interval": 5,
            "clearance": 3,
            "min_green": 5,
            "max_red": 120,
            "objectives": _DELAY_AND_STOPS,
        },
        has_fresh_traffic=True,
        carries_greens=True,
        takes_own_clearance=True,
    ),
    # da Silva (2023). Stored policies read its observation, which therefore must not change.
    "thesis": Protocol(
        {"decision_interval": 20, "clearance": 3, "objectives": ("pressure", "waiting")}, shows_timers=False
    ),
    # Zhang et al., ICML 2022, and the other papers that follow CoLight.
    "colight": Protocol(
        {"decision_interval": 15, "clearance": 5, "phases": 4, "objectives": _DELAY_AND_STOPS}
    ),
    "coordlight": Protocol({"decision_interval": 5, "clearance": 2, "objectives": _DELAY_AND_STOPS}),
    # Ault and Sharon, NeurIPS 2021 datasets and benchmarks track.
    "resco": Protocol(
        {"decision_interval": 10, "clearance": 3, "objectives": _DELAY_AND_STOPS},
        has_fresh_traffic=True,
        carries_greens=True,
        keeps_departures=True,
    ),
}
DEFAULT_PROTOCOL = "field"
