"""The classical controllers on the traffic scenarios that are on this machine.

python -m benchmarks.controllers
"""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.tables import HAS_CITYFLOW, Row, print_table, print_versions, spread
from rllib_pareto.pareto import Front
from rllib_pareto.traffic.baselines import PROTOCOLS, SWEPT, evaluate_controllers, sweep
from rllib_pareto.traffic.controllers import Demand, FixedTime, MaxPressure, Random, Sotl
from rllib_pareto.traffic.plan_search import search_plans
from rllib_pareto.traffic.scenario import datasets

CITY_SETTINGS = {"decision_interval": 15, "clearance": 5, "phases": 4}
CONTROLLERS = {
    "`fixed_time`": FixedTime(),
    "`sotl`": Sotl(),
    "`max_pressure`": MaxPressure(),
    "`max_pressure`, queues": MaxPressure(queues=True),
    **{f"`demand`, share {share}": Demand(share) for share in (0.1, 0.3, 0.6)},
}


def env_configs() -> dict[str, dict[str, Any]]:
    here = [
        name for name in datasets.DATASETS if name in datasets.local_folders() or datasets.is_downloaded(name)
    ]
    named = {name: {"scenario": name} | ({} if name == "hangzhou_1x1" else CITY_SETTINGS) for name in here}
    return {"generated 2x2": {}} | named


def thesis_rows() -> Iterator[Row]:
    yield ["Controller", "Engine", "`travel_time`", "`speed_score`", "`lane_exits`", "`finished`"]
    env_config, controllers = PROTOCOLS["thesis"]
    for engine in ["builtin", "cityflow"] if HAS_CITYFLOW else ["builtin"]:
        front = evaluate_controllers(env_config | {"scenario": "hangzhou_1x1", "engine": engine}, controllers)
        for label, row in zip(front.labels, front.metrics, strict=True):
            figures = "{travel_time:.4f} {speed_score:.4f} {lane_exits:.0f} {finished:.0f}".format(**row)
            yield [f"`{label}`", engine, *figures.split()]


def travel_time_rows() -> Iterator[Row]:
    configs = env_configs()
    yield ["Controller", *configs]
    columns = [
        evaluate_controllers(config, CONTROLLERS).metrics["travel_time"] for config in configs.values()
    ]
    for label, *times in zip(CONTROLLERS, *columns, strict=True):
        yield [label, *(f"{seconds:.2f}" for seconds in times)]
    row = ["`random`, seeds 0 to 4"]
    for config in configs.values():
        runs = [evaluate_controllers(config, {"": Random()}, seed=seed) for seed in range(5)]
        row.append(spread([front.metrics[0]["travel_time"] for front in runs]))
    yield row


def trade_off_rows() -> Iterator[Row]:
    config = {"objectives": ["waiting_ns", "waiting_ew"]}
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
    if "hangzhou_1x1" in env_configs():
        print_table("Table 3.3 of da Silva (2023)", thesis_rows())
    print_table("Travel time in seconds", travel_time_rows())
    print_table("North-south against east-west", trade_off_rows())
