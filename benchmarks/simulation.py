"""The built-in traffic engine beside the real CityFlow: speed, agreement, scaling and the signal rules.

python -m benchmarks.simulation [speed] [episodes] [agreement] [scaling] [rules] [--scenarios NAME ...]
"""

import argparse
import multiprocessing
import resource
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from benchmarks.tables import HAS_CITYFLOW, Row, cpu_milliseconds, print_table, print_versions, spread
from rllib_pareto.traffic import Engine, SignalControl
from rllib_pareto.traffic.controllers import act_on_observations
from rllib_pareto.traffic.engines.cityflow.guards import open_cityflow
from rllib_pareto.traffic.files import formats
from rllib_pareto.traffic.scenario import Scenario, datasets, load_scenario

STEPS = 3600


def compare(runs: list[Callable[[], Any]], repeats: int) -> Row:
    """Time the runs in turn. Each after the first is also given as a multiple of the first."""
    runs[0]()
    ours, *peers = map(
        list, zip(*([cpu_milliseconds(run) for run in runs] for _ in range(repeats)), strict=True)
    )
    cells = [spread(ours, 1)]
    for peer in peers:
        cells += [spread(peer), spread([theirs / own for theirs, own in zip(peer, ours, strict=True)], 1)]
    return cells


def scenarios(wanted: list[str] | None) -> dict[str, Scenario]:
    """The default grid, and the named scenarios that are on this machine."""
    names = [*datasets.local_folders(), *filter(datasets.is_downloaded, datasets.DATASETS)]
    names = [name for name in names if not load_scenario(name).is_sumo]
    named = {name: load_scenario(name) for name in names if not wanted or name in wanted}
    return {"generated 2x2": load_scenario()} | named


def run_steps(engine: Any, changes: dict[int, list[tuple[str, int]]]) -> None:
    engine.reset(True)
    for step in range(STEPS):
        for change in changes.get(step, ()):
            engine.set_tl_phase(*change)
        engine.next_step()


def bare_cityflow(scenario: Scenario, flows: list[formats.Flow], fixed_plan: bool) -> Any:
    return open_cityflow(scenario.network, flows, scenario.interval, fixed_plan, lane_change=False)


def next_step_rows(repeats: int, wanted: list[str] | None) -> Iterator[Row]:
    yield ["Scenario", "Built-in, ms", *(["CityFlow, ms", "Ratio"] if HAS_CITYFLOW else [])]
    for name, scenario in scenarios(wanted).items():
        with tempfile.TemporaryDirectory() as folder:
            config = formats.Config(1.0, 0, f"{folder}/", "roadnet", "flow", False, False)
            Path(folder, "config").write_bytes(msgspec.json.encode(config))
            Path(folder, "roadnet").write_bytes(scenario.roadnet.content)
            Path(folder, "flow").write_bytes(scenario.flow.content)
            engines = [
                Engine(Path(folder, "config")),
                *([bare_cityflow(scenario, scenario.demand().flows, True)] if HAS_CITYFLOW else []),
            ]
        yield [name, *compare([partial(run_steps, engine, {}) for engine in engines], repeats)]


def demand_episode(task: SignalControl) -> list[Any]:
    """Run `demand`, and return its actions."""
    observations, actions = task.reset(0), []
    for _ in range(task.horizon):
        actions.append(act_on_observations("demand", observations))
        observations, _, _ = task.step(actions[-1])
    return actions


def replay_episode(task: SignalControl, actions: list[Any]) -> None:
    task.reset(1)  # or the last run's draw of fresh traffic would be used again
    task.reset(0)
    for action in actions:
        task.step(action)
    task.metrics()


def actions_and_phase_changes(task: SignalControl) -> tuple[list[Any], dict[int, list[tuple[str, int]]]]:
    shown = [[0] * len(task.network.intersections)]
    task.watchers.append(lambda simulation: shown.append(simulation.phases.tolist()))
    actions = demand_episode(task)
    task.watchers.clear()
    names = list(task.network.light_index)
    return actions, {
        step: [
            (name, new)
            for name, old, new in zip(names, shown[step], shown[step + 1], strict=True)
            if old != new
        ]
        for step in range(STEPS)
    }


def listed_flows(task: SignalControl) -> list[formats.Flow]:
    """The current episode's vehicles, as the entries of a flow file."""
    flows, trips = task.simulation.demand.flows, task.simulation.state.trips[["flow", "step"]].tolist()
    return [replace(flows[flow], interval=2.0, start_time=step, end_time=step) for flow, step in trips]


