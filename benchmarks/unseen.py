"""PDQN, ParetoES and the pretrained front against the best tuned rule. Needs the named data sets.

A learner's policy is the point with the lowest travel time on its validation traffic, and a rule's settings
are chosen there too. Both then run the same further episodes, which no run has seen.
"""

import functools
import itertools
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

import rllib_pareto
from benchmarks.runs import FIRST_SEED, keep_training, seeds, train, warm_up
from benchmarks.tables import Row
from rllib_pareto import Front, pareto
from rllib_pareto.traffic.baselines import best_controller, describe_settings, evaluate_controllers
from rllib_pareto.traffic.baselines.tuning import GRIDS
from rllib_pareto.traffic.controllers import make_controller
from rllib_pareto.traffic.scenario.datasets import DATASETS

_LEARNERS = ("PDQN", "ParetoES")
_JUNCTION = "hangzhou_1x1"
_NETWORKS = ("los_angeles_1x4", "atlanta_1x5", "jinan_3x4", "hangzhou_4x4", "manhattan_16x3")
_RESAMPLED = [{"resample": seed} for seed in range(1000, 1020)]
_FOR_TUNING = [{"resample": seed} for seed in range(2000, 2010)]
_TRADE_OFFS = (("delay", "stops"), ("delay", "max_wait", "fuel"))
_SWEEPS = GRIDS | {
    "webster": {"cycle": (None, 40, 60, 80, 100, 120, 150)},
    "actuated": {"gap": (1.5, 3, 5), "min_green": (5, 10, 20), "fewest_greens": (False, True)},
    "max_pressure": {"queues": (False, True), "min_green": (None, 10, 20, 30)},
    "demand": {"share": (0, 0.1, 0.3, 0.6, 1, 2, 4, 8)},
}
# Published `colight_travel_time`: Advanced-CoLight (Zhang et al., ICML 2022), and CoordLight.
_PUBLISHED = {
    ("colight", "jinan_3x4"): 245.73,
    ("colight", "jinan_3x4_2"): 232.63,
    ("colight", "jinan_3x4_3"): 229.01,
    ("colight", "hangzhou_4x4"): 270.45,
    ("colight", "hangzhou_4x4_2"): 310.74,
    ("coordlight", "jinan_3x4"): 199.24,
}


def _hours(scenario: str) -> int:
    return 20 if scenario == _JUNCTION else 10


@functools.cache
def _rule(scenario: str, protocol: str) -> tuple[str, float]:
    """The best rule's name and its travel time on the unseen episodes."""
    env_config = _env_config(scenario, protocol)
    # Under `thesis` the recorded hour would mislead the tuning, so the rules get fresh hours for it.
    name, rule = best_controller(
        env_config | ({} if protocol == "field" else {"validation_flows": _FOR_TUNING})
    )
    scored = evaluate_controllers(env_config | _unseen(protocol), {name: rule}, _hours(scenario), FIRST_SEED)
    return f"`{name}` {describe_settings(rule)}".strip(), float(scored.metrics["travel_time"][0])


def _env_config(scenario: str, protocol: str = "field") -> dict[str, Any]:
    return {"scenario": scenario, "protocol": protocol}


def _unseen(protocol: str) -> dict[str, Any]:
    """`field` draws fresh traffic by itself."""
    return {} if protocol == "field" else {"evaluation_flows": _RESAMPLED}


def _travel_time(policy: Any, scenario: str, protocol: str) -> float:
    changes = {"scenario": scenario} | _unseen(protocol)
    fastest = policy.select(minimize="travel_time")
    scored = rllib_pareto.evaluate(fastest, episodes=_hours(scenario), seed=FIRST_SEED, env_config=changes)
    return float(scored.metrics["travel_time"][0])


def _against_the_rule(name: str, scenario: str, protocol: str, cpu_seconds: float) -> Row:
    rule, rule_time = _rule(scenario, protocol)
    env_config = _env_config(scenario, protocol)
    runs = (
        train(name, "CityFlow", seed, cpu_seconds=cpu_seconds, env_config=env_config) for seed in seeds(3)
    )
    spent, times = zip(
        *((run.cpu_seconds, _travel_time(run.algorithm.get_policy(), scenario, protocol)) for run in runs),
        strict=True,
    )
    listed = ", ".join(f"{each:.1f}" for each in times)
    return [f"{max(spent):.0f}", listed, f"{rule_time:.1f}, {rule}", f"{1 - np.mean(times) / rule_time:.1%}"]


_COLUMNS = ["Most CPU-s", "Travel time, 3 seeds", "Best rule", "Lower by"]


def _junction(protocol: str, cpu_seconds: float) -> Iterator[Row]:
    yield ["Learner", *_COLUMNS]
    warm_up("ParetoES", "CityFlow", env_config=_env_config(_JUNCTION))
    for name in _LEARNERS:
        yield [name, *_against_the_rule(name, _JUNCTION, protocol, cpu_seconds)]


