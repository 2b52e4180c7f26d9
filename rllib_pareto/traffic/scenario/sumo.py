"""Scenarios in SUMO's formats."""

import math
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from rllib_pareto.traffic.files import formats
from rllib_pareto.traffic.files.documents import Document
from rllib_pareto.traffic.scenario.base import Scenario, ScenarioFiles, as_list, read_document
from rllib_pareto.traffic.sumo import inputs
from rllib_pareto.traffic.sumo.demand import SumoDemand
from rllib_pareto.traffic.sumo.inputs import NO_FILES, SumoInputs
from rllib_pareto.traffic.sumo.network import SumoNetwork
from rllib_pareto.traffic.sumo.resampling import ResampledRoutes, start_of

_network = lru_cache(maxsize=4)(SumoNetwork)
_demand = lru_cache(maxsize=64)(SumoDemand)
_SUMO_SEED = 23423  # SUMO's default
_OSM_NAME = re.compile(r"\.(osm(\.xml)?(\.gz|\.bz2)?|pbf)$", re.IGNORECASE)
_KINDS_OF_FILE = {
    "config": r"\.sumo\.?cfg(\.xml)?$",
    "net": r"(^|\.)net\.xml(\.gz)?$",
    "routes": r"(^|\.)(rou|routes?|trips?|flows?)\.xml(\.gz)?$",
    "additional": r"\.add\.xml(\.gz)?$",
}


@dataclass(frozen=True, eq=False)
class SumoScenario(Scenario):
    additional: Document = NO_FILES
    options: tuple[tuple[str, str], ...] = ()

    is_sumo = True

    @property
    def network(self) -> SumoNetwork:
        return _network(self.roadnet, self.additional)

    def inputs(self, routes: Document) -> SumoInputs:
        return SumoInputs(self.roadnet, routes, self.additional, self.options)

    def flow_document(self, flow: Any) -> Document:
        """Several route files are separated by commas, as in SUMO."""
        if flow is None or (isinstance(flow, Mapping) and "packed" not in flow):
            return super().flow_document(flow)
        return _read_files(flow, self.folder)

    def _demand_of(self, document: Document, seconds: float) -> SumoDemand:
        return _demand(self.inputs(document), self.network, seconds)

    def _resampled(self, demand: Any, seed: int, seconds: int) -> SumoDemand:
        return self.resampler(demand, seconds).draw(np.random.default_rng(seed))

    def resampler(self, demand: Any, seconds: int) -> ResampledRoutes:
        return ResampledRoutes(demand, self.inputs(NO_FILES).option("begin", 0), seconds)

    def packed_files(self) -> dict[str, Any]:
        return super().packed_files() | {
            "additional": self.additional.pack(),
            "sumo_options": dict(self.options),
        }


def _read_files(sources: Any, folder: Path | None = None) -> Document:
    if isinstance(sources, Mapping):
        return read_document(sources)
    if isinstance(sources, str) and not Path(sources).is_file():
        sources = [name.strip() for name in sources.split(",") if name.strip()]
    documents = [read_document(source, folder) for source in as_list(sources or [])]
    for document in documents:
        if not (document.content and inputs.is_xml(document)):
            raise ValueError(
                f"{document.name} is empty or not XML. A SUMO network takes only SUMO's own files."
            )
    return inputs.joined(map(inputs.self_contained, documents))


def _first_hour(routes: Document) -> float:
    """The start of the hour in which the first vehicle leaves."""
    starts = (
        start_of(element) or 0 for root in inputs.roots(routes) for element in root if _departs(element.tag)
    )
    return max(math.floor(min(starts, default=0) / 3600), 0) * 3600


def _departs(tag: str) -> bool:
    return tag in ("vehicle", "trip", "flow", "interval")


def from_files(net: Document, files: ScenarioFiles, folder: Path | None = None) -> SumoScenario:
    refuse_osm(Path(net.name), net.content)
    routes, additional = _read_files(files.flow), _read_files(files.additional)
    options = inputs.kept_options(files.sumo_options)
    if options.get("mesosim", "false").lower() in ("true", "1", "on", "yes"):
        raise ValueError("SUMO's mesoscopic model has no lanes to watch. Take the option mesosim out.")
    if "begin" not in options and "load-state" not in options:
        options["begin"] = str(_first_hour(routes))
    given = SumoInputs(net, routes, additional, tuple(options.items()))
    interval = formats.convert(given.option("step-length", files.interval), formats.StepLength, "step-length")  # type: ignore[arg-type]
    seed = int(given.option("seed", files.seed or _SUMO_SEED))
    span = math.ceil((given.option("end", -1) - given.option("begin", 0)) / interval) * interval
    return SumoScenario(
        net,
        routes,
        interval,
        seed,
        folder=folder,
        seconds=round(span, 3) if span > 0 else None,
        additional=additional,
        options=tuple((options | {"step-length": str(interval)}).items()),
    )


def from_config(document: Document) -> SumoScenario:
    options, folder = inputs.read_configuration(document), Path(document.name).parent
    net, routes, additional = (
        [folder / name.strip().replace("\\", "/") for name in options.get(key, "").split(",") if name.strip()]
        for key in inputs.FILE_OPTIONS
    )
    if len(net) != 1:
        raise ValueError(
            f"{document.name} is not a SUMO config with one net-file. Give a .sumocfg, a folder with "
            'a .net.xml and its route files, or {"roadnet": NET, "flow": ROUTES}.'
        )
    files = ScenarioFiles(net[0], routes, additional=additional, sumo_options=options)
    return from_files(Document.read(net[0]), files, folder)


def from_folder(folder: Path) -> SumoScenario | None:
    """None if it holds neither a SUMO config nor a SUMO network."""
    paths = [path for path in sorted(folder.iterdir()) if not path.name.startswith(".")]
    configs, nets, routes, additional = (
        [path for path in paths if re.search(pattern, path.name.lower())]
        for pattern in _KINDS_OF_FILE.values()
    )
    if len(configs or nets) > 1:
        names = [path.name for path in configs or nets]
        raise ValueError(
            f"{folder}: cannot tell which of {names} is meant. Give one .sumocfg as the scenario."
        )
    if configs:
        return from_config(Document.read(configs[0]))
    if not nets:
        for path in paths:
            refuse_osm(path)
        return None
    # SUMO's tools leave the trips beside the routes that they made of them.
    routes = [path for path in routes if ".rou" in path.name.lower()] or routes
    if not routes:
        raise ValueError(
            f"{folder} has the network {nets[0].name}, but no traffic. Add a .rou.xml or .trips.xml."
        )
    return from_files(Document.read(nets[0]), ScenarioFiles(nets[0], routes, additional=additional), folder)


def refuse_osm(path: Path, content: bytes = b"") -> None:
    if _OSM_NAME.search(path.name) or re.search(rb"<osm[\s>]", content[:1024]):
        is_xml = path.suffix.lower() not in (".pbf", ".bz2")
        source = shlex.quote(str(path)) if is_xml else "map.osm"
        first = "" if is_xml else f"Write it as XML with `osmium cat {shlex.quote(str(path))} -o map.osm`. "
        raise ValueError(
            f"{path} is an OpenStreetMap extract, not a scenario. {first}Convert it with SUMO's `netconvert "
            f"--osm-files {source} --output-file DIR/map.net.xml`, add traffic, and give DIR as the "
            "scenario. docs/sumo.md has the recipe."
        )
