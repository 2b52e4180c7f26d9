"""PDQN and DeepMOSARSA on MO-Gymnasium's envs, beside morl-baselines."""

from collections.abc import Iterator

import rllib_pareto
from benchmarks.runs import ABSENT, DST, FIRST_SEED, mean_and_range, morl, seeds, train, warm_up
from benchmarks.simulation import Row
from rllib_pareto import pareto

_CASES = [
    ("PDQN", DST, 20_000, 10, {}),
    ("PDQN", "deep-sea-treasure-v0", 20_000, 1, {}),
    ("PDQN", "deep-sea-treasure-mirrored-v0", 40_000, 1, {}),
    ("PDQN", "fruit-tree-v0", 10_000, 1, {}),
    ("PDQN", DST, 10_000, 3, {"estimator": "sampled"}),
    ("PDQN", DST, 10_000, 2, {"estimator": "sampled", "target_reward_estimator": False}),
    ("DeepMOSARSA", DST, 20_000, 1, {}),
]
_PEER_CPU_SECONDS = 30


def fronts() -> Iterator[Row]:
    """Executed fronts. "Last network" leaves out the points kept from earlier snapshots"""
    yield [
        "Algorithm",
        "Env",
        "Settings",
        "Steps",
        "Hypervolume by seed",
        "Points",
        "End / best, %",
        "Last network, % of best",
        "CPU-s",
    ]
    warm_up("PDQN", DST)
    for name, env, steps, count, config in _CASES:
        runs = [train(name, env, seed, steps, **config) for seed in seeds(count)]
        ends = [run.front.indicators()["hypervolume"] for run in runs]
        bests = [
            max(end, *(result["pareto"]["hypervolume"] for result in run.results))
            for end, run in zip(ends, runs, strict=True)
        ]
        lasts = [run.results[-1]["pareto"]["latest_hypervolume"] for run in runs]
        yield [
            name,
            env,
            ", ".join(f"{key}={value}" for key, value in config.items()),
            f"{steps:,}",
            ", ".join(f"{end:.0f}" for end in ends),
            mean_and_range([len(run.front) for run in runs], 1),
            *(
                mean_and_range([100 * a / b for a, b in zip(values, bests, strict=True)], 1)
                for values in (ends, lasts)
            ),
            mean_and_range([run.cpu_seconds for run in runs], 1),
        ]
    if peer := morl("PCN", DST, FIRST_SEED, steps=50_000, ref_point=[0, -25]):
        volume, size = pareto.hypervolume(peer["points"], (0, -25)), pareto.cardinality(peer["points"])
        yield [
            "PCN",
            DST,
            f"morl-baselines {peer['version']}",
            "50,000",
            f"{volume:.0f}",
            str(size),
            "",
            "",
            f"{peer['cpu_seconds']:.1f}",
        ]


def peers() -> Iterator[Row]:
    """Hypervolume of executed returns (and steps taken) after 30 CPU-seconds, one seed"""
    yield ["Env", "Reference point", "PDQN", "DeepMOSARSA", "PCN", "Envelope"]
    warm_up("PDQN", "resource-gathering-v0")
    for env, episodes in (("minecart-v0", 3), ("mo-mountaincar-v0", 3), ("four-room-v0", 1)):
        cells = []
        for name in ("PDQN", "DeepMOSARSA"):
            run = train(name, env, FIRST_SEED, cpu_seconds=_PEER_CPU_SECONDS)
            fresh = rllib_pareto.evaluate(
                run.algorithm.get_policy(), episodes=episodes, seed=FIRST_SEED + 1_000
            )
            cells.append(f"{fresh.indicators()['hypervolume']:,.1f} ({run.steps:,})")
        reference = run.algorithm.problem.ref_point
        for job in ("PCN", "Envelope"):
            peer = morl(
                job, env, FIRST_SEED, ref_point=reference, cpu_seconds=_PEER_CPU_SECONDS, episodes=episodes
            )
            cells.append(
                f"{pareto.hypervolume(peer['points'], reference):,.1f} ({peer['steps']:,})"
                if peer
                else ABSENT
            )
        yield [env, str(tuple(map(int, reference))), *cells]
