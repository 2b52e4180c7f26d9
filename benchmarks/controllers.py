"""The classical controllers on the traffic scenarios that are on this machine.

python -m benchmarks.controllers [thesis] [field] [colight] [trade-off]
"""

import sys
import time
from collections.abc import Iterator
from functools import partial

from benchmarks.tables import HAS_CITYFLOW, Row, print_table, print_versions
from rllib_pareto.pareto import Front
from rllib_pareto.traffic.baselines import SWEPT, evaluate_controllers, sweep, tune_controllers
from rllib_pareto.traffic.controllers import CONTROLLERS, THESIS_CONTROLLERS, FixedTime
from rllib_pareto.traffic.plan_search import search_plans
from rllib_pareto.traffic.scenario import datasets

COLIGHT_SETS = ["jinan_3x4", "jinan_3x4_2", "jinan_3x4_3", "hangzhou_4x4", "hangzhou_4x4_2"]
FIELD_SETS = ["hangzhou_1x1", "hangzhou_4x4", "jinan_3x4", "manhattan_16x3", "los_angeles_1x4", "atlanta_1x5"]


def here(names: list[str]) -> list[str]:
    return [name for name in names if name in datasets.local_folders() or datasets.is_downloaded(name)]


def thesis_rows() -> Iterator[Row]:
    yield ["Controller", "Engine", "`travel_time`", "`speed_score`", "`lane_exits`", "`finished`"]
    for engine in ["builtin", "cityflow"] if HAS_CITYFLOW else ["builtin"]:
        front = evaluate_controllers(
            {"scenario": "hangzhou_1x1", "protocol": "thesis", "engine": engine}, THESIS_CONTROLLERS
        )
        for label, row in zip(front.labels, front.metrics, strict=True):
            figures = "{travel_time:.4f} {speed_score:.4f} {lane_exits:.0f} {finished:.0f}".format(**row)
            yield [f"`{label}`", engine, *figures.split()]


def field_rows() -> Iterator[Row]:
    configs = {"generated 2x2": {}} | {name: {"scenario": name} for name in here(FIELD_SETS)}
    yield ["Controller", *configs]
    columns = [evaluate_controllers(config, tune_controllers(config)).metrics for config in configs.values()]
    for name, *cells in zip(CONTROLLERS, *columns, strict=True):
        yield [
            f"`{name}`",
            *(f"{cell['travel_time']:.1f}{' (g)' if cell['gridlocked'] else ''}" for cell in cells),
        ]


def colight_rows() -> Iterator[Row]:
    names, rules = here(COLIGHT_SETS), ["max_pressure", "advanced_mp", "demand"]
    yield ["Controller", *names]
    columns = [
        evaluate_controllers({"scenario": name, "protocol": "colight"}, rules).metrics for name in names
    ]
    for name, *cells in zip(rules, *columns, strict=True):
        yield [
            f"`{name}`",
            *("{colight_travel_time:.2f} ({travel_time:.2f})".format(**cell) for cell in cells),
        ]


def trade_off_rows() -> Iterator[Row]:
    config = {"protocol": "thesis", "objectives": ["waiting_ns", "waiting_ew"]}
    reference = evaluate_controllers(config, {"": FixedTime()}).points[0]
    yield ["Method", "Non-dominated points", "Hypervolume, millions", "Best `travel_time`", "CPU seconds"]
    methods = {f"`{name}`, 9 weightings": partial(sweep, config, name) for name in SWEPT}
    methods |= {f"NSGA-II, seed {seed}": partial(search_plans, config, seed=seed) for seed in range(3)}
    for label, method in methods.items():
        start = time.process_time()
        front: Front = method().non_dominated()
        figures = (
            front.hypervolume(reference) / 1e6,
            front.metrics["travel_time"].min(),
            time.process_time() - start,
        )
        yield [label, str(len(front)), *(f"{figure:.1f}" for figure in figures)]


if __name__ == "__main__":
    print_versions()
    parts = sys.argv[1:] or ["thesis", "field", "colight", "trade-off"]
    if "thesis" in parts and here(["hangzhou_1x1"]):
        print_table("Table 3.3 of da Silva (2023)", thesis_rows())
    if "field" in parts:
        print_table("Travel time of the tuned rules under `field`; (g) marks a gridlock", field_rows())
    if "colight" in parts:
        print_table("`colight_travel_time` (`travel_time`) under `colight`", colight_rows())
    if "trade-off" in parts:
        print_table("North-south against east-west", trade_off_rows())
