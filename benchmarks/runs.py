"""Training within a budget, ours and the peers', for the benchmarks to share."""

import copy
import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ray.rllib.algorithms.dqn import DQNConfig

import rllib_pareto
from benchmarks.tables import cpu_time, mean_and_range
from rllib_pareto.registry import algorithm_class

DST = "deep-sea-treasure-concave-v0"
FIRST_SEED = 100  # the defaults were chosen on seeds below this
MORL_PYTHON = os.environ.get("MORL_PYTHON")  # a Python that has morl-baselines
ABSENT = "not installed"
ENDURANCE = ["End, % of best", "Last network, % of best"]


class Run(NamedTuple):
    algorithm: Any
    results: list[dict[str, Any]]
    cpu_seconds: float

    @property
    def steps(self) -> int:
        return int(self.results[-1]["num_env_steps_sampled_lifetime"])

    @property
    def front(self) -> rllib_pareto.Front:
        return self.algorithm.get_policy().front


class Stage(NamedTuple):
    """A run as it was at the end of an iteration."""

    policy: Any
    steps: int
    cpu_seconds: float  # its fronts included


def seeds(count: int) -> range:
    return range(FIRST_SEED, FIRST_SEED + count)


def _iterations(algorithm: Any, cpu_seconds: float) -> Iterator[tuple[dict[str, Any], float]]:
    """Each result and the CPU time so far, until another iteration like the last would pass the budget.

    The first iteration says little about the second, which starts unless most of the budget is spent.
    """
    start, spent, last = cpu_time(), 0.0, 0.0
    while spent + (last / 3 if last == spent else last) < cpu_seconds:
        result = algorithm.train()
        last = cpu_time() - start - spent
        spent += last
        yield result, spent


def keep_training(algorithm: Any, steps: float = float("inf"), cpu_seconds: float = float("inf")) -> Run:
    """The time includes executing fronts."""
    results, spent = [], 0.0
    for result, spent in _iterations(algorithm, cpu_seconds):  # noqa: B007 (the last time is the run's)
        results.append(result)
        if result["num_env_steps_sampled_lifetime"] >= steps:
            break
    return Run(algorithm, results, spent)


def stages(name: str, env: str, seed: int, budgets: Sequence[float], **config: Any) -> list[Stage]:
    """For each budget of CPU time, the last iteration that ended within it, or else the first."""
    algorithm = algorithm_class(name)(config={"env": env, "seed": seed, **config})
    passed = [
        Stage(copy.copy(algorithm.get_policy()), result["num_env_steps_sampled_lifetime"], spent)
        for result, spent in _iterations(algorithm, max(budgets))
    ]
    algorithm.stop()
    return [[passed[0], *(each for each in passed if each.cpu_seconds <= most)][-1] for most in budgets]


def train(
    name: str,
    env: str,
    seed: int,
    steps: float = float("inf"),
    cpu_seconds: float = float("inf"),
    **config: Any,
) -> Run:
    return keep_training(
        algorithm_class(name)(config={"env": env, "seed": seed, **config}), steps, cpu_seconds
    )


def warm_up(name: str, env: str, **config: Any) -> None:
    """Loads or compiles the kernels, which is no part of any timing."""
    train(name, env, 0, 1, **config)


def stock_dqn(
    env: str, env_config: dict[str, Any], seed: int, steps: int, steps_per_update: int
) -> DQNConfig:
    """Stock DQN set up for signal control, with batches of 64 and exploration that ends within `steps`."""
    config = DQNConfig().environment(env, env_config=env_config).debugging(seed=seed)
    replay = {"type": "EpisodeReplayBuffer", "capacity": 20_000}  # the prioritised one is slower
    if env == "CityFlow":
        config.multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        replay = {
            "type": "MultiAgentPrioritizedEpisodeReplayBuffer",
            "capacity": 20_000,
            "alpha": 0.6,
            "beta": 0.4,
        }
    config.training(
        gamma=0.8,
        lr=1e-3,
        train_batch_size_per_learner=64,
        replay_buffer_config=replay,
        target_network_update_freq=100,
        num_steps_sampled_before_learning_starts=200,
        epsilon=[[0, 0.5], [max(steps // 3, 1), 0.03]],
    )
    config.rl_module(model_config={"fcnet_hiddens": [64, 64], "fcnet_activation": "relu"})
    config.env_runners(rollout_fragment_length=steps_per_update)
    return config.reporting(min_sample_timesteps_per_iteration=min(steps, 900), min_time_s_per_iteration=0)


def morl(job: str, env: str, seed: int, **options: Any) -> dict[str, Any] | None:
    """Runs a job of morl_peer.py in morl-baselines' own Python."""
    if MORL_PYTHON is None:
        return None
    request = json.dumps({"job": job, "env": env, "seed": seed, **options})
    command = [MORL_PYTHON, str(Path(__file__).with_name("morl_peer.py")), request]
    variables = os.environ | {"WANDB_MODE": "disabled", "OMP_NUM_THREADS": "1"}
    return json.loads(
        subprocess.run(
            command, env=variables, stdout=subprocess.PIPE, text=True, check=True
        ).stdout.splitlines()[-1]
    )


def endurance(runs: Sequence[Run]) -> list[str]:
    """The final front's hypervolume, and the last network's alone, as shares of the best along the way."""
    shares = []
    for run in runs:
        end, logged = run.front.indicators()["hypervolume"], [result["pareto"] for result in run.results]
        best = max(end, *(each["hypervolume"] for each in logged))
        shares.append((100 * end / best, 100 * logged[-1]["latest_hypervolume"] / best))
    return [mean_and_range(column, 1) for column in zip(*shares, strict=True)]
