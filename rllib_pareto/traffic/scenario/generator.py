"""Seeded grid scenarios, in CityFlow's file formats."""

import math
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from rllib_pareto.traffic import limits
from rllib_pareto.traffic.files import formats
from rllib_pareto.traffic.files.documents import Document

Cell = tuple[int, int]
Share = Annotated[float, Meta(ge=0, le=1)]
Spacing = Annotated[float, Meta(ge=100, le=10_000)]

EAST, NORTH, WEST, SOUTH = range(4)
_STEPS = {EAST: (1, 0), NORTH: (0, 1), WEST: (-1, 0), SOUTH: (0, -1)}
_LEFT, _STRAIGHT, _RIGHT = 1, 0, 3  # quarter turns anticlockwise
_TURNS = {_LEFT: "turn_left", _STRAIGHT: "go_straight", _RIGHT: "turn_right"}  # in lane order
_GREENS = [
    *([(heading, turn), (heading + 2, turn)] for turn in (_STRAIGHT, _LEFT) for heading in (EAST, NORTH)),
    *([(heading, _STRAIGHT), (heading, _LEFT)] for heading in (EAST, WEST, NORTH, SOUTH)),
]
LANE_WIDTH = 3.5
BUS = "bus"


class Grid(msgspec.Struct, frozen=True):
    """A grid of four-arm intersections with eight greens each, and its traffic."""

    rows: Annotated[int, Meta(ge=1)] = 2
    columns: Annotated[int, Meta(ge=1)] = 2
    seed: Annotated[int, Meta(ge=0)] = 0
    spacing: Spacing | Annotated[tuple[Spacing, ...], Meta(min_length=1)] = 300.0  # several are used in turn
    lanes: Annotated[int, Meta(ge=1, le=3)] = 1  # per movement
    speed_limit: Annotated[float, Meta(ge=1, le=50)] = 11.11
    seconds: Annotated[int, Meta(ge=1, le=limits.STEPS)] = 3600
    vehicles_per_hour: Annotated[float, Meta(ge=0, le=1e5)] = 550.0  # per entry road, on average
    imbalance: Share = 0.3  # east-west entries get this share more, north-south ones this share less
    peak: Share = 0.3  # the rate rises from this share below its mean to this share above, and falls again
    left_share: Share = 0.15
    right_share: Share = 0.15
    bus_headway: Annotated[int, Meta(ge=10, le=limits.STEPS)] | None = None  # seconds, each way on one street

    def __post_init__(self) -> None:
        if self.left_share + self.right_share >= 1:
            raise ValueError("left_share and right_share must add up to less than 1")
        limits.require_at_most(self.rows * self.columns * 36 * self.lanes**2, limits.LINKS, "lane links")
        expected = 2 * (self.rows + self.columns) * self.vehicles_per_hour * self.seconds / 3600
        limits.require_at_most(expected, limits.LISTED_VEHICLES, "generated vehicles")

    def is_signalised(self, cell: Cell) -> bool:
        return 1 <= cell[0] <= self.columns and 1 <= cell[1] <= self.rows

    def roads(self) -> Iterator[tuple[Cell, int]]:
        """Each road's first cell and heading."""
        for x, y, heading in product(range(self.columns + 2), range(self.rows + 2), _STEPS):
            if self.is_signalised((x, y)) or self.is_signalised(_next((x, y), heading)):
                yield (x, y), heading

    def entries(self) -> list[tuple[str, int]]:
        """The id and the heading of each road on which traffic enters."""
        return [
            (_road_id(cell, heading), heading)
            for cell, heading in self.roads()
            if not self.is_signalised(cell)
        ]


def _next(cell: Cell, heading: int) -> Cell:
    step_x, step_y = _STEPS[heading % 4]
    return cell[0] + step_x, cell[1] + step_y


@lru_cache(maxsize=2**14)  # routes name each road thousands of times
def _road_id(cell: Cell, heading: int) -> str:
    return f"road_{cell[0]}_{cell[1]}_{heading % 4}"


def _node_id(cell: Cell) -> str:
    return f"intersection_{cell[0]}_{cell[1]}"


