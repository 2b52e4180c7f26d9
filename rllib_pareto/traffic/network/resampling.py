"""Unseen demand at the same rates as a given flow."""

import msgspec
import numpy as np

from rllib_pareto.traffic import limits
from rllib_pareto.traffic.files.documents import Document
from rllib_pareto.traffic.network.demand import TravelDemand

WINDOW_SECONDS = 300


def resampled_times(times: np.ndarray, random: np.random.Generator, seconds: int) -> np.ndarray:
    """For each of these whole seconds, a new one within its own five minutes."""
    window_starts = times // WINDOW_SECONDS * WINDOW_SECONDS
    return random.integers(window_starts, np.minimum(window_starts + WINDOW_SECONDS, seconds))


def resample(demand: TravelDemand, seed: int, seconds: int) -> Document:
    """The vehicles of the first `seconds`, each given a new arrival time within its own five minutes.

    Every route keeps its count in every window, so peaks and turning shares stay and the platoons change.
    """
    trips = demand.trips(1.0, seconds)
    limits.require_at_most(len(trips), limits.LISTED_VEHICLES, f"{demand.name}: vehicles to resample")
    times = resampled_times(trips["step"], np.random.default_rng(seed), seconds)
    flows = [
        msgspec.structs.replace(demand.flows[flow], interval=2.0, start_time=time, end_time=time)
        for time, flow in sorted(zip(times.tolist(), trips["flow"].tolist(), strict=True))
    ]
    return Document(f"{demand.name} resampled with seed {seed}", msgspec.json.encode(flows))
