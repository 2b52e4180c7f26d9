"""Every interface on small and large inputs: training, fronts, saving, loading and acting."""

import contextlib
import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import psutil
from ray import tune

import rllib_pareto
from benchmarks.runs import DST, FIRST_SEED, Run, keep_training, train, warm_up
from benchmarks.signals import CITY_SETTINGS
from benchmarks.tables import Row, cpu_milliseconds
from rllib_pareto import cli
from rllib_pareto.core.process import one_torch_thread

_INTERFACES = [
    "Front, ms",
    "Save, ms",
    "Restore, ms",
    "`load_policy`, ms",
    "`evaluate`, ms",
    "`act`, µs",
    "Checkpoint, MB",
]


class Maze(gym.Env):
    """A random graph. Each move has a cost in every objective, and one in 12 ends the episode."""

    def __init__(self, config: dict[str, Any]) -> None:
        rng, states = np.random.default_rng(0), config["states"]
        self.observation_space, self.action_space = (
            gym.spaces.Box(0, states, (1,), np.int64),
            gym.spaces.Discrete(4),
        )
        self.successors, self.ends = rng.integers(states, size=(states, 4)), rng.random((states, 4)) < 1 / 12
        self.costs = -rng.random((states, 4, config["objectives"]))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        self.state = self.steps = 0
        return np.array([0]), {}

    def step(self, action: int) -> tuple[np.ndarray, np.ndarray, bool, bool, dict]:
        move, self.steps = (self.state, action), self.steps + 1
        self.state = self.successors[move]
        return np.array([self.state]), self.costs[move], bool(self.ends[move]), self.steps >= 100, {}


def _act_microseconds(agent: Any, env: Any, steps: int) -> float:
    spent, over = 0.0, True
    for _ in range(steps):
        if over:
            observation = env.reset(seed=0)[0]
            agent.reset()
        start = time.thread_time()
        action = agent.act(observation)
        spent += time.thread_time() - start
        observation, _, terminated, truncated, _ = env.step(action)
        over = truncated["__all__"] if isinstance(truncated, dict) else terminated or truncated
    return spent / steps * 1e6


def _interfaces(run: Run, env: Any, act_steps: int) -> list[str]:
    algorithm = run.algorithm
    with tempfile.TemporaryDirectory() as folder, one_torch_thread():
        jobs: list[Callable[[], Any]] = [
            lambda: algorithm.fronts.evaluate(algorithm.get_weights(), run.steps, 0),
            lambda: algorithm.save_to_path(folder),
            lambda: algorithm.restore_from_path(folder),
            lambda: rllib_pareto.load_policy(folder),
        ]
        agent = algorithm.get_policy().select(index=0)
        times = [
            *map(cpu_milliseconds, jobs),
            cpu_milliseconds(lambda: rllib_pareto.evaluate(agent, env, episodes=1)),
        ]
        size = sum(path.stat().st_size for path in Path(folder).rglob("*")) / 1e6
        return [
            *(f"{each:,.0f}" for each in times),
            f"{_act_microseconds(agent, env, act_steps):,.1f}",
            f"{size:.1f}",
        ]


def tables() -> Iterator[Row]:
    """Tables on random graphs, after 5 steps per state and at least 20,000"""
    yield ["Algorithm", "Objectives", "States seen", "Steps per CPU-s", *_INTERFACES]
    for name in ("PQL", "MOSARSA", "HBMORL"):
        warm_up(name, DST)
        for states, objectives in ((100, 2), (100, 6), (10_000, 2), (10_000, 6), (100_000, 2)):
            env_config = {"states": states, "objectives": objectives}
            run = train(
                name, "benchmarks.interfaces:Maze", FIRST_SEED, max(20_000, 5 * states), env_config=env_config
            )
            seen = run.results[-1]["learners"]["default_policy"]["states"]
            yield [
                name,
                str(objectives),
                f"{seen:,}",
                f"{run.steps / run.cpu_seconds:,.0f}",
                *_interfaces(run, Maze(env_config), 5_000),
            ]


def networks() -> Iterator[Row]:
    """PDQN on generated grids with 15-minute episodes. Sampling and learning are per env step"""
    yield ["Intersections", "Set-up, s", "Sampling, ms", "Learning, ms", *_INTERFACES]
    warm_up("PDQN", "CityFlow", env_config={"episode_seconds": 200})
    for rows, columns in ((1, 1), (4, 4), (16, 3), (30, 30)):
        env_config = {"scenario": {"rows": rows, "columns": columns}, "episode_seconds": 900} | CITY_SETTINGS
        start = time.process_time()
        algorithm = rllib_pareto.PDQN(
            config={"env": "CityFlow", "env_config": env_config, "seed": FIRST_SEED, "front_size": 4}
        )
        set_up = time.process_time() - start
        run, fragments = keep_training(algorithm, 300), []
        sampling = cpu_milliseconds(lambda: fragments.extend(algorithm.env_runner.sample(num_timesteps=120)))  # noqa: B023
        learning = sum(
            cpu_milliseconds(partial(algorithm.learner_group.update, batch=each)) for each in fragments
        )
        costs = [f"{set_up:.1f}", f"{sampling / 120:.2f}", f"{learning / 120:.2f}"]
        yield [
            str(rows * columns),
            *costs,
            *_interfaces(run, rllib_pareto.make_env("CityFlow", env_config), 60),
        ]


