"""Learned signal control beside the classical controllers and stock DQN. Needs the named data sets."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import rllib_pareto
from benchmarks.runs import (
    ENDURANCE,
    FIRST_SEED,
    Run,
    endurance,
    keep_training,
    seeds,
    stock_dqn,
    train,
    warm_up,
)
from benchmarks.tables import Row, mean_and_range
from rllib_pareto import pareto
from rllib_pareto.pareto.outcomes import combine_metrics
from rllib_pareto.traffic.baselines import best_controller, describe_settings, evaluate_controllers
from rllib_pareto.traffic.controllers import Demand, MaxPressure, make_controller
from rllib_pareto.traffic.plan_search import search_plans

_JUNCTION = {"scenario": "hangzhou_1x1", "protocol": "thesis"}
CITY_SETTINGS = {"protocol": "thesis", "decision_interval": 15, "clearance": 5, "phases": 4}
_RULES = {"`max_pressure`": MaxPressure(), "`demand`, share 0.1": Demand(0.1)}
_UNSEEN = _JUNCTION | {"flows": [{"resample": seed} for seed in seeds(10)]}
# The reference points are means per decision interval, of which an episode has 180.
_TRADE_OFFS = {("waiting_ns", "waiting_ew"): (60, 60), ("waiting", "max_wait", "stops"): (60, 300, 20)}
_TRADE_OFF_STEPS = 72_000
_SWEEPS = {
    "max_pressure": [{"queues": False}, {"queues": True}],
    "demand": [{"share": share} for share in (0, 0.1, 0.3, 0.6)],
}
_CITY_CPU_SECONDS = 240
_FIELD_CPU_SECONDS, _NEW_HOURS = 240, 30


def _best_time(front: rllib_pareto.Front) -> float:
    return float(front.metrics["travel_time"].min())


def _best_rule(env_config: dict[str, Any]) -> str:
    name, rule = best_controller(env_config)
    return (
        f"{_best_time(evaluate_controllers(env_config, {name: rule})):.1f}, {name} {describe_settings(rule)}"
    )


def _longest_chain(returns: np.ndarray, margin: float) -> int:
    """The most points, in the given order, of which each is better in the first objective than the last and
    worse in the second. `returns` is (points, episodes, 2), and a step must exceed `margin` standard errors.
    """
    lengths: list[int] = []
    for point in returns:
        steps = (point - returns[: len(lengths)]) * [1, -1]
        errors = steps.std(axis=1, ddof=1) / np.sqrt(steps.shape[1])
        follows = (steps.mean(axis=1) > margin * errors).all(axis=1)
        lengths.append(1 + max(np.array(lengths)[follows], default=0))
    return int(max(lengths))


def field() -> Iterator[Row]:
    """PDQN's defaults on hangzhou_1x1 under `field` after 4 CPU-minutes, rerun on 30 new hours"""
    yield [
        "Controller",
        "Points",
        "Still in order",
        "By two standard errors",
        "Travel time",
        "Delay",
        "Stops",
    ]
    env_config, hours = {"scenario": "hangzhou_1x1"}, seeds(_NEW_HOURS)

    def plain(front: rllib_pareto.Front, fastest: int) -> Row:
        delays, stops = front.metrics["mean_delay"], front.metrics["stops_per_trip"]
        spans = [
            " to ".join(dict.fromkeys(f"{end:{form}}" for end in (each.min(), each.max())))
            for each, form in ((delays, ".0f"), (stops, ".2f"))
        ]
        return [f"{front.metrics['travel_time'][fastest]:.1f}", *spans]

    name, rule = best_controller(env_config)
    scored = evaluate_controllers(env_config, {name: rule}, len(hours), hours[0])
    yield [f"`{name}` {describe_settings(rule)}", "1", "", "", *plain(scored, 0)]
    warm_up("PDQN", "CityFlow", env_config=env_config)
    for seed in seeds(1):
        run = train("PDQN", "CityFlow", seed, cpu_seconds=_FIELD_CPU_SECONDS, env_config=env_config)
        policy = run.algorithm.get_policy()
        picked = policy.front.for_picking
        reruns = [rllib_pareto.evaluate(policy, episodes=1, seed=hour) for hour in hours]
        returns = np.stack([each.points for each in reruns], axis=1)[picked.points[:, 0].argsort()]
        means = rllib_pareto.Front(
            returns.mean(axis=1),
            metrics=[combine_metrics([each.metrics[row] for each in reruns]) for row in range(len(picked))],
        )
        counts = [len(picked), _longest_chain(returns, 0), _longest_chain(returns, 2)]
        fastest = int(picked.metrics["travel_time"].argmin())
        yield [f"PDQN, seed {seed}, {run.steps:,} steps", *map(str, counts), *plain(means, fastest)]


