"""What users' own objectives, observations and metrics are given."""

from functools import cached_property

import numpy as np

from rllib_pareto.traffic.task.records import Control


class Readings:
    """A live view of the detectors. Arrays run over `lane_ids`, or over the agents where they say so.

    Vehicles that cannot enter a full lane count as vehicles on it, and as queued. What is scored gets exact
    readings, and controllers get those within `detector_range` and `detector_noise`.
    """

    def __init__(
        self, control: Control, lane_ids: list[str], cost_names: list[str], step_length: float, is_exact: bool
    ) -> None:
        self._control, self._cost_names, self._step_length = control, cost_names, step_length
        has_limits = len(control.true_detectors) > 0
        self._detectors = control.true_detectors if has_limits and is_exact else control.detectors
        self._is_limited = has_limits and not is_exact
        self.lane_ids = lane_ids

    @property
    def time(self) -> float:
        return float(self._control.totals["decided_at"][0] * self._step_length)

    @property
    def vehicles(self) -> np.ndarray:
        return self._detectors["vehicles"] + self._detectors["buffered"]

    @property
    def queued(self) -> np.ndarray:
        return self._detectors["queued"] + self._detectors["buffered"]

    @property
    def longest_wait(self) -> np.ndarray:
        return self._detectors["longest_wait"] * self._step_length

    @property
    def mean_vehicles(self) -> np.ndarray:
        """Over the last decision interval."""
        self._require_exact("mean_vehicles")
        return self._control.detectors["mean_vehicles"].copy()

    @property
    def mean_queue(self) -> np.ndarray:
        """Over the last decision interval."""
        self._require_exact("mean_queue")
        return self._control.detectors["mean_queue"].copy()

    @property
    def green(self) -> np.ndarray:
        """Per agent: the action in force."""
        return self._control.signals["green"][:-1].copy()

    @property
    def costs(self) -> dict[str, np.ndarray]:
        """Per agent: every built-in objective over the last interval, before it is negated."""
        self._require_exact("costs")
        return dict(zip(self._cost_names, self._control.costs[:-1].T.copy(), strict=True))

    @cached_property
    def incoming(self) -> list[np.ndarray]:
        """Per agent: the lanes that end at its intersection."""
        return self._lanes_by("agent")

    @cached_property
    def outgoing(self) -> list[np.ndarray]:
        """Per agent: the lanes that start there."""
        return self._lanes_by("upstream")

    def _require_exact(self, name: str) -> None:
        if self._is_limited:
            raise ValueError(
                f"`{name}` covers whole lanes without error, so a controller cannot read it under "
                "detector_range or detector_noise. Use `vehicles`, `queued` or `longest_wait`."
            )

    def _lanes_by(self, field: str) -> list[np.ndarray]:
        return [
            np.flatnonzero(self._control.meters[field] == agent) for agent in range(len(self._control.greens))
        ]
