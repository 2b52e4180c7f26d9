"""Runs one job with morl-baselines and prints the result as JSON. It needs that package, not ours."""

import json
import sys
import time
import warnings
from importlib.metadata import version
from typing import Any

import gymnasium as gym
import mo_gymnasium
import numpy as np

warnings.simplefilter("ignore")

# PCN's scaling of its command to about unit size, and its cap on the wanted return.
PCN_SETTINGS = {
    "deep-sea-treasure-concave-v0": ([0.1, 0.1, 0.01], [124, -1]),
    "minecart-v0": ([1, 1, 0.1, 0.1], [1.5, 1.5, 0]),
    "mo-mountaincar-v0": ([0.01, 0.01, 0.01, 0.01], [0, 0, 0]),
    "four-room-v0": ([0.2, 0.2, 0.2, 0.01], [5, 5, 5]),
}


class OutOfTime(Exception):
    pass


class Budget(gym.Wrapper):
    """Counts steps, and stops training once the CPU time is spent."""

    def __init__(self, env: gym.Env, cpu_seconds: float) -> None:
        super().__init__(env)
        self.steps, self.end = 0, time.process_time() + cpu_seconds

    def step(self, action: Any) -> Any:
        self.steps += 1
        if self.steps % 50 == 0 and time.process_time() > self.end:
            raise OutOfTime
        return self.env.step(action)


def tabular(job: str, env: str, seed: int, steps: int, ref_point: list[float]) -> dict[str, Any]:
    from morl_baselines.multi_policy.pareto_q_learning.pql import PQL
    from morl_baselines.single_policy.ser.mo_q_learning import MOQLearning

    if job == "PQL":
        agent = PQL(mo_gymnasium.make(env), np.array(ref_point), gamma=0.99, seed=seed, log=False)
        start = time.process_time()
        agent.train(steps, mo_gymnasium.make(env))
    else:
        agent = MOQLearning(mo_gymnasium.make(env), seed=seed, log=False)
        start = time.process_time()
        agent.train(time.time(), steps)
    return {"steps": steps, "cpu_seconds": time.process_time() - start}


def _envelope_return(agent: Any, env: gym.Env, weights: np.ndarray) -> np.ndarray:
    observation, total, over = env.reset()[0], 0.0, False
    while not over:
        observation, reward, terminated, truncated, _ = env.step(agent.eval(observation, weights))
        total, over = total + reward, terminated or truncated
    return np.asarray(total)


def deep(
    job: str,
    env: str,
    seed: int,
    ref_point: list[float],
    steps: int = 10**9,
    cpu_seconds: float = 1e9,
    episodes: int = 1,
) -> dict[str, Any]:
    import torch
    from morl_baselines.common.weights import equally_spaced_weights
    from morl_baselines.multi_policy.envelope.envelope import Envelope
    from morl_baselines.multi_policy.pcn.pcn import PCN

    torch.manual_seed(seed)
    np.random.seed(seed)
    fresh = mo_gymnasium.make(env)
    fresh.reset(seed=seed + 1_000)
    start, budget = time.process_time(), Budget(mo_gymnasium.make(env), cpu_seconds)
    budget.reset(seed=seed)
    scaling, most = map(np.array, PCN_SETTINGS[env])
    try:
        if job == "PCN":
            agent = PCN(budget, scaling, seed=seed, log=False, device="cpu")
            agent.save = lambda *args, **kwargs: None  # it would write into the working folder
            agent.train(steps, mo_gymnasium.make(env), np.array(ref_point), max_return=most)
        else:  # smaller than its defaults, which manage only a few thousand steps in such a budget
            agent = Envelope(
                budget,
                net_arch=[128, 128],
                batch_size=64,
                initial_epsilon=1.0,
                final_epsilon=0.05,
                epsilon_decay_steps=3_000,
                seed=seed,
                log=False,
                device="cpu",
            )
            agent.train(steps)
    except OutOfTime:
        pass
    spent = time.process_time() - start
    if job == "PCN":
        points = np.mean([agent.evaluate(fresh, most, n=32)[0] for _ in range(episodes)], axis=0)
    else:
        grid = equally_spaced_weights(len(ref_point), 32)
        points = np.array(
            [np.mean([_envelope_return(agent, fresh, w) for _ in range(episodes)], axis=0) for w in grid]
        )
    return {"steps": budget.steps, "cpu_seconds": spent, "points": points.tolist()}


if __name__ == "__main__":
    request = json.loads(sys.argv[1])
    result = (deep if request["job"] in ("PCN", "Envelope") else tabular)(**request)
    print(json.dumps(result | {"version": version("morl-baselines")}))