def episode_rows(repeats: int, wanted: list[str] | None) -> Iterator[Row]:
    peers = ["Env on CityFlow, ms", "Ratio", "CityFlow's steps alone, ms", "Ratio"]
    yield ["Scenario", "Env on built-in, ms", *(peers if HAS_CITYFLOW else [])]
    for name, scenario in scenarios(wanted).items():
        config = {"scenario": {} if scenario.grid else name}
        task = SignalControl(config)
        actions, changes = actions_and_phase_changes(task)
        runs = [partial(replay_episode, task, actions)]
        if HAS_CITYFLOW:
            runs.append(partial(replay_episode, SignalControl(config | {"engine": "cityflow"}), actions))
            runs.append(partial(run_steps, bare_cityflow(scenario, listed_flows(task), False), changes))
        yield [name, *compare(runs, repeats)]


def agreement_rows(networks: int) -> Iterator[Row]:
    from tests.traffic.irregular import largest_difference, write_irregular

    yield ["Irregular networks", "Agreeing to 1e-6", "Largest difference"]
    differences = []
    for seed in range(networks):
        with tempfile.TemporaryDirectory() as folder:
            differences.append(largest_difference(write_irregular(folder, seed)))
    yield [str(networks), str(sum(difference < 1e-6 for difference in differences)), f"{max(differences):g}"]


def audit_rows(networks: int) -> Iterator[Row]:
    """The tests' audit, on more networks. A breach raises."""
    from tests.traffic.test_rules import audit_random_task

    yield ["Engine", "Random tasks without a breach", "Of them, with a red of exactly `max_red`"]
    for engine in ["builtin", "cityflow"] if HAS_CITYFLOW else ["builtin"]:
        with tempfile.TemporaryDirectory() as folder:
            shares = [audit_random_task(Path(folder), 1000 + seed, engine) for seed in range(networks)]
        yield [engine, str(sum(share > 0 for share in shares)), str(shares.count(1))]


def scaling_row(size: int, repeats: int) -> Row:
    demand_episode(SignalControl({"scenario": {"rows": 1, "columns": 1, "seed": 1}}))  # loads the kernels
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    task = SignalControl({"scenario": {"rows": size, "columns": size}, "protocol": "thesis"})
    set_up, running = time.process_time() - start, []
    task.watchers.append(lambda simulation: running.append(len(simulation.running)))
    actions = demand_episode(task)
    task.watchers.clear()
    times = [cpu_milliseconds(partial(replay_episode, task, actions)) for _ in range(repeats)]
    megabytes = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    return [
        f"{size}x{size}",
        f"{task.network.lane_count:,}",
        f"{task.metrics()['spawned']:,.0f}",
        f"{max(running):,}",
        f"{set_up:.1f}",
        spread(times),
        f"{statistics.median(times) * 1e6 / sum(running):.0f}",
        f"{megabytes:.0f}",
    ]


def scaling_rows(repeats: int) -> Iterator[Row]:
    yield [
        "Grid",
        "Lanes",
        "Trips",
        "Most running",
        "Set-up, s",
        "Episode, ms",
        "ns a vehicle-step",
        "Added MB",
    ]
    for size in (3, 10, 20, 30):
        with ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn")
        ) as process:  # for its own peak memory
            yield process.submit(scaling_row, size, repeats).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["scaling", "speed", "episodes", "agreement", "rules"])
    parser.add_argument("--scenarios", nargs="*", help="By default all that are on this machine.")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--networks", type=int, default=100)
    arguments = parser.parse_args()
    print_versions()
    if "scaling" in arguments.parts:
        print_table("Generated grids", scaling_rows(arguments.repeats))
    if "speed" in arguments.parts:
        print_table("3,600 calls of `next_step()`", next_step_rows(arguments.repeats, arguments.scenarios))
    if "episodes" in arguments.parts:
        print_table("A whole env episode", episode_rows(arguments.repeats, arguments.scenarios))
    if "agreement" in arguments.parts and HAS_CITYFLOW:
        print_table("Agreement with CityFlow", agreement_rows(arguments.networks))
    if "rules" in arguments.parts:
        print_table("Audit of the signal rules", audit_rows(arguments.networks))


if __name__ == "__main__":
    main()
