"""Default settings on all of MO-Gymnasium, beside morl-baselines.

Set MO_GYM_ENVS to some ids, with commas, to run only those.
"""

import os
import statistics
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

import rllib_pareto
from benchmarks.runs import ABSENT, DST, FIRST_SEED, Stage, morl, seeds, stages, warm_up
from benchmarks.tables import Row, mean_and_range
from rllib_pareto import Front, pareto
from rllib_pareto.envs import catalogue

HOPPER = "mo-hopper-2d-v4"
_CONTINUOUS_PEERS = ("CAPQL", "GPI-LS", "MORL/D")
_OUR_SECONDS, _PEER_SECONDS, _HOPPER_SECONDS, _TABLE_SECONDS = 80, 240, 600, 10
_PEER_SEED = FIRST_SEED + 1_000  # of the episodes on which morl_peer.py scores
_SLOW = (
    "mo-highway-fast-v0",
    "minecart-rgb-v0",
    "mo-highway-v0",
)  # one seed, whose first iteration is longer
# The best hypervolumes known, where the env lists no front or an incomplete one.
_BEST_KNOWN = {
    "four-room-v0": (216, "every item and the goal"),
    "resource-gathering-v0": (6, "the safe route to both"),
    HOPPER: (1.37e5, "C-MORL, 1.5 million steps"),
    "mo-halfcheetah-v5": (3.77e5, "MORL/D, on its authors' copy"),
}


def _is_wanted(env: str) -> bool:
    return env in os.environ.get("MO_GYM_ENVS", env).split(",")


def _by_seed(values: Sequence[float], digits: int = 0) -> str:
    return "; ".join(f"{value:,.{digits}f}" for value in values)


def _costs(runs: Sequence[Stage]) -> list[str]:
    return [mean_and_range([run.steps for run in runs]), mean_and_range([run.cpu_seconds for run in runs])]


def _safe_time(front: Front) -> float:
    is_safe = (front.points[:, 1] == 50) & (front.points[:, 2] == 0)
    return front.points[is_safe, 0].max(initial=-np.inf)


def _landings(front: Front) -> float:
    """Of the point that the run's own validation ranks first."""
    return 100 * np.mean(front.episode_returns[0, :, 0] == 100)  # type: ignore[index]


class _Task(NamedTuple):
    cpu_seconds: int
    episodes: int
    figures: dict[str, Callable[[Front], float]]
    choice: str | None = None  # the objective by which one point is chosen; else the whole front is scored


_HARD = {
    "minecart-v0": _Task(150, 30, {"hypervolume, of 879.7": Front.hypervolume}),
    "four-room-v0": _Task(150, 3, {"hypervolume, of 216": Front.hypervolume}),
    "resource-gathering-v0": _Task(80, 200, {"hypervolume, of 6": Front.hypervolume}),
    "breakable-bottles-v0": _Task(15, 200, {"time of a policy that breaks nothing, of -18": _safe_time}),
    "fishwood-v0": _Task(
        10,
        200,
        {
            "most fish, of 19.9": lambda front: front.points[:, 0].max(),
            "most wood, of 180": lambda front: front.points[:, 1].max(),
        },
    ),
    "mo-lunar-lander-v3": _Task(600, 30, {"landings, %": _landings}, "landing"),
}


def hard() -> Iterator[Row]:
    """PDQN under randomness and sparse rewards, on new episodes, 3 seeds"""
    yield ["Env", "Episodes", "Figure", "By seed", "Steps", "CPU-s"]
    warm_up("PDQN", "resource-gathering-v0")
    for env in filter(_is_wanted, _HARD):
        task = _HARD[env]
        runs = [stages("PDQN", env, seed, [task.cpu_seconds])[0] for seed in seeds(3)]
        chosen = [run.policy.select(maximize=task.choice) if task.choice else run.policy for run in runs]
        fronts = [rllib_pareto.evaluate(each, episodes=task.episodes, seed=1_000) for each in chosen]
        for name, figure in task.figures.items():
            yield [env, str(task.episodes), name, _by_seed([*map(figure, fronts)], 1), *_costs(runs)]


