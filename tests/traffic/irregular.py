"""Seeded irregular scenarios, and a record of how an engine runs them.

python -m tests.traffic.irregular    # rewrites recorded.json from the real CityFlow
"""

import json
import math
import random
import tempfile
from itertools import product
from pathlib import Path

from rllib_pareto.traffic import Engine
from rllib_pareto.traffic.engines.cityflow.guards import require_safe_flows
from rllib_pareto.traffic.files.documents import Document
from rllib_pareto.traffic.network.demand import TravelDemand
from rllib_pareto.traffic.network.roads import RoadNetwork

RECORDED = Path(__file__).with_name("recorded.json")
RECORDED_SEEDS = range(6)
STEPS = 400


def point(z):
    return {"x": round(z.real, 6), "y": round(z.imag, 6)}


def position(p):
    return complex(p["x"], p["y"])


def make_road(rng, start, end, places):
    line = [places[start], places[end]]
    if rng.random() < 0.3:
        line.insert(1, (line[0] + line[1]) / 2 + (line[1] - line[0]) * rng.uniform(-0.1, 0.1) * 1j)
    width, speed = rng.choice([3, 3.3, 4]), rng.choice([8.5, 11.11, 16.67])
    return {
        "id": f"{start}>{end}",
        "startIntersection": start,
        "endIntersection": end,
        "points": [point(z) for z in line],
        "lanes": [{"width": width, "maxSpeed": speed}] * rng.randint(1, 3),
    }


def make_movement(rng, start, end, has_points):
    arriving = position(start["points"][-1]) - position(start["points"][-2])
    leaving = position(end["points"][1]) - position(end["points"][0])
    turn = math.atan2((leaving / arriving).imag, (leaving / arriving).real)
    pairs = list(product(range(len(start["lanes"])), range(len(end["lanes"]))))
    links = [{"startLaneIndex": a, "endLaneIndex": b} for a, b in pairs if rng.random() < 0.85]
    centre = position(end["points"][0])
    for link in links if has_points else ():
        before = centre + arriving / abs(arriving) * (-12 - 3j * (link["startLaneIndex"] + 0.5))
        after = centre + leaving / abs(leaving) * (12 - 3j * (link["endLaneIndex"] + 0.5))
        link["points"] = [point(before), point((before + after + centre) / 3), point(after)]
    kind = "turn_left" if turn > 0.7 else "turn_right" if turn < -0.7 else "go_straight"
    return {"type": kind, "startRoad": start["id"], "endRoad": end["id"], "laneLinks": links}


def make_node(rng, name, place, roads, is_virtual):
    incoming = [road for road in roads if road["endIntersection"] == name]
    outgoing = [road for road in roads if road["startIntersection"] == name]
    node = {"id": name, "point": point(place), "roads": [road["id"] for road in incoming + outgoing]}
    if is_virtual:
        return node | {"virtual": True}
    has_points = rng.random() < 0.4
    movements = [
        make_movement(rng, start, end, has_points)
        for start, end in product(incoming, outgoing)
        if start["startIntersection"] != end["endIntersection"]
    ]
    count = rng.choice([1, 2, 3, 4, 6, 8])
    served = [[i for i in range(len(movements)) if count == 1 or rng.random() < 0.55] for _ in range(count)]
    if count > 1 and rng.random() < 0.5:
        served.insert(rng.randrange(count), [])
    phases = [{"time": rng.choice([4, 7.5, 20]), "availableRoadLinks": links} for links in served]
    light = {"lightphases": phases}
    return node | {
        "virtual": False,
        "width": rng.choice([4, 10, 15]),
        "roadLinks": movements,
        "trafficLight": light,
    }


def make_roadnet(rng):
    columns, rows, spacing = rng.randint(1, 3), rng.randint(1, 3), rng.choice([70, 120, 200])
    jitter = rng.choice([0, 0.12]) * spacing  # even grids have the ties in routes and crossings
    cells = list(product(range(columns + 2), range(rows + 2)))
    inner = {f"n{x}_{y}" for x, y in cells if 0 < x <= columns and 0 < y <= rows}
    places = {
        f"n{x}_{y}": complex(
            x * spacing + rng.uniform(-jitter, jitter), y * spacing + rng.uniform(-jitter, jitter)
        )
        for x, y in cells
    }
    roads = []
    for (x, y), (dx, dy) in product(cells, [(1, 0), (0, 1)]):
        a, b = f"n{x}_{y}", f"n{x + dx}_{y + dy}"
        if (a in inner or b in inner) and rng.random() < 0.88:
            roads += [make_road(rng, a, b, places), make_road(rng, b, a, places)]
    nodes = [make_node(rng, name, place, roads, name not in inner) for name, place in places.items()]
    return {"intersections": [node for node in nodes if node["roads"]], "roads": roads}


