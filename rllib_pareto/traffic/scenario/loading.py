"""Finding a scenario's files: by name, in a folder, through a config, generated, or packed."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rllib_pareto.traffic.files import formats
from rllib_pareto.traffic.files.documents import Document
from rllib_pareto.traffic.files.options import read_options
from rllib_pareto.traffic.scenario import datasets, sumo
from rllib_pareto.traffic.scenario.base import Scenario, ScenarioFiles, as_path, read_document
from rllib_pareto.traffic.scenario.counts.sheet import is_sheet
from rllib_pareto.traffic.scenario.generator import Grid, generate_flow, generate_roadnet
from rllib_pareto.traffic.sumo.inputs import is_xml


def load_scenario(source: Any = None) -> Scenario:
    """`source` is as in `env_config["scenario"]`. The files are checked when first used."""
    if source is None or isinstance(source, Mapping):
        return _from_options(source or {})
    path = as_path(source)
    if source in datasets.DATASETS or (not path.exists() and len(path.parts) == 1 and not path.suffix):
        path = datasets.fetch(str(source))
    if path.is_dir():
        return _from_folder(path)
    sumo.refuse_osm(path)  # by its name, as an extract may be too large to read
    document = Document.read(path)
    sumo.refuse_osm(path, document.content)
    return sumo.from_config(document) if is_xml(document) and not is_sheet(document) else load_config(path)[0]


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
        roadnet = read_document(files.roadnet)
        if is_xml(roadnet):
            return sumo.from_files(roadnet, files)
        if files.additional or files.sumo_options:
            raise ValueError(
                f"additional and sumo_options need a SUMO network, and {roadnet.name} is not one"
            )
        return Scenario(roadnet, read_document(files.flow), files.interval, files.seed, files.lane_change)
    grid = read_options(options, Grid, "scenario")
    return Scenario(generate_roadnet(grid), generate_flow(grid), grid=grid)


def _from_folder(folder: Path) -> Scenario:
    files = [path for path in sorted(folder.iterdir()) if path.name.lower().endswith((".json", ".json.gz"))]
    files = [path for path in files if not path.name.startswith(".")]
    if not any("roadnet" in path.name.lower() for path in files) and (found := sumo.from_folder(folder)):
        return found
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