def learners() -> Iterator[Row]:
    """Other networks and engines on a small and a large env, after 2,000 steps"""
    yield ["Algorithm", "Env", "Steps per CPU-s", *_INTERFACES, "`export_onnx`, ms"]
    on_sumo = {"engine": "sumo", "episode_seconds": 300}
    for name, env, label, env_config in (
        ("ParetoActorCritic", "mo-mountaincarcontinuous-v0", "", {}),
        ("ParetoActorCritic", "mo-humanoid-v5", "", {}),
        ("Envelope", "fishwood-v0", "", {}),
        ("Envelope", "mo-reacher-v5", "", {}),
        ("ParetoES", "CityFlow", "1x1 on SUMO", on_sumo | {"scenario": {"rows": 1, "columns": 1}}),
        ("ParetoES", "CityFlow", "3x3 on SUMO", on_sumo | {"scenario": {"rows": 3, "columns": 3}}),
    ):
        run = train(name, env, FIRST_SEED, 2_000, env_config=env_config, front_size=4)
        with contextlib.closing(rllib_pareto.make_env(env, env_config)) as own:
            costs = _interfaces(run, own, 200)
        with tempfile.TemporaryDirectory() as folder:
            export = partial(
                run.algorithm.get_policy().select(index=0).export_onnx, Path(folder, "policy.onnx")
            )
            milliseconds = min(cpu_milliseconds(export) for _ in range(2))  # the first imports the exporter
        run.algorithm.stop()
        yield [name, label or env, f"{run.steps / run.cpu_seconds:,.0f}", *costs, f"{milliseconds:,.0f}"]


def tune_overhead() -> Iterator[Row]:
    """A minute of tune.run: the time between its first and last result that is not spent in train()"""
    yield ["Algorithm", "Iterations", "In train(), s", "Added by Tune, %"]

    class Clock(tune.Callback):
        def __init__(self) -> None:
            self.marks: list[tuple[float, float]] = []

        def on_trial_result(self, *args: Any, result: dict[str, Any], **kwargs: Any) -> None:
            self.marks.append((time.perf_counter(), result["time_total_s"]))

    clock = Clock()
    with tempfile.TemporaryDirectory() as folder:  # PQL has the shortest iterations, so it is the worst case
        tune.run(
            "PQL",
            config={"env": DST},
            stop={"time_total_s": 60},
            callbacks=[clock],
            storage_path=folder,
            verbose=0,
        )
    elapsed, training = np.subtract(clock.marks[-1], clock.marks[0])
    yield ["PQL", str(len(clock.marks)), f"{training:.0f}", f"{100 * (elapsed / training - 1):.1f}"]


def _command_milliseconds(*arguments: Any) -> str:
    def run() -> None:
        if cli.main(list(map(str, arguments))):
            raise RuntimeError(f"The command {arguments} failed.")

    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        return f"{cpu_milliseconds(run):,.0f}"


def commands() -> Iterator[Row]:
    """CPU milliseconds of each command, on copies of one trial, without the imports"""
    yield ["Run", "Trials", "`front`", "`compare`", "`run`", "`report`"]
    traffic = {"env": "CityFlow", "front_size": 4}
    cases = [
        ("PQL, 2 objectives", "PQL", {"env": DST}, 5_000, (1, 10, 100)),
        ("PQL, 6 objectives", "PQL", {"env": "fruit-tree-v0"}, 5_000, (1, 10, 100)),
        (
            "PDQN, 1 intersection",
            "PDQN",
            traffic | {"env_config": {"scenario": {"rows": 1, "columns": 1}, "protocol": "thesis"}},
            900,
            (1, 10),
        ),
        (
            "PDQN, 100 intersections",
            "PDQN",
            traffic | {"env_config": {"scenario": {"rows": 10, "columns": 10}, "protocol": "thesis"}},
            360,
            (1,),
        ),
    ]
    for label, name, config, steps, counts in cases:
        with tempfile.TemporaryDirectory() as folder:
            stop = {"num_env_steps_sampled_lifetime": steps}
            analysis = tune.run(
                name, config=config, stop=stop, storage_path=folder, checkpoint_at_end=True, verbose=0
            )
            for number, count in enumerate((1, *counts)):  # the first pass imports and compiles
                runs = Path(folder) / f"copies_{number}"
                for copy in range(count):
                    shutil.copytree(analysis.trials[0].path, runs / f"trial_{copy}")
                jobs = (
                    ["front"],
                    ["compare"],
                    ["run", "--index", 0],
                    ["report", "--out", runs / "report.html"],
                )
                times = [_command_milliseconds(*job, runs) for job in jobs]
                if number:
                    yield [label, str(count), *times]


def _child_cpu_seconds(*arguments: Any) -> float:
    before = os.times()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def start_up() -> Iterator[Row]:
    """CPU-seconds of a new process, the median of 5"""
    yield ["Importing RLlib", "`--help`", "`front`"]
    with tempfile.TemporaryDirectory() as folder:
        train("PQL", DST, FIRST_SEED, 2_500).algorithm.save_to_path(folder)
        command = Path(sys.executable).with_name("rllib-pareto")
        jobs = ["-c", "import ray.rllib.algorithms"], [command, "--help"], [command, "front", folder]
        yield [f"{np.median([_child_cpu_seconds(*job) for _ in range(5)]):.2f}" for job in jobs]


def memory() -> Iterator[Row]:
    """Resident memory of PDQN on one intersection; its replay of 2,000 rows is full from episode 100"""
    yield ["Episodes", "MB"]
    env_config = {"scenario": {"rows": 1, "columns": 1}, "episode_seconds": 400, "protocol": "thesis"}
    algorithm = rllib_pareto.PDQN(
        config={
            "env": "CityFlow",
            "env_config": env_config,
            "replay_capacity": 2_000,
            "updates_per_step": 0.25,
        }
    )
    for episodes in (200, 700, 1_200):
        while algorithm.env_steps < 20 * episodes:
            algorithm.train()
        yield [f"{episodes:,}", f"{psutil.Process().memory_info().rss / 1e6:.1f}"]
