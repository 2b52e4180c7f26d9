"""Q-learning on traffic beside stock DQN. Needs the named data sets."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import rllib_pareto
from benchmarks.runs import (
    FIRST_SEED,
    Run,
    keep_training,
    seeds,
    stock_dqn,
    train,
)
from benchmarks.tables import Row, mean_and_range

_JUNCTION = {"scenario": "hangzhou_1x1", "protocol": "thesis"}
CITY_SETTINGS = {"protocol": "thesis", "decision_interval": 15, "clearance": 5, "phases": 4}


def _best_time(front: rllib_pareto.Front) -> float:
    return float(front.metrics["travel_time"].min())


def _stock_run(env_config: dict[str, Any], seed: int, steps: int, weights: Any) -> Run:
    """Rewards are scaled to about unit size, without which stock DQN learns far more slowly."""
    scaled = env_config | {"reward_weights": list(weights)}
    config = stock_dqn("CityFlowSingle", scaled, seed, steps, steps_per_update=4)
    return keep_training(config.callbacks(rllib_pareto.ParetoCallback).build_algo(), steps)


def thesis() -> Iterator[Row]:
    """Best travel time on hangzhou_1x1 in 10,800 steps, 3 seeds"""
    yield ["Learner", "Observation", "Travel time", "CPU-s"]
    queues = _JUNCTION | {"observation": "queues"}
    for name, env_config in (
        ("PDQN", _JUNCTION),
        ("DeepMOSARSA", _JUNCTION),
        ("PDQN", queues),
        ("Stock DQN", queues),
    ):
        if name == "Stock DQN":
            runs = [_stock_run(queues, seed, 10_800, (0.02, 0.02)) for seed in seeds(3)]
            times = [min(each["traffic"]["travel_time"] for each in run.results) for run in runs]
        else:
            runs = [train(name, "CityFlow", seed, 10_800, env_config=env_config) for seed in seeds(3)]
            times = [_best_time(run.front) for run in runs]
        costs = mean_and_range([run.cpu_seconds for run in runs])
        yield [name, env_config.get("observation", "profile"), mean_and_range(times, 1), costs]


def speed() -> Iterator[Row]:
    """Env steps per CPU-second on hangzhou_4x4, one update of 64 rows a step; ours includes its fronts"""
    yield ["PDQN", "Stock DQN", "Ratio"]
    env_config = {"scenario": "hangzhou_4x4"} | CITY_SETTINGS
    ours = train(
        "PDQN",
        "CityFlow",
        FIRST_SEED,
        1,
        env_config=env_config,
        updates_per_step=1,
        train_batch_size_per_learner=64,
    ).algorithm
    stock = keep_training(
        stock_dqn("CityFlow", env_config, FIRST_SEED, 200, steps_per_update=1).build_algo(), 200
    ).algorithm
    rates: list[list[float]] = [[], []]
    for _ in range(2):
        for measured, algorithm, steps in zip(rates, (ours, stock), (4_800, 200), strict=True):
            before = algorithm.metrics.peek(("env_runners", "num_env_steps_sampled_lifetime"))
            run = keep_training(algorithm, before + steps)
            measured.append((run.steps - before) / run.cpu_seconds)
    yield [*(mean_and_range(measured) for measured in rates), f"{np.mean(rates[0]) / np.mean(rates[1]):.1f}"]
