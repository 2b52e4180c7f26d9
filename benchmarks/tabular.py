"""The tabular algorithms: what they find, and how fast they step beside morl-baselines."""

import time
from collections.abc import Iterator

import mo_gymnasium
import numpy as np

import rllib_pareto
from benchmarks.runs import ABSENT, DST, FIRST_SEED, morl, seeds, train
from benchmarks.tables import Row, mean_and_range
from rllib_pareto import pareto
from tests.helpers import RandomLayers

_PLAIN = {"archive": False, "front_snapshots": 0}
_CASES = [
    ("PQL", DST, 2_500, {}),
    ("PQL", "deep-sea-treasure-mirrored-v0", 5_000, {}),
    *(("PQL", "fruit-tree-v0", 2_500, {"env_config": {"depth": depth}}) for depth in (5, 6, 7)),
    ("PQL", "resource-gathering-v0", 100_000, {}),
    ("MOSARSA", DST, 100_000, {}),
    ("MOSARSA", DST, 500, {}),
    ("MOQ", DST, 30_000, {}),
    ("HBMORL", DST, 60_000, {}),
    ("HBMORL", DST, 500, {}),
    ("ScalarizedQ", DST, 60_000, _PLAIN),
]


def fronts() -> Iterator[Row]:
    """Executed fronts, 10 seeds"""
    yield ["Algorithm", "Env", "Settings", "Steps", "Hypervolume", "Points"]
    for name, env, steps, config in _CASES:
        found = [train(name, env, seed, steps, **config).front for seed in seeds(10)]
        volumes, sizes = (
            [front.indicators()["hypervolume"] for front in found],
            [len(front) for front in found],
        )
        settings = ", ".join(f"{key}={value}" for key, value in config.get("env_config", config).items())
        yield [name, env, settings, f"{steps:,}", mean_and_range(volumes), mean_and_range(sizes, 1)]


def random_envs() -> Iterator[Row]:
    """PQL on 10 random envs whose front is known by brute force, 30,000 steps"""
    yield [
        "True points",
        "Estimated hypervolume, % of true",
        "Executed, % of true",
        "Executed within 3 of its standard errors of the estimate, %",
    ]
    sizes, estimated, executed, within = [], [], [], []
    for seed in seeds(10):
        env_config = {"world": seed}
        truth = pareto.non_dominated(RandomLayers(env_config).every_return())
        policy = train(
            "PQL", "tests.helpers:RandomLayers", seed, 30_000, gamma=1, env_config=env_config
        ).algorithm.get_policy()
        fresh = rllib_pareto.evaluate(policy, RandomLayers, episodes=300, seed=seed, env_config=env_config)
        sizes.append(len(truth))
        targets = np.array([each.vector for each in policy.solution.preferences])
        for shares, points in ((estimated, targets), (executed, fresh.points)):
            shares.append(100 * pareto.hypervolume(points, (0, 0)) / pareto.hypervolume(truth, (0, 0)))
        within.append(100 * np.mean(np.abs(fresh.points - targets) <= 3 * fresh.stderr + 1e-9))
    yield [mean_and_range(sizes), *(mean_and_range(values, 1) for values in (estimated, executed, within))]


def _bare_rate(name: str, steps: int = 50_000) -> float:
    env = mo_gymnasium.make(name)
    env.reset(seed=0)
    actions, start = (
        np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist(),
        time.process_time(),
    )
    for action in actions:
        if any(env.step(action)[2:4]):
            env.reset()
    return steps / (time.process_time() - start)


def speed() -> Iterator[Row]:
    """Env steps per CPU-second through train(), fronts included: 100,000 steps on 3 seeds"""
    yield [
        "Algorithm",
        "Env",
        "Ours",
        "morl-baselines",
        "Ratio",
        "Ratio over 1,000,000 steps",
        "The env alone",
    ]
    cases = [("PQL", env) for env in (DST, "fruit-tree-v0", "resource-gathering-v0")]
    for name, env in cases + [(name, DST) for name in ("MOSARSA", "MOQ", "HBMORL", "ScalarizedQ")]:
        train(name, env, 0, 10_000)  # loads or compiles every kernel
        job, steps = ("PQL", 10_000) if name == "PQL" else ("MOQ", 30_000)
        ours, theirs = [], []
        for seed in seeds(3):
            run = train(name, env, seed, 100_000)
            ours.append(run.steps / run.cpu_seconds)
            if peer := morl(job, env, seed, steps=steps, ref_point=run.algorithm.env_info.ref_point):
                theirs.append(peer["steps"] / peer["cpu_seconds"])
        long = train(name, env, FIRST_SEED, 1_000_000)
        rates = np.mean(ours), long.steps / long.cpu_seconds
        beside = (
            [mean_and_range(theirs), *(f"{rate / np.mean(theirs):.1f}" for rate in rates)]
            if theirs
            else [ABSENT, "", ""]
        )
        yield [name, env, mean_and_range(ours), *beside, f"{_bare_rate(env):,.0f}"]
