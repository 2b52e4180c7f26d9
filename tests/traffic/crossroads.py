"""One intersection with round numbers, on which results can be worked out by hand.

Lanes are 285 m long and the straight links 30 m. A car gains 2 m/s a second up to 10 m/s, so a free one has
covered 25 + 10 (t - 5) m after t >= 5 s. Phase 0 serves right turns only, phase 1 (action 0) east-west
straight, and phase 2 (action 1) north-south straight.
"""

from rllib_pareto.traffic import SignalControl
from rllib_pareto.traffic.scenario.generator import Grid, generate_roadnet
from tests.traffic.irregular import write_scenario

CENTRE = "intersection_1_1"
EASTWARD = ["road_0_1_0", "road_1_1_0"]
NORTHWARD = ["road_1_0_1", "road_1_1_1"]
CAR = {
    "length": 5,
    "width": 2,
    "minGap": 2.5,
    "maxSpeed": 10,
    "headwayTime": 2,
    "maxPosAcc": 2,
    "usualPosAcc": 2,
    "maxNegAcc": 4.5,
    "usualNegAcc": 4.5,
}


THESIS = {"protocol": "thesis"}  # no signal rules, and the flows exactly as they are written


def thesis_task(env_config=None):
    return SignalControl(THESIS | (env_config or {}))


def grid_roadnet(rows=1, columns=1, **options):
    return generate_roadnet(Grid(rows, columns, speed_limit=10.0, **options)).parse()


def node(roadnet, name=CENTRE):
    return next(node for node in roadnet["intersections"] if node["id"] == name)


def car(route, time=0):
    return {"vehicle": dict(CAR), "route": list(route), "interval": 1, "startTime": time, "endTime": time}


def stream(route, interval):
    return car(route) | {"interval": interval, "endTime": -1}


def write(folder, flows, roadnet=None, **config):
    return write_scenario(folder, roadnet or grid_roadnet(), flows, **config)


def without_road(roadnet, *names):
    """Remove roads and the movements that use them, then the phases that serve nothing new."""
    roadnet["roads"] = [road for road in roadnet["roads"] if road["id"] not in names]
    for each in roadnet["intersections"]:
        each["roads"] = [road for road in each["roads"] if road not in names]
        if not each["virtual"]:
            links = each["roadLinks"]
            kept = [
                i for i, link in enumerate(links) if not {link["startRoad"], link["endRoad"]} & set(names)
            ]
            each["roadLinks"] = [links[i] for i in kept]
            served = dict.fromkeys(
                tuple(kept.index(i) for i in phase["availableRoadLinks"] if i in kept)
                for phase in each["trafficLight"]["lightphases"]
            )
            each["trafficLight"]["lightphases"] = [
                {"time": 30, "availableRoadLinks": list(s)} for s in served
            ]
    return roadnet