def continuous() -> Iterator[Row]:
    """Discounted hypervolume of ParetoActorCritic on 3 seeds, and of each peer after 240 CPU-s on one"""
    yield ["Env", "Reference point", "Budget, CPU-s", "By seed", "Steps", "CPU-s", *_CONTINUOUS_PEERS]
    for env, episodes in ((HOPPER, 3), ("mo-halfcheetah-v5", 3), ("water-reservoir-v0", 20)):
        if not _is_wanted(env):
            continue
        budgets = [_OUR_SECONDS, _HOPPER_SECONDS] if env == HOPPER else [_OUR_SECONDS]
        runs = [stages("ParetoActorCritic", env, seed, budgets) for seed in seeds(3)]
        reference = runs[0][0].policy.front.as_discounted().ref_point.tolist()
        options = {"ref_point": reference, "cpu_seconds": _PEER_SECONDS, "episodes": episodes, "weights": 21}
        peers = [morl(job, env, FIRST_SEED, **options) for job in _CONTINUOUS_PEERS]
        cells = [
            f"{pareto.hypervolume(each['discounted'], reference):,.0f}" if each else ABSENT for each in peers
        ]
        for budget, at_budget in zip(budgets, zip(*runs, strict=True), strict=True):
            fronts = [
                rllib_pareto.evaluate(run.policy, episodes=episodes, seed=_PEER_SEED) for run in at_budget
            ]
            volumes = [front.as_discounted().hypervolume(reference) for front in fronts]
            row = [env, _by_seed(reference), str(budget), _by_seed(volumes), *_costs(at_budget)]
            yield row + (cells if budget == _OUR_SECONDS else [""] * len(cells))


def contenders(name: str, env: gym.Env) -> tuple[str, dict[str, Any]]:
    """Our algorithm, and the peer with its options. They follow from the env's kind, not from any result."""
    is_short = (env.spec.max_episode_steps or 0) <= 200  # type: ignore[union-attr]
    options = {"episodes": 10 if is_short and name not in _SLOW else 2, "weights": 11}
    if name.startswith(("deep-sea", "fruit-tree")):
        return "PQL", {"job": "tracked PQL"}
    if isinstance(env.action_space, gym.spaces.Box):
        return "ParetoActorCritic", options | {"job": "CAPQL"}
    return "PDQN", options | {"job": "Envelope"}


def _best_known(name: str, env: gym.Env, reference: list[float]) -> tuple[float, str] | None:
    if name not in _BEST_KNOWN and (listed := getattr(env.unwrapped, "pareto_front", None)):
        return pareto.hypervolume(listed(gamma=1), reference), "the env's own front"
    return _BEST_KNOWN.get(name)


def _row(name: str, env: gym.Env) -> Row:
    ours, peer_options = contenders(name, env)
    runs = [stages(ours, name, seed, [_TABLE_SECONDS])[0] for seed in seeds(1 if name in _SLOW else 3)]
    is_discounted = runs[0].policy.front.discounted_ref_point is not None
    fronts = [run.policy.front.as_discounted() if is_discounted else run.policy.front for run in runs]
    volumes, reference = [front.indicators()["hypervolume"] for front in fronts], fronts[0].ref_point.tolist()
    seconds = max(_TABLE_SECONDS, round(runs[0].cpu_seconds))
    theirs = ABSENT
    if peer := morl(env=name, seed=FIRST_SEED, ref_point=reference, cpu_seconds=seconds, **peer_options):
        volume = pareto.hypervolume(peer["discounted" if is_discounted else "points"], reference)
        theirs = f"{volume:.4g} ({peer_options['job'].removeprefix('tracked ')})"
    known, mean = _best_known(name, env, reference), statistics.mean(volumes)
    share = f"{100 * mean / known[0]:.0f}% of {known[1]}" if known else ""
    own = f"{mean:.4g}" + (f" ({min(volumes):.3g} to {max(volumes):.3g})" if np.ptp(volumes) else "")
    seconds_used = f"{statistics.mean(run.cpu_seconds for run in runs):.0f} / {seconds}"
    return [name + "*" * is_discounted, ours, own, share, theirs, seconds_used]


def installed() -> Iterator[tuple[str, gym.Env]]:
    for name in sorted(
        set(catalogue.builtin_names()) & set(gym.registry), key=lambda each: (each in _SLOW, each)
    ):
        try:
            yield name, catalogue.create_named(name, {})
        except ValueError:  # an extra is missing
            continue


def every_env() -> Iterator[Row]:
    """Hypervolume within 10 CPU-s, of discounted returns where starred; 3 seeds, and one for the peer"""
    yield ["Env", "Ours", "Hypervolume", "Share", "Peer", "CPU-s, ours / peer"]
    warm_up("PQL", DST)
    warm_up("PDQN", "resource-gathering-v0")
    for name, env in installed():
        if _is_wanted(name):
            yield _row(name, env)
