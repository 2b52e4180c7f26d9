"""A scenario: a network with its flow, and the files that hold them."""

import math
import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from rllib_pareto.traffic.files import formats
from rllib_pareto.traffic.files.documents import Document
from rllib_pareto.traffic.files.options import read_options
from rllib_pareto.traffic.network.demand import TravelDemand
from rllib_pareto.traffic.network.resampling import resample
from rllib_pareto.traffic.network.roads import RoadNetwork
from rllib_pareto.traffic.scenario.fresh import Resampled, Source
from rllib_pareto.traffic.scenario.generator import Grid, generate_flow

# Keyed by content, so that many envs share one copy and an edited file is read afresh.
_network = lru_cache(maxsize=4)(RoadNetwork)
_demand = lru_cache(maxsize=64)(TravelDemand)
_resample = lru_cache(maxsize=64)(resample)


class ScenarioFiles(msgspec.Struct):
    roadnet: Any
    flow: Any
    interval: formats.StepLength = 1.0
    seed: formats.Seed = 0
    lane_change: bool = False
    additional: Any = None  # these two are for SUMO
    sumo_options: dict[str, Any] = {}


class _Packed(msgspec.Struct):
    name: str
    packed: str


class _Resampled(msgspec.Struct):
    resample: formats.Index
    flow: Any = None


@dataclass(frozen=True, eq=False)
class Scenario:
    roadnet: Document
    flow: Document
    interval: float = 1.0
    seed: int = 0
    lane_change: bool = False
    grid: Grid | None = None
    folder: Path | None = None
    seconds: float | None = None  # the length of an episode, if the files give one

    is_sumo = False  # whether the files are SUMO's

    @property
    def network(self) -> RoadNetwork:
        return _network(self.roadnet)

    @property
    def has_random_drivers(self) -> bool:
        return self.lane_change or self.is_sumo

    def demand(self, flow: Any = None, seconds: float = 3600) -> TravelDemand:
        """The scenario's own flow, or one given as in `env_config["flows"]`."""
        if isinstance(flow, Mapping) and "resample" in flow:
            variant = read_options(flow, _Resampled, "flow")
            demand = self._resampled(self.demand(variant.flow, seconds), variant.resample, math.ceil(seconds))
        else:
            demand = self._demand_of(self.flow_document(flow), seconds)
        if demand.unroutable:
            warnings.warn(demand.describe_unroutable(), stacklevel=1)  # one place, so that it shows once
        return demand

    def _demand_of(self, document: Document, seconds: float) -> TravelDemand:
        return _demand(document, self.network)

    def _resampled(self, demand: TravelDemand, seed: int, seconds: int) -> TravelDemand:
        return self._demand_of(_resample(demand, seed, seconds), seconds)

    def resampler(self, demand: TravelDemand, seconds: int) -> Source:
        """Draws the demand's vehicles at new times, for every episode."""
        return Resampled(demand, seconds)

    def packed_files(self) -> dict[str, Any]:
        """The scenario as `ScenarioFiles`, for a machine that does not have them."""
        files = {"roadnet": self.roadnet.pack(), "flow": self.flow.pack()}
        return files | {"interval": self.interval, "seed": self.seed, "lane_change": self.lane_change}

    def flow_document(self, flow: Any) -> Document:
        if flow is None:
            return self.flow
        if isinstance(flow, Mapping) and "packed" not in flow:
            if self.grid is None:
                raise ValueError(
                    f"The flow {flow} needs a generated scenario. Use a file, or {{'resample': seed}}."
                )
            return generate_flow(read_options(msgspec.structs.asdict(self.grid) | dict(flow), Grid, "flow"))
        return read_document(flow, self.folder)


def as_path(source: Any) -> Path:
    if not isinstance(source, str | os.PathLike) or source == "":
        raise ValueError(f"Expected the name of a scenario or of a file, not {source!r}")
    return Path(source).expanduser()


def read_document(source: Any, folder: Path | None = None) -> Document:
    if isinstance(source, Mapping):
        file = read_options(source, _Packed, "packed file")
        return Document.unpack(file.name, file.packed)
    path = as_path(source)
    return Document.read(folder / path if folder and not path.exists() and (folder / path).exists() else path)


def as_list(flows: Any) -> list[Any]:
    """One flow stands for a list of one."""
    return list(flows) if isinstance(flows, list | tuple) else [flows]
