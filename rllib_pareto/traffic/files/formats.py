"""CityFlow's config, roadnet and flow files as checked structures. Unknown fields are ignored."""

from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta

from rllib_pareto.traffic import limits
from rllib_pareto.traffic.files.documents import Document, located

T = TypeVar("T")

# The bounds also keep out NaN and infinity.
Coordinate = Annotated[float, Meta(ge=-1e8, le=1e8)]
Positive = Annotated[float, Meta(ge=1e-3, le=1e4)]
NonNegative = Annotated[float, Meta(ge=0, le=1e4)]
Duration = Annotated[float, Meta(ge=0, le=1e12)]
Index = Annotated[int, Meta(ge=0)]
Seed = Annotated[int, Meta(ge=-(2**31), lt=2**31)]
StepLength = Annotated[float, Meta(ge=0.01, le=60)]
Turn = Literal["go_straight", "turn_left", "turn_right"]
Name = Annotated[str, Meta(min_length=1)]


class _Item(msgspec.Struct, rename="camel", frozen=True, gc=False):
    pass


class Config(_Item, frozen=True):
    interval: StepLength
    seed: Seed
    dir: str
    roadnet_file: Name
    flow_file: Name
    rl_traffic_light: bool
    save_replay: bool
    lane_change: bool = False
    roadnet_log_file: str = ""
    replay_log_file: str = ""


class Point(_Item, frozen=True):
    x: Coordinate
    y: Coordinate


class RoadLane(_Item, frozen=True):
    width: NonNegative
    max_speed: Positive


class Road(_Item, frozen=True):
    id: Name
    start_intersection: str
    end_intersection: str
    points: Annotated[list[Point], Meta(min_length=2)]
    lanes: Annotated[list[RoadLane], Meta(min_length=1)]


class LaneLink(_Item, frozen=True):
    start_lane_index: Index
    end_lane_index: Index
    points: list[Point] = []


class RoadLink(_Item, frozen=True):
    type: Turn
    start_road: str
    end_road: str
    lane_links: list[LaneLink]


class Phase(_Item, frozen=True):
    time: Duration
    available_road_links: list[Index]


class TrafficLight(_Item, frozen=True):
    lightphases: Annotated[list[Phase], Meta(min_length=1, max_length=limits.PHASES_PER_INTERSECTION)]


class Boundary(_Item, frozen=True):
    """A virtual intersection, and what every intersection has."""

    id: Name
    point: Point
    roads: Annotated[list[str], Meta(max_length=limits.ROADS_PER_INTERSECTION)]
    virtual: bool


class Intersection(Boundary, frozen=True):
    width: NonNegative
    road_links: Annotated[list[RoadLink], Meta(max_length=limits.LINKS_PER_INTERSECTION)]
    traffic_light: TrafficLight


class Roadnet(_Item, frozen=True):
    intersections: list[Boundary]
    roads: list[Road]


class Vehicle(_Item, frozen=True, omit_defaults=True):
    length: Positive
    width: NonNegative
    min_gap: NonNegative
    max_speed: Positive
    headway_time: NonNegative
    max_pos_acc: Positive
    usual_pos_acc: Positive
    max_neg_acc: Positive
    usual_neg_acc: Positive
    vehicle_class: Name = msgspec.field(default="car", name="class")  # CityFlow itself ignores it


class Flow(_Item, frozen=True):
    vehicle: Vehicle
    route: tuple[str, ...]
    interval: Annotated[float, Meta(gt=0, le=1e12)]
    start_time: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    end_time: Annotated[int, Meta(ge=-1, lt=2**31)] = -1


def convert(value: Any, kind: type[T], place: str) -> T:
    """Check plain data against a type. `50.0` and `"50"` both count as the integer 50."""
    with located(place):
        return msgspec.convert(value, kind, strict=False)


def read_config(document: Document) -> Config:
    return convert(document.parse(), Config, document.name)


def read_flows(document: Document) -> list[Flow]:
    return convert(document.parse(), list[Flow], document.name)


def read_roadnet(document: Document) -> Roadnet:
    content = document.parse()
    roadnet = convert(content, Roadnet, document.name)
    for index, node in enumerate(roadnet.intersections):
        if not node.virtual:
            place = f"{document.name}: intersection {node.id!r}"
            roadnet.intersections[index] = convert(content["intersections"][index], Intersection, place)
    return roadnet
