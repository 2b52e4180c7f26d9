"""Whether a front delivers what it says, on random envs."""

import tempfile
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

import rllib_pareto
from benchmarks.runs import seeds, train, warm_up
from benchmarks.tables import Row
from tests.inventory import shares_of_exact

_CALIBRATED = ("PQL", "PDQN", "MOSARSA", "MOQ", "HBMORL", "ScalarizedQ", "DeepMOSARSA")
_NEW_EPISODES = 200
_INVENTORY = "tests.inventory:Inventory"
_JUNCTION = {
    "protocol": "thesis",
    "episode_seconds": 300,
    "observation": "queues",
    "objectives": ["waiting_ns", "waiting_ew"],
    "scenario": {"rows": 1, "columns": 1, "seconds": 300},
}


def luck() -> Iterator[Row]:
    """Envs where a lucky episode misleads"""
    yield ["Env", "Measure", "Result"]
    fronts = [train("PDQN", "tests.envs:Lottery", seed, 2_500).front for seed in seeds(10)]
    right = sum(front.points.tolist() == [[1, 1]] for front in fronts)
    yield ["Lottery", "seeds on which PDQN's front is the sure (1, 1)", f"{right} of 10"]
    for episodes in (None, 10):
        runs = [
            train("PQL", "tests.envs:Noise", seed, 1, ref_point=[-1, -1], front_episodes=episodes)
            for seed in seeds(100)
        ]
        volumes = [run.results[-1]["pareto"]["hypervolume"] for run in runs]
        measure = f"PQL's hypervolume with `front_episodes={episodes}`, 100 seeds; the truth is 1"
        yield ["Noise", measure, f"{np.mean(volumes):.2f} ± {np.std(volumes, ddof=1) / 10:.2f}"]


def inventory() -> Iterator[Row]:
    """PDQN on the inventory env within 60 CPU-seconds: % of the exact hypervolume on 64 new episodes"""
    yield ["Seed", "Steps", "CPU-s", "Points", "Whole front", "At most 5% of demand lost"]
    warm_up("PDQN", _INVENTORY)
    for seed in seeds(3):
        run = train("PDQN", _INVENTORY, seed, cpu_seconds=60)
        new = rllib_pareto.evaluate(run.algorithm.get_policy(), episodes=64, seed=seed + 1_000)
        shares = (f"{100 * share:.1f}" for share in shares_of_exact(new.points))
        yield [str(seed), f"{run.steps:,}", f"{run.cpu_seconds:.0f}", str(len(new)), *shares]


class _Case(NamedTuple):
    env: str
    steps: int
    config: dict[str, Any]
    new_episodes: dict[str, Any] | None = None  # their env_config, where a seed alone does not make them new


def _flows(first: int, count: int) -> list[dict[str, int]]:
    return [{"seed": first + offset} for offset in range(count)]


def _cases(seed: int, is_table: bool) -> dict[str, _Case]:
    first = 1_000 * seed
    streams = {
        "flows": _flows(first, 3),
        "validation_flows": _flows(first + 10, 3),
        "evaluation_flows": _flows(first + 20, 10),
    }
    traffic = {"env_config": _JUNCTION | streams, "front_size": 3}
    return {
        "fruit tree": _Case("fruit-tree-v0", 1_500, {"front_size": 8}),
        "random layers": _Case("tests.helpers:RandomLayers", 1_500, {"env_config": {"world": seed}}),
        "traffic": _Case(
            "CityFlowSingle",
            900,
            traffic | ({"observation_bins": [[3]]} if is_table else {}),
            {"flows": _flows(first + 100, _NEW_EPISODES)},
        ),
    }


def _surprises(name: str, case: _Case, seed: int) -> tuple[np.ndarray, bool]:
    """Reported minus new returns, in standard errors; and whether the checkpoint holds the last result."""
    run = train(name, case.env, seed, case.steps, **case.config)
    with tempfile.TemporaryDirectory() as folder:
        policy = rllib_pareto.load_policy(run.algorithm.save_to_path(folder), allow_imports=True)
    new = rllib_pareto.evaluate(
        policy, episodes=_NEW_EPISODES, seed=seed + 1_000, env_config=case.new_episodes
    )
    errors = np.maximum(np.hypot(policy.front.stderr, new.stderr), 1e-6)
    is_same = run.results[-1]["pareto"]["front"] == policy.front.points.tolist()
    return (policy.front.points - new.points) / errors, is_same


def calibration() -> Iterator[Row]:
    """Reported points against 200 new episodes, 10 seeds"""
    yield ["Algorithm", "Env", "Within 2 standard errors, %", "Lean", "Last result is the checkpoint's"]
    for name in _CALIBRATED:
        cases = {seed: _cases(seed, name not in ("PDQN", "DeepMOSARSA")) for seed in seeds(10)}
        for label in cases[seeds(10)[0]]:
            surprises, same = zip(
                *(_surprises(name, cases[seed][label], seed) for seed in cases), strict=True
            )
            within = 100 * np.mean([np.mean(np.abs(each) <= 2) for each in surprises])
            leans = [each.mean() for each in surprises]
            lean = f"{np.mean(leans):+.2f} ± {np.std(leans, ddof=1) / np.sqrt(len(leans)):.2f}"
            yield [name, label, f"{within:.0f}", lean, f"{sum(same)} of 10"]
