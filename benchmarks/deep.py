"""PDQN and DeepMOSARSA on MO-Gymnasium's envs, beside morl-baselines."""

import collections
import statistics
from collections.abc import Iterator

import rllib_pareto
from benchmarks.runs import (
    ABSENT,
    DST,
    ENDURANCE,
    FIRST_SEED,
    endurance,
    morl,
    seeds,
    train,
    warm_up,
)
from benchmarks.tables import Row, mean_and_range
from rllib_pareto import pareto

_CASES = [
    ("PDQN", DST, 20_000, 10, {}),
    ("PDQN", "deep-sea-treasure-v0", 20_000, 3, {}),
    ("PDQN", "deep-sea-treasure-mirrored-v0", 40_000, 3, {}),
    ("PDQN", "fruit-tree-v0", 10_000, 3, {}),
    ("PDQN", DST, 10_000, 5, {"estimator": "sampled"}),
    ("PDQN", DST, 10_000, 5, {"estimator": "sampled", "target_reward_estimator": False}),
    ("DeepMOSARSA", DST, 20_000, 3, {}),
]
_AS_THE_PEER = {"front_snapshots": 0, "epsilon_steps": 3_000, "epsilon_min": 0.05}
_PEER_CPU_SECONDS = 45


def fronts() -> Iterator[Row]:
    """Executed fronts. "Last network" leaves out the points kept from earlier snapshots"""
    yield ["Algorithm", "Env", "Settings", "Steps", "Hypervolume by seed", "Points", *ENDURANCE, "CPU-s"]
    warm_up("PDQN", DST)
    for name, env, steps, count, config in _CASES:
        runs = [train(name, env, seed, steps, **config) for seed in seeds(count)]
        settings = ", ".join(f"{key}={value}" for key, value in config.items())
        volumes = ", ".join(f"{run.front.indicators()['hypervolume']:.0f}" for run in runs)
        sizes = ", ".join(str(len(run.front)) for run in runs)
        costs = mean_and_range([run.cpu_seconds for run in runs], 1)
        yield [name, env, settings, f"{steps:,}", volumes, sizes, *endurance(runs), costs]
    if peer := morl("PCN", DST, FIRST_SEED, steps=50_000, ref_point=[0, -25]):
        volume, size = pareto.hypervolume(peer["points"], (0, -25)), pareto.cardinality(peer["points"])
        source, cost = f"morl-baselines {peer['version']}", f"{peer['cpu_seconds']:.1f}"
        yield ["PCN", DST, source, "50,000", f"{volume:.0f}", str(size), "", "", cost]


def _cell(outcomes: list[tuple[float, int]]) -> str:
    volumes, steps = zip(*outcomes, strict=True)
    return f"{mean_and_range(volumes)}; {statistics.mean(steps):,.0f} steps"


def peers() -> Iterator[Row]:
    """Hypervolume of executed returns after 45 CPU-seconds, 3 seeds"""
    yield ["Env", "Reference point", "PDQN", "DeepMOSARSA", "PCN", "Envelope"]
    warm_up("PDQN", "resource-gathering-v0")
    for env, episodes in (("minecart-v0", 3), ("mo-mountaincar-v0", 3), ("four-room-v0", 1)):
        outcomes = collections.defaultdict(list)
        for seed in seeds(3):
            for name in ("PDQN", "DeepMOSARSA"):
                run = train(name, env, seed, cpu_seconds=_PEER_CPU_SECONDS)
                fresh = rllib_pareto.evaluate(
                    run.algorithm.get_policy(), episodes=episodes, seed=seed + 1_000
                )
                outcomes[name].append((fresh.indicators()["hypervolume"], run.steps))
            reference = run.algorithm.env_info.ref_point
            for job in ("PCN", "Envelope"):
                if peer := morl(
                    job, env, seed, ref_point=reference, cpu_seconds=_PEER_CPU_SECONDS, episodes=episodes
                ):
                    outcomes[job].append((pareto.hypervolume(peer["points"], reference), peer["steps"]))
        cells = [*map(_cell, outcomes.values()), ABSENT, ABSENT]
        yield [env, str(tuple(map(int, reference))), *cells[:4]]


def envelope() -> Iterator[Row]:
    """Our Envelope and morl-baselines' with the same network, batch and steps; last weights only, 3 seeds"""
    yield ["Env", "Steps", "Our hypervolume", "Theirs", "Our CPU-s", "Theirs", "Ratio"]
    warm_up("Envelope", "fruit-tree-v0")
    for env, steps in (("deep-sea-treasure-v0", 10_000), ("fruit-tree-v0", 5_000)):
        config = _AS_THE_PEER | {"min_sample_timesteps_per_iteration": steps}  # one front, as the peer makes
        runs = [train("Envelope", env, seed, steps, **config) for seed in seeds(3)]
        reference = runs[0].algorithm.env_info.ref_point
        ours = [run.front.hypervolume() for run in runs], [run.cpu_seconds for run in runs]
        peers = [morl("Envelope", env, seed, ref_point=reference, steps=steps) or {} for seed in seeds(3)]
        cells = [mean_and_range(ours[0]), ABSENT, mean_and_range(ours[1]), ABSENT, ""]
        if all(peers):
            volumes = [pareto.hypervolume(peer["points"], reference) for peer in peers]
            seconds = [peer["cpu_seconds"] for peer in peers]
            cells[1], cells[3] = mean_and_range(volumes), mean_and_range(seconds)
            cells[4] = f"{sum(seconds) / sum(ours[1]):.1f}"
        yield [env, f"{steps:,}", *cells]
