"""What is particular to signal control: the searched policy's scores, and what the host has to know."""

from typing import Any

import torch

from rllib_pareto.traffic import SignalControl
from rllib_pareto.traffic.observation import SECONDS_PER_UNIT, VEHICLES_PER_UNIT, split
from rllib_pareto.traffic.task.junctions import Junction
from rllib_pareto.traffic.task.phase_policy import OUTPUTS
from rllib_pareto.traffic.task.records import COUNTS

_RULES = ("decision_interval", "min_green", "max_green", "max_red", "phase_order", "detector_range")
_DUTIES = (
    "Ask for an action every decision_interval seconds. It is a position in the intersection's greens.",
    "Between two greens, show the clearance for that many seconds.",
    "Show each green for at least min_green seconds after its clearance.",
    "End a green after max_green seconds if another movement has a vehicle waiting.",
    "Let no movement with a waiting vehicle stay red for more than max_red seconds, even between decisions.",
    "If phase_order is ring, show the greens in their order, and skip only those with nobody waiting.",
    "Set action_mask to 0 for each green that would break one of these rules. The model obeys the mask, "
    "and enforces nothing itself. A limit of null does not apply.",
)


def _sum_in_order(terms: torch.Tensor) -> torch.Tensor:
    """Along the axis before the last. Greens often tie but for rounding, so it rounds as the kernel does."""
    return terms.cumsum(dim=-2)[..., -1, :]


def green_scores(parameters: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
    """What `phase_policy.score_greens` gives."""
    movements, serves, _ = split(rows)
    inputs = len(parameters) - 1 - (parameters.shape[1] - OUTPUTS)
    biased = torch.cat([torch.ones_like(movements[..., :1]), movements[..., -inputs:]], dim=-1)
    units = _sum_in_order(biased[..., None] * parameters[: 1 + inputs])
    hidden = units[..., OUTPUTS:, None].relu() * parameters[1 + inputs :, :OUTPUTS]
    always, if_green, if_kept = _sum_in_order(torch.cat([units[..., None, :OUTPUTS], hidden], dim=-2)).unbind(
        -1
    )
    is_green = movements[..., COUNTS.index("green")]
    matches = ((serves - is_green[:, None]).abs().amax(dim=-1) == 0).float()
    is_current = matches * (matches.cumsum(dim=1) == 1).float()
    values = (always + is_green * if_green)[..., None] + if_kept[..., None] * is_current[:, None]
    return _sum_in_order(values * serves.transpose(1, 2))


def with_features(rows: torch.Tensor, count: int) -> torch.Tensor:
    """The observations with each movement's first features alone."""
    movements, serves, mask = split(rows)
    return torch.cat([movements[..., :count].flatten(1), serves.flatten(1), mask, rows[:, -2:]], dim=1)


def _intersection(task: SignalControl, junction: Junction, agent: int) -> dict[str, Any]:
    lanes, steps = task.network.lane_ids, task.control.clearance_steps[agent, : len(junction.greens)]
    return {
        "name": junction.name,
        "movements": [
            {
                "from_lanes": sorted({lanes[link.lane] for link in links}),
                "to_lanes": sorted({lanes[link.end_lane] for link in links}),
            }
            for links in junction.movements
        ],
        "greens": [
            {
                "phase": int(phase),
                "serves": list(map(int, serves)),
                "clearance": int(count) * task.scenario.interval,
            }
            for phase, serves, count in zip(junction.greens, junction.serves, steps, strict=True)
        ],
    }


def describe(task: SignalControl) -> dict[str, Any]:
    """docs/onnx.md explains the keys."""
    described: dict[str, Any] = {
        "signal_rules": {name: getattr(task.settings, name) for name in _RULES} | {"host_must": _DUTIES},
        "intersections": [_intersection(task, each, agent) for agent, each in enumerate(task.junctions)],
    }
    if task.layout:
        features, movements, greens = task.layout
        described["observation_layout"] = {
            "in_order": [
                {"part": "movements", "shape": [movements, len(features)]},
                {"part": "serves", "shape": [greens, movements]},
                {"part": "action_mask", "shape": [greens]},
                {"part": "sizes", "shape": [2], "values": [movements, greens]},
            ],
            "movement_features": features,
            "vehicles_per_unit": VEHICLES_PER_UNIT,
            "seconds_per_unit": SECONDS_PER_UNIT,
        }
    return described
