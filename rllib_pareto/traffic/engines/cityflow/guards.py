"""The real `cityflow` module, kept away from everything that crashes or hangs it."""

import ctypes
import importlib
import os
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from rllib_pareto.traffic.files import formats
from rllib_pareto.traffic.network.demand import TravelDemand
from rllib_pareto.traffic.network.roads import RoadNetwork
from rllib_pareto.traffic.scenario.base import Scenario


@dataclass
class Instance:
    engine: Any
    pushed: int = 0  # CityFlow numbers the vehicles of `push_vehicle` on through every reset


# Destroying a CityFlow engine can hang for ever, so none is destroyed: idle ones wait here to be reused.
_idle: dict[tuple[Any, ...], list[Instance]] = defaultdict(list)


def import_cityflow() -> Any:
    try:
        return importlib.import_module("cityflow")
    except ImportError as error:
        raise ImportError(
            f'engine="cityflow" and scenarios with laneChange need the cityflow package ({error}). '
            "Build it with `pip install git+https://github.com/cityflow-project/CityFlow`, "
            'or use engine="builtin", which gives the same traffic without lane changing.'
        ) from None


def require_safe_flows(network: RoadNetwork, demand: TravelDemand, interval: float) -> None:
    """Refuse the flows on which CityFlow aborts the process."""
    for index, flow in enumerate(demand.flows):
        place, vehicle = f"{demand.name}: flow {index}", flow.vehicle
        if flow.interval < 1 and flow.start_time != flow.end_time:
            raise ValueError(f'{place}: CityFlow aborts on an interval below 1 s. Use engine="builtin".')
        top = vehicle.max_speed
        room_to_stop = top * top / (2 * vehicle.max_neg_acc) + 2 * top * interval + vehicle.min_gap
        for lane in demand.dead_ends.get(flow.route, ()):
            if network.tracks["length"][lane] < room_to_stop or vehicle.min_gap < 0.1:
                raise ValueError(
                    f"{place}: no lane link continues the route from lane {network.track_ids[lane]!r}, "
                    "and its vehicles may not stop there in time, which makes CityFlow abort"
                )


def _with_change_phases(network: RoadNetwork, node: formats.Boundary) -> formats.Boundary:
    if not isinstance(node, formats.Intersection):
        return node
    added = [
        formats.Phase(1, sorted(served)) for served in network.change_phases[network.light_index[node.id]]
    ]
    return replace(node, traffic_light=formats.TrafficLight([*node.traffic_light.lightphases, *added]))


def open_cityflow(
    network: RoadNetwork, flows: list[formats.Flow], interval: float, fixed_plan: bool, lane_change: bool
) -> Any:
    """A `cityflow.Engine` that is never destroyed. It reads checked, rewritten copies of the files."""
    cityflow, roadnet = import_cityflow(), network.roadnet
    if not fixed_plan:
        roadnet = replace(
            roadnet, intersections=[_with_change_phases(network, node) for node in roadnet.intersections]
        )
    with tempfile.TemporaryDirectory() as folder:
        config = formats.Config(
            interval, 0, f"{folder}/", "roadnet", "flow", not fixed_plan, False, lane_change
        )
        for name, content in (("config", config), ("roadnet", roadnet), ("flow", flows)):
            Path(folder, name).write_bytes(msgspec.json.encode(content))
        engine = cityflow.Engine(f"{folder}/config", thread_num=1)
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(engine))  # it must outlive the interpreter's shutdown too
    return engine


def borrow_cityflow(
    scenario: Scenario, demand: TravelDemand | None, fixed_plan: bool
) -> tuple[Instance, Callable[[], None]]:
    """An idle engine on these files or else a new one, and the function that gives it back."""
    options = (scenario.interval, fixed_plan, scenario.lane_change)
    idle = _idle[os.getpid(), scenario.roadnet, demand and demand.document, *options]
    flows = demand.flows if demand else []
    instance = idle.pop() if idle else Instance(open_cityflow(scenario.network, flows, *options))

    def give_back() -> None:
        if not (demand and demand.unroutable):  # CityFlow has disabled those flows for good
            idle.append(instance)

    return instance, give_back