def make_vehicle(rng):
    brake, accel = rng.choice([3.5, 4.5, 6]), rng.choice([1.2, 2, 3])
    return {
        "length": rng.choice([4, 5, 12]),
        "width": 2,
        "minGap": rng.choice([1, 2.5]),
        "maxSpeed": rng.choice([7, 11.11, 16.67]),
        "headwayTime": rng.choice([1, 1.5, 2]),
        "maxPosAcc": accel,
        "usualPosAcc": accel * rng.choice([0.5, 1]),
        "maxNegAcc": brake,
        "usualNegAcc": brake * rng.choice([0.5, 1]),
    }


def document(content):
    return Document("test", json.dumps(content).encode())


def make_flows(rng, roadnet, interval, keep_unroutable):
    """Routes name two or three roads anywhere, so most have gaps. Those that crash CityFlow are left out."""
    network, names = RoadNetwork(document(roadnet)), [road["id"] for road in roadnet["roads"]]
    vehicles, flows = [make_vehicle(rng) for _ in range(3)], []
    for _ in range(150):
        flow = {"vehicle": rng.choice(vehicles), "route": rng.sample(names, rng.choice([2, 2, 3]))}
        flow |= {"interval": rng.choice([3, 7.3, 15, 30]), "startTime": rng.randrange(60)}
        flow["endTime"] = rng.choice([-1, flow["startTime"], 150])
        demand = TravelDemand(document([flow]), network)
        if demand.unroutable:
            flows += [flow] if keep_unroutable else []
            continue
        try:
            require_safe_flows(network, demand, interval)
        except ValueError:
            continue
        (roads,) = demand.roads.values()
        if len(set(roads)) == len(roads) or rng.random() < 0.5:
            flows.append(flow)
    return flows[:30]


def write_scenario(folder, roadnet, flows, **config):
    """Write the three files, and return the config's path."""
    config = {
        "interval": 1.0,
        "seed": 0,
        "dir": f"{folder}/",
        "roadnetFile": "roadnet.json",
        "flowFile": "flow.json",
        "rlTrafficLight": True,
        "saveReplay": False,
    } | config
    for name, content in [("roadnet", roadnet), ("flow", flows), ("config", config)]:
        Path(folder, f"{name}.json").write_text(json.dumps(content))
    return Path(folder, "config.json")


def write_irregular(folder, seed, keep_unroutable=False):
    """Odd seeds step by 0.5 s, and every fourth follows the roadnet's own plans."""
    rng, interval = random.Random(seed), 0.5 if seed % 2 else 1.0
    roadnet = make_roadnet(rng)
    flows = make_flows(rng, roadnet, interval, keep_unroutable)
    return write_scenario(
        folder, roadnet, flows, interval=interval, seed=seed - 3, rlTrafficLight=seed % 4 != 2
    )


def drive(engine, config_file, steps=STEPS):
    """Step under a random phase schedule, yielding after each step."""
    config, rng = json.loads(config_file.read_text()), random.Random(0)
    nodes = json.loads(config_file.with_name("roadnet.json").read_text())["intersections"]
    lights = {node["id"]: len(node["trafficLight"]["lightphases"]) for node in nodes if not node["virtual"]}
    for step in range(steps):
        for name, count in lights.items():
            if config["rlTrafficLight"] and rng.random() < 0.08:
                engine.set_tl_phase(name, rng.randrange(count))
        engine.next_step()
        yield step


def largest_difference(config_file, steps=STEPS):
    """Between the two engines, over every vehicle's speed and position at every step."""
    ours, real = (Engine(config_file, engine=name) for name in ("builtin", "cityflow"))
    largest = 0.0
    for _ in zip(drive(ours, config_file, steps), drive(real, config_file, steps), strict=True):
        if ours.get_lane_vehicles() != real.get_lane_vehicles() or ours.get_vehicles() != real.get_vehicles():
            return math.inf
        for query in (Engine.get_vehicle_speed, Engine.get_vehicle_distance):
            theirs = query(real)
            largest = max([largest, *(abs(value - theirs[name]) for name, value in query(ours).items())])
    return max(largest, abs(ours.get_average_travel_time() - real.get_average_travel_time()))


def record(seed, engine_name):
    """Every 50 steps: the vehicle count, the sums of their speeds and positions, and the travel time."""
    with tempfile.TemporaryDirectory() as folder:
        config_file = write_irregular(folder, seed)
        engine = Engine(config_file, engine=engine_name)
        return [
            [
                engine.get_vehicle_count(),
                round(sum(engine.get_vehicle_speed().values()), 8),
                round(sum(engine.get_vehicle_distance().values()), 8),
                round(engine.get_average_travel_time(), 8),
            ]
            for step in drive(engine, config_file)
            if step % 50 == 49
        ]


if __name__ == "__main__":
    lines = [json.dumps(record(seed, "cityflow")) for seed in RECORDED_SEEDS]
    RECORDED.write_text("[\n" + ",\n".join(lines) + "\n]\n")