def field() -> Iterator[Row]:
    """Travel time on hangzhou_1x1 under `field`, on 20 fresh hours"""
    return _junction("field", 80)


def thesis() -> Iterator[Row]:
    """Travel time on hangzhou_1x1 under `thesis`: trained on the recorded hour, run on 20 resampled ones"""
    return _junction("thesis", 80)


def networks() -> Iterator[Row]:
    """PDQN's travel time under `field`, on 10 fresh hours"""
    yield ["Scenario", *_COLUMNS]
    for scenario in _NETWORKS:
        yield [scenario, *_against_the_rule("PDQN", scenario, "field", 130)]


def pretrained() -> Iterator[Row]:
    """Travel time of the pretrained front's fastest point under `field`, with no training"""
    yield ["Scenario", "Pretrained", "Best rule", "Lower by"]
    policy = rllib_pareto.pretrained("signals")
    for scenario in (name for name, dataset in DATASETS.items() if dataset.config is None):
        ours, (rule, rule_time) = _travel_time(policy, scenario, "field"), _rule(scenario, "field")
        yield [scenario, f"{ours:.1f}", f"{rule_time:.1f}, {rule}", f"{1 - ours / rule_time:.1%}"]


def _swept_rules(scenario: str, hours: int) -> Front:
    rules = [
        make_controller(name, **dict(zip(grid, values, strict=True)))
        for name, grid in _SWEEPS.items()
        for values in itertools.product(*grid.values())
    ]
    objectives = list(dict.fromkeys(itertools.chain(*_TRADE_OFFS)))
    env_config = _env_config(scenario) | {"objectives": objectives, "observation": "queues"}
    return evaluate_controllers(env_config, {repr(rule): rule for rule in rules}, hours, FIRST_SEED)


def trade_offs() -> Iterator[Row]:
    """PDQN's hypervolume under `field` over that of all swept rules together, on fresh hours; one seed"""
    yield ["Scenario", "Objectives", "Hours", "CPU-s", "Points", "Rules", "Ratio"]
    for scenario, hours, cpu_seconds in ((_JUNCTION, 10, 90), ("jinan_3x4", 3, 200)):
        rules = _swept_rules(scenario, hours)
        for objectives in _TRADE_OFFS:
            env_config = _env_config(scenario) | {"objectives": list(objectives)}
            run = train("PDQN", "CityFlow", FIRST_SEED, cpu_seconds=cpu_seconds, env_config=env_config)
            ours = rllib_pareto.evaluate(run.algorithm.get_policy(), episodes=hours, seed=FIRST_SEED).points
            theirs = rules.points[:, [rules.objectives.index(name) for name in objectives]]
            reference = 2 * theirs.max(axis=0)  # returns are negated costs
            ratio = pareto.hypervolume(ours, reference) / pareto.hypervolume(theirs, reference)
            counts = [hours, round(run.cpu_seconds), len(ours), len(theirs)]
            yield [scenario, ", ".join(objectives), *map(str, counts), f"{ratio:.2f}"]


def papers() -> Iterator[Row]:
    """PDQN's `colight_travel_time` on the hour trained on, as the papers report it; one seed"""
    yield ["Protocol", "Scenario", "CPU-s", "PDQN", "Its `travel_time`", "Published", "Lower by"]
    for (protocol, scenario), published in _PUBLISHED.items():
        run = train(
            "PDQN",
            "CityFlow",
            FIRST_SEED,
            cpu_seconds=170,
            env_config=_env_config(scenario, protocol),
        )
        # It is chosen by `travel_time`, which cannot be lowered by keeping vehicles out.
        metrics = run.algorithm.get_policy().select(minimize="travel_time").metrics
        figures = [
            f"{each:.2f}" for each in (metrics["colight_travel_time"], metrics["travel_time"], published)
        ]
        lower = 1 - metrics["colight_travel_time"] / published
        yield [f"`{protocol}`", scenario, f"{run.cpu_seconds:.0f}", *figures, f"{lower:.1%}"]


def runners() -> Iterator[Row]:
    """Seconds by the clock for 500,000 steps of ParetoES on jinan_3x4, fronts included, set-up left out"""
    yield ["One runner", "Two runners", "Ratio", "Same weights and front"]
    seconds, results = [], []
    for count in (1, 2):
        config = {"env": "CityFlow", "env_config": _env_config("jinan_3x4"), "seed": FIRST_SEED}
        algorithm = rllib_pareto.ParetoES(config=config | {"num_env_runners": count})
        start = time.perf_counter()
        run = keep_training(algorithm, 500_000)
        seconds.append(time.perf_counter() - start)
        results.append((algorithm.get_module().population.centres.tolist(), run.front.points.tolist()))
        algorithm.stop()
    yield [
        *(f"{each:.0f}" for each in seconds),
        f"{seconds[0] / seconds[1]:.2f}",
        str(results[0] == results[1]),
    ]
