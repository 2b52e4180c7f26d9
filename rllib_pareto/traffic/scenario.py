"""Finding a scenario's files: by name, in a folder, through a CityFlow config, generated, or packed."""

import math
import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from rllib_pareto.traffic import datasets, formats
from rllib_pareto.traffic.demand import Demand
from rllib_pareto.traffic.documents import Document
from rllib_pareto.traffic.generator import Grid, generate_flow, generate_roadnet
from rllib_pareto.traffic.network import Network
from rllib_pareto.traffic.options import read_options
from rllib_pareto.traffic.resampling import resample

FLOW_KEYS = ("flows", "validation_flows", "evaluation_flows")

# Keyed by content, so that many envs share one copy and an edited file is read afresh.
_network = lru_cache(maxsize=4)(Network)
_demand = lru_cache(maxsize=64)(Demand)
_resample = lru_cache(maxsize=64)(resample)


class _Files(msgspec.Struct):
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
    def network(self) -> Network:
        return _network(self.roadnet)

    def demand(self, flow: Any = None, seconds: float = 3600) -> Demand:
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
    path = _path(source)
    if source in datasets.DATASETS or (not path.exists() and len(path.parts) == 1 and not path.suffix):
        path = datasets.fetch(str(source))
    return _from_folder(path) if path.is_dir() else load_config(path)[0]


def load_config(path: Path) -> tuple[Scenario, formats.Config, Path]:
    """The scenario of a CityFlow config file, the config, and the folder that its `dir` starts from.

    That is the working directory, as in CityFlow, or else the nearest folder above the config that fits.
    """
    config = formats.read_config(Document.read(path))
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
        files = read_options(options, _Files, "scenario")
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


def _path(source: Any) -> Path:
    if not isinstance(source, str | os.PathLike) or source == "":
        raise ValueError(f"Expected the name of a scenario or of a file, not {source!r}")
    return Path(source).expanduser()


def _document(source: Any, folder: Path | None = None) -> Document:
    if isinstance(source, Mapping):
        file = read_options(source, _Packed, "packed file")
        return Document.unpack(file.name, file.packed)
    path = _path(source)
    return Document.read(folder / path if folder and not path.exists() and (folder / path).exists() else path)


def as_list(flows: Any) -> list[Any]:
    """One flow stands for a list of one."""
    return list(flows) if isinstance(flows, list | tuple) else [flows]


def pack(env_config: Mapping[str, Any]) -> dict[str, Any]:
    """A copy with every file inlined as compressed text, for a machine that does not have them."""
    scenario, packed = load_scenario(env_config.get("scenario")), dict(env_config)

    def pack_flow(flow: Any) -> Any:
        if isinstance(flow, Mapping):
            return {**flow, "flow": pack_flow(flow["flow"])} if "flow" in flow else dict(flow)
        return None if flow is None else scenario.flow_document(flow).pack()

    if scenario.grid is None:
        files = _Files(
            scenario.roadnet.pack(),
            scenario.flow.pack(),
            scenario.interval,
            scenario.seed,
            scenario.lane_change,
        )
        packed["scenario"] = msgspec.structs.asdict(files)
    return packed | {key: list(map(pack_flow, as_list(packed[key]))) for key in FLOW_KEYS if packed.get(key)}


def absolute(env_config: Mapping[str, Any], base_dir: str | os.PathLike[str]) -> dict[str, Any]:
    """A copy whose relative paths start from `base_dir`. Names that are not found there stay as they are."""
    base = Path(base_dir).absolute()

    def resolve(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: resolve(item) if key in ("roadnet", "flow") else item for key, item in value.items()}
        if isinstance(value, list | tuple):
            return list(map(resolve, value))
        if not isinstance(value, str | os.PathLike) or value in datasets.DATASETS:
            return value
        return str(base / _path(value) if (base / _path(value)).exists() else value)

    resolved = {key: resolve(env_config[key]) for key in ("scenario", *FLOW_KEYS) if key in env_config}
    if env_config.get("replay"):
        resolved["replay"] = str(base / _path(env_config["replay"]))
    return {**env_config, **resolved}