def junction() -> Iterator[Row]:
    """Travel time on hangzhou_1x1 with the thesis's objectives. "Unseen" is 10 resampled hours"""
    yield ["Controller", "After 5 CPU-minutes", "Steps", "Unseen", *ENDURANCE]
    warm_up("PDQN", "CityFlow", env_config=_JUNCTION)
    for seed in seeds(3):
        run = train("PDQN", "CityFlow", seed, cpu_seconds=300, env_config=_JUNCTION)
        fastest = run.algorithm.get_policy().select(minimize="travel_time")
        unseen = rllib_pareto.evaluate(fastest, "CityFlow", 10, env_config=_UNSEEN)
        seen = f"{_best_time(run.front):.1f}"
        yield [f"PDQN, seed {seed}", seen, f"{run.steps:,}", f"{_best_time(unseen):.1f}", *endurance([run])]
    for label, rule in _RULES.items():
        fronts = [evaluate_controllers(each, {label: rule}) for each in (_JUNCTION, _UNSEEN)]
        yield [label, f"{_best_time(fronts[0]):.1f}", "", f"{_best_time(fronts[1]):.1f}", "", ""]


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
        yield [name, env_config.get("observation", "lanes"), mean_and_range(times, 1), costs]


def _swept(env_config: dict[str, Any], name: str) -> np.ndarray:
    """The rule's returns under 25 weightings of the two directions, for each of its variants."""
    rules = [
        make_controller(name, weights={"ns": weight, "ew": 26 - weight}, **options)
        for weight in range(1, 26)
        for options in _SWEEPS[name]
    ]
    return evaluate_controllers(env_config, {repr(rule): rule for rule in rules}).points


def trade_offs() -> Iterator[Row]:
    """Hypervolume on hangzhou_1x1 as a share of the reference box; each learner has 72,000 steps in all"""
    yield [
        "Objectives",
        "PDQN, 3 seeds",
        "Its last network",
        *(f"`{name}` sweep" for name in _SWEEPS),
        "NSGA-II",
        "Stock DQN sweep",
    ]
    for objectives, worst in _TRADE_OFFS.items():
        env_config, reference = _JUNCTION | {"objectives": list(objectives)}, -180.0 * np.array(worst)
        runs = [
            train("PDQN", "CityFlow", seed, _TRADE_OFF_STEPS, env_config=env_config, ref_point=reference)
            for seed in seeds(3)
        ]
        grid = pareto.simplex_weights(len(worst), 3) * 0.6 + 0.4 / len(worst)
        stocks = [
            _stock_run(env_config, FIRST_SEED, _TRADE_OFF_STEPS // len(grid), 2 * each / worst)
            for each in grid
        ]
        others = [
            *(_swept(env_config, name) for name in _SWEEPS),
            search_plans(env_config, seed=FIRST_SEED).points,
            # Every policy met counts, as ours do.
            [each["pareto"]["front"][0] for stock in stocks for each in stock.results],
        ]
        volumes = [
            [run.front.hypervolume() for run in runs],
            [run.results[-1]["pareto"]["latest_hypervolume"] for run in runs],
            *([pareto.hypervolume(points, reference)] for points in others),
        ]
        yield [
            ", ".join(objectives),
            *(mean_and_range(list(each / np.prod(-reference)), 3) for each in volumes),
        ]


def cities() -> Iterator[Row]:
    """Best travel time with one shared policy, 15 s decisions, 5 s clearance and 4 phases; one seed"""
    yield ["Scenario", "PDQN", "Steps", "CPU-s", "Best classical controller"]
    for scenario in ("hangzhou_4x4", "jinan_3x4", "manhattan_16x3"):
        env_config = {"scenario": scenario} | CITY_SETTINGS
        run = train("PDQN", "CityFlow", FIRST_SEED, cpu_seconds=_CITY_CPU_SECONDS, env_config=env_config)
        yield [
            scenario,
            f"{_best_time(run.front):.1f}",
            f"{run.steps:,}",
            f"{run.cpu_seconds:.0f}",
            _best_rule(env_config),
        ]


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
