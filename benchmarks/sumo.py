"""The SUMO engine against plain SUMO, PDQN on RESCO's maps, and buses. Needs the named data sets.

CPU times include SUMO's processes. Set RESCO_MAPS to some names, with commas, to run only those.
"""

import itertools
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

import rllib_pareto
from benchmarks.runs import FIRST_SEED, stages, train
from benchmarks.tables import Row, cpu_time, spread
from rllib_pareto.traffic import SignalControl
from rllib_pareto.traffic.baselines import (
    describe_settings,
    evaluate_controllers,
    run_episode,
    tune_controllers,
)
from rllib_pareto.traffic.baselines.tuning import FIRST_SEED as TUNING_SEED
from rllib_pareto.traffic.baselines.tuning import GRIDS
from rllib_pareto.traffic.controllers import CONTROLLERS, make_controller
from rllib_pareto.traffic.scenario import datasets

# The mean delay of RESCO's best learner in its best episode (Ault and Sharon, NeurIPS 2021).
_PUBLISHED = {
    "cologne1": 26.05,
    "cologne3": 23.99,
    "cologne8": 21.62,
    "ingolstadt1": 20.90,
    "ingolstadt7": 31.19,
    "ingolstadt21": 59.64,
}
_MAPS = os.environ.get("RESCO_MAPS", ",".join(_PUBLISHED)).split(",")
_LARGEST = "ingolstadt21"
_FEW_SETTINGS = {
    "max_pressure": {"queues": (False, True)},
    "max_wave": {"distance": (50.0, 200)},
    "demand": {"share": (0.3, 1)},
}
_IN_THE_RUNNING = 1.3  # a rule with more than so many times the best one's delay is scored on one seed
_BARE = """
import sys, time, libsumo
for seed in sys.stdin:
    start = time.process_time()
    libsumo.start(["sumo", *sys.argv[1:], "--seed", seed.strip()])
    for _ in range(3600):
        libsumo.simulationStep()
    libsumo.close()
    print(time.process_time() - start, flush=True)
"""


def _resco(name: str) -> dict[str, Any]:
    return {"scenario": name, "protocol": "resco", "evaluation": True}


def _arguments(name: str) -> list[str]:
    config = datasets.fetch(name) / f"{name}.sumocfg"
    return ["-c", str(config), "--time-to-teleport=-1", "--no-warnings", "--no-step-log"]


def agreement() -> Iterator[Row]:
    """`own_plan` against the trip output of plain `sumo`, on one seed"""
    yield ["Map", "`mean_delay`", "SUMO's", "`travel_time`", "SUMO's", "Largest difference"]
    for name in _MAPS:
        ours = evaluate_controllers(_resco(name), ["own_plan"], 1, FIRST_SEED).metrics[0]
        with tempfile.TemporaryDirectory() as folder:
            output = [f"--tripinfo-output={folder}/trips.xml", f"--seed={FIRST_SEED}"]
            output += ["--tripinfo-output.write-unfinished", "--tripinfo-output.write-undeparted"]
            subprocess.run([Path(sys.executable).with_name("sumo"), *_arguments(name), *output], check=True)
            trips = [trip.attrib for trip in ElementTree.parse(Path(folder, "trips.xml")).getroot()]
        pairs = [
            (ours[metric], np.mean([float(trip[key]) + float(trip["departDelay"]) for trip in trips]))
            for metric, key in (("mean_delay", "timeLoss"), ("travel_time", "duration"))
        ]
        difference = max(abs(first / second - 1) for first, second in pairs)
        yield [name, *(f"{each:.3f}" for each in itertools.chain(*pairs)), f"{difference:.3%}"]


def cost() -> Iterator[Row]:
    """CPU-ms for an hour of cologne8 with every objective, against bare libsumo under the map's programs"""
    yield ["Protocol", "Lights", "Env", "Bare libsumo", "Ratio"]
    objectives = ["delay", "stops", "waiting", "pressure", "max_wait", "fuel", "co2", "switches"]
    objectives += ["waiting_ns", "waiting_ew", "delay_passenger"]
    command, quiet = [sys.executable, "-c", _BARE, *_arguments("cologne8")], {"LIBSUMO_AS_TRACI": "quiet"}
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | quiet, **pipes) as bare:
        for protocol, rule in itertools.product(("resco", "field"), ("own_plan", "demand")):
            config = _resco("cologne8") | {"protocol": protocol, "objectives": objectives}
            with closing(SignalControl(config)) as task:
                run_episode(task, make_controller(rule))  # starts SUMO, and loads the kernels
                times = []
                for seed in range(FIRST_SEED, FIRST_SEED + 7):
                    start = cpu_time()
                    run_episode(task, make_controller(rule), seed)
                    task.metrics()
                    spent = cpu_time() - start
                    print(seed, file=bare.stdin, flush=True)
                    times.append((spent, float(bare.stdout.readline())))
            ours, theirs = 1000 * np.array(times).T
            yield [
                f"`{protocol}`",
                f"`{rule}`",
                spread([*ours]),
                spread([*theirs]),
                spread([*ours / theirs], 2),
            ]