def _point(grid: Grid, cell: Cell) -> formats.Point:
    """The first intersection is at the origin."""
    gaps = grid.spacing if isinstance(grid.spacing, tuple) else (grid.spacing,)
    x, y = (place // len(gaps) * sum(gaps) + sum(gaps[: place % len(gaps)]) - gaps[0] for place in cell)
    return formats.Point(round(x, 6), round(y, 6))


def _road(grid: Grid, cell: Cell, heading: int) -> formats.Road:
    end, lanes = _next(cell, heading), [formats.RoadLane(LANE_WIDTH, grid.speed_limit)] * 3 * grid.lanes
    points = [_point(grid, cell), _point(grid, end)]
    return formats.Road(_road_id(cell, heading), _node_id(cell), _node_id(end), points, lanes)


def _movement(grid: Grid, cell: Cell, heading: int, turn: int) -> formats.RoadLink:
    first = list(_TURNS).index(turn) * grid.lanes
    links = [
        formats.LaneLink(*lanes) for lanes in product(range(first, first + grid.lanes), range(3 * grid.lanes))
    ]
    start, end = _road_id(_next(cell, heading + 2), heading), _road_id(cell, heading + turn)
    return formats.RoadLink(_TURNS[turn], start, end, links)  # type: ignore[arg-type]


def signalised_intersection(
    node: formats.Boundary,
    most_lanes: int,
    links: list[formats.RoadLink],
    always_green: list[int],
    greens: list[list[int]],
) -> formats.Intersection:
    """Its light has a clearance phase and then the greens, which list positions in `links`."""
    phases = [formats.Phase(30.0, sorted(always_green + green)) for green in greens]
    return formats.Intersection(
        node.id,
        node.point,
        node.roads,
        node.virtual,
        width=most_lanes * LANE_WIDTH + 4.5,
        road_links=links,
        traffic_light=formats.TrafficLight([formats.Phase(5.0, always_green), *phases]),
    )


def _node(grid: Grid, cell: Cell, roads: list[str]) -> formats.Boundary:
    if not grid.is_signalised(cell):
        return formats.Boundary(_node_id(cell), _point(grid, cell), roads, virtual=True)
    movements = list(product(_STEPS, _TURNS))
    rights = [index for index, (_, turn) in enumerate(movements) if turn == _RIGHT]
    return signalised_intersection(
        formats.Boundary(_node_id(cell), _point(grid, cell), roads, virtual=False),
        most_lanes=3 * grid.lanes,
        links=[_movement(grid, cell, *movement) for movement in movements],
        always_green=rights,
        greens=[[movements.index(pair) for pair in green] for green in _GREENS],
    )


@lru_cache(maxsize=4)
def generate_roadnet(grid: Grid) -> Document:
    touching: dict[Cell, list[str]] = {}
    for cell, heading in grid.roads():
        for end in (cell, _next(cell, heading)):
            touching.setdefault(end, []).append(_road_id(cell, heading))
    nodes = [_node(grid, cell, roads) for cell, roads in sorted(touching.items())]
    roadnet = formats.Roadnet(nodes, [_road(grid, *road) for road in grid.roads()])
    return Document("generated roadnet", msgspec.json.encode(roadnet))


def arrival_times(grid: Grid, heading: int, random: np.random.Generator) -> np.ndarray:
    """Poisson arrivals whose rate peaks half way through."""
    side = 1 + grid.imbalance if heading in (EAST, WEST) else 1 - grid.imbalance
    seconds = np.arange(grid.seconds)
    profile = 1 - grid.peak * np.cos(2 * math.pi * seconds / grid.seconds)
    return np.repeat(seconds, random.poisson(grid.vehicles_per_hour / 3600 * side * profile))


def _route(grid: Grid, cell: Cell, heading: int, random: np.random.Generator) -> tuple[str, ...]:
    """A random walk to the edge. It never heads back the way it came, so it has no loop."""
    backwards, route = (heading + 2) % 4, [_road_id(cell, heading)]
    while grid.is_signalised(cell := _next(cell, heading)):
        draw = random.random()
        turn = _LEFT if draw < grid.left_share else _RIGHT if draw >= 1 - grid.right_share else _STRAIGHT
        if (heading + turn) % 4 != backwards:
            heading = (heading + turn) % 4
        route.append(_road_id(cell, heading))
    return tuple(route)


def single_trip(route: tuple[str, ...], time: int, speed_limit: float) -> formats.Flow:
    car = formats.Vehicle(5.0, 2.0, 2.5, speed_limit, 2.0, 2.0, 2.0, 4.5, 4.5)
    return formats.Flow(car, route, 2.0, time, time)


def bus_times(grid: Grid, random: np.random.Generator) -> np.ndarray:
    """One direction's timetable. It starts at a random time, so that no plan can rely on the clock."""
    assert grid.bus_headway is not None
    return np.arange(random.integers(min(grid.bus_headway, grid.seconds)), grid.seconds, grid.bus_headway)


def _buses(grid: Grid, random: np.random.Generator) -> Iterator[formats.Flow]:
    """They drive straight along the middle row, in both directions."""
    bus = formats.Vehicle(12.0, 2.5, 2.5, grid.speed_limit, 2.0, 1.2, 1.2, 4.0, 4.0, BUS)
    row, columns = (grid.rows + 1) // 2, range(grid.columns + 2)
    for heading, starts in ((EAST, columns[:-1]), (WEST, columns[:0:-1])):
        route = tuple(_road_id((column, row), heading) for column in starts)
        yield from (formats.Flow(bus, route, 2.0, time, time) for time in bus_times(grid, random).tolist())


@lru_cache(maxsize=16)
def generate_flow(grid: Grid) -> Document:
    random = np.random.default_rng(grid.seed)
    flows = [
        single_trip(_route(grid, cell, heading, random), time, grid.speed_limit)
        for cell, heading in grid.roads()
        if not grid.is_signalised(cell)
        for time in arrival_times(grid, heading, random).tolist()
    ]
    if grid.bus_headway:
        flows += _buses(grid, random)
    flows.sort(key=lambda flow: flow.start_time)
    return Document(f"generated flow {grid.seed}", msgspec.json.encode(flows))


def write_scenario(grid: Grid, folder: Path) -> Path:
    return write_files(folder, generate_roadnet(grid).content, generate_flow(grid).content, {})


def write_files(folder: Path, roadnet: bytes, flow: bytes, more: Mapping[str, bytes]) -> Path:
    """Write a roadnet, a flow, `more` by name, and a config that CityFlow loads too. Returns its path."""
    prefix = f"{folder.absolute()}/"
    config = formats.Config(
        1.0, 0, prefix, "roadnet.json", "flow.json", True, False, False, "replay_roadnet.json", "replay.txt"
    )
    files = {
        folder / config.roadnet_file: roadnet,
        folder / config.flow_file: flow,
        folder / "config.json": msgspec.json.format(msgspec.json.encode(config)),
        **{folder / name: content for name, content in more.items()},
    }
    for path in filter(Path.exists, files):
        raise FileExistsError(f"{path} exists already. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        path.write_bytes(content)
    return folder / "config.json"
