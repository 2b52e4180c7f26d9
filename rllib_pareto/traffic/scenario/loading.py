"""Finding a scenario's files: by name, in a folder, through a CityFlow config, generated, or packed."""

import math
import os
import shlex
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
from rllib_pareto.traffic.network.roads import RoadNetwork
from rllib_pareto.traffic.scenario import datasets
from rllib_pareto.traffic.scenario.counts.sheet import is_sheet
from rllib_pareto.traffic.scenario.generator import Grid, generate_flow, generate_roadnet
from rllib_pareto.traffic.scenario.resampling import resample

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


class _Packed(msgspec.Struct):
    name: str
    packed: str


class _Resampled(msgspec.Struct):
    resample: formats.Index
    flow: Any = None


@dataclass(frozen=True)
class Scenario:
    roadnet: Document
    flow: Document
    interval: float = 1.0
    seed: int = 0
    lane_change: bool = False
    grid: Grid | None = None
    folder: Path | None = None

    @property
    def network(self) -> RoadNetwork:
        return _network(self.roadnet)

    def demand(self, flow: Any = None, seconds: float = 3600) -> TravelDemand:
        """The scenario's own flow, or one given as in `env_config["flows"]`."""
        if isinstance(flow, Mapping) and "resample" in flow:
            variant = read_options(flow, _Resampled, "flow")
            document = _resample(self.demand(variant.flow, seconds), variant.resample, math.ceil(seconds))
        else:
            document = self.flow_document(flow)
        demand = _demand(document, self.network)
        if demand.unroutable:
            warnings.warn(demand.describe_unroutable(), stacklevel=1)  # one place, so that it shows once
        return demand

    def flow_document(self, flow: Any) -> Document:
        if flow is None:
            return self.flow
        if isinstance(flow, Mapping) and "packed" not in flow:
            if self.grid is None:
                raise ValueError(
                    f"The flow {flow} needs a generated scenario. Use a file, or {{'resample': seed}}."
                )
            return generate_flow(read_options(msgspec.structs.asdict(self.grid) | dict(flow), Grid, "flow"))
        return _document(flow, self.folder)


def load_scenario(source: Any = None) -> Scenario:
    """`source` is as in `env_config["scenario"]`. The files are checked when first used."""
    if source is None or isinstance(source, Mapping):
        return _from_options(source or {})
    path = as_path(source)
    if source in datasets.DATASETS or (not path.exists() and len(path.parts) == 1 and not path.suffix):
        path = datasets.fetch(str(source))
    return _from_folder(path) if path.is_dir() else load_config(path)[0]


def load_config(path: Path) -> tuple[Scenario, formats.Config, Path]:
    """The scenario of a CityFlow config file, the config, and the folder that its `dir` starts from.

    That is the working directory, as in CityFlow, or else the nearest folder above the config that fits.
    """
    document = Document.read(path)
    if is_sheet(document):
        raise ValueError(
            f"{path} is a sheet, not a scenario. If it holds turning counts, convert it with "
            f"`rllib-pareto scenario from-counts {shlex.quote(str(path))} --out DIR`, "
            "and give DIR as the scenario."
        )
    config = formats.read_config(document)
    roadnet, flow = config.dir + config.roadnet_file, config.dir + config.flow_file
    base = next((base for base in (Path(), *path.absolute().parents) if (base / roadnet).is_file()), None)
    if base is None:
        raise FileNotFoundError(
            f"{path}: its `dir` and `roadnetFile` give {roadnet!r}, and there is no such file"
        )
    files = Document.read(base / roadnet), Document.read(base / flow)
    scenario = Scenario(*files, config.interval, config.seed, config.lane_change, folder=(base / flow).parent)
    return scenario, config, base


def _from_options(options: Mapping[str, Any]) -> Scenario:
    if "roadnet" in options or "flow" in options:
        files = read_options(options, ScenarioFiles, "scenario")
        return Scenario(
            _document(files.roadnet), _document(files.flow), files.interval, files.seed, files.lane_change
        )
    grid = read_options(options, Grid, "scenario")
    return Scenario(generate_roadnet(grid), generate_flow(grid), grid=grid)


def _from_folder(folder: Path) -> Scenario:
    files = [path for path in sorted(folder.iterdir()) if path.name.lower().endswith((".json", ".json.gz"))]
    files = [path for path in files if not path.name.startswith(".")]
    roadnet = _pick(folder, "roadnet", files)
    others = [path for path in files if not any(word in path.name.lower() for word in ("roadnet", "config"))]
    return Scenario(Document.read(roadnet), Document.read(_pick(folder, "flow", others)), folder=folder)


def _pick(folder: Path, role: str, files: list[Path]) -> Path:
    """The file called `role`, else the one with `role` in its name, else the only one."""
    exact = [path for path in files if path.name.lower().split(".")[0] == role]
    candidates = exact or [path for path in files if role in path.name.lower()] or files
    if len(candidates) != 1:
        raise ValueError(
            f"{folder}: cannot tell which file is the {role} (found {[path.name for path in candidates]}). "
            f"Call it {role}.json, or give a CityFlow config file."
        )
    return candidates[0]


def as_path(source: Any) -> Path:
    if not isinstance(source, str | os.PathLike) or source == "":
        raise ValueError(f"Expected the name of a scenario or of a file, not {source!r}")
    return Path(source).expanduser()


def _document(source: Any, folder: Path | None = None) -> Document:
    if isinstance(source, Mapping):
        file = read_options(source, _Packed, "packed file")
        return Document.unpack(file.name, file.packed)
    path = as_path(source)
    return Document.read(folder / path if folder and not path.exists() and (folder / path).exists() else path)


def as_list(flows: Any) -> list[Any]:
    """One flow stands for a list of one."""
    return list(flows) if isinstance(flows, list | tuple) else [flows]