def _rules(name: str, seeds: int) -> dict[str, float]:
    """Each rule's mean delay, with the settings that did best on one validation hour."""
    grids, best = _FEW_SETTINGS if name == _LARGEST else GRIDS, {}
    with closing(SignalControl(_resco(name) | {"observation": "queues"})) as task:
        task.use_stream("validation")
        for rule in CONTROLLERS:
            grid = grids.get(rule, {})
            settings = (dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values()))
            variants = [make_controller(rule, **each) for each in settings]
            delays = evaluate_controllers(task, dict(enumerate(variants)), 1, TUNING_SEED).metrics[
                "mean_delay"
            ]
            best[rule] = variants[delays.argmin()], delays.min()
        task.use_stream("evaluation")
        limit, scored = _IN_THE_RUNNING * min(delay for _, delay in best.values()), {}
        for rule, (controller, delay) in best.items():
            front = evaluate_controllers(task, {rule: controller}, seeds if delay < limit else 1, FIRST_SEED)
            label = f"`{rule}` {describe_settings(controller)}".strip() + (
                "" if delay < limit else " (1 seed)"
            )
            scored[label] = float(front.metrics["mean_delay"][0])
    return scored


def _mean_delay(policy: Any, name: str, seeds: int) -> float:
    agent = policy.select(minimize="mean_delay")
    front = rllib_pareto.evaluate(agent, episodes=seeds, seed=FIRST_SEED, env_config=_resco(name))
    return float(front.metrics["mean_delay"][0])


def _pdqn(name: str, seeds: int, budget: float) -> Row:
    """Its CPU time, its steps and its mean delay."""
    (run,) = stages(
        "PDQN", "CityFlow", FIRST_SEED, [budget], env_config={"scenario": name, "protocol": "resco"}
    )
    return [f"{run.cpu_seconds:.0f}", f"{run.steps:,}", f"{_mean_delay(run.policy, name, seeds):.2f}"]


def resco() -> Iterator[Row]:
    """Mean delay under `resco` on fresh seeds; PDQN has default settings and one training seed"""
    yield ["Map", "CPU-s", "Steps", "PDQN", "Pretrained", "RESCO's best", "Rules"]
    for name in _MAPS:
        seeds, budget = (3, 900) if name == _LARGEST else (5, 300)
        learned = _pdqn(name, seeds, budget)
        delays = _mean_delay(rllib_pareto.pretrained("signals"), name, seeds), _PUBLISHED[name]
        rules = sorted(_rules(name, seeds).items(), key=lambda pair: pair[1])
        listed = "; ".join(f"{label} {delay:.2f}" for label, delay in rules)
        yield [name, *learned, *(f"{delay:.2f}" for delay in delays), listed]


def buses() -> Iterator[Row]:
    """Delays on a generated 1x5 street with a bus each way every five minutes, on 10 fresh hours"""
    yield ["Controller", "All vehicles", "Buses", "Cars"]
    street = {"rows": 1, "columns": 5, "bus_headway": 300}
    env_config = {"scenario": street, "objectives": ["delay", "delay_bus"]}
    run = train("PDQN", "CityFlow", FIRST_SEED, steps=1_200_000, env_config=env_config)
    fronts = {}
    for metric in ("mean_delay", "mean_delay_bus"):
        agent = run.algorithm.get_policy().select(minimize=metric)
        label = f"PDQN after {run.steps:,} steps, {run.cpu_seconds:.0f} CPU-s, least `{metric}`"
        fronts[label] = rllib_pareto.evaluate(agent, episodes=10, seed=FIRST_SEED)
    for name, rule in tune_controllers(env_config).items():
        label = f"`{name}` {describe_settings(rule)}".strip()
        fronts[label] = evaluate_controllers(env_config, {name: rule}, 10, FIRST_SEED)
    for label, front in fronts.items():
        yield [label, *(f"{front.metrics[f'mean_delay{kind}'][0]:.1f}" for kind in ("", "_bus", "_car"))]
