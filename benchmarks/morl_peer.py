"""Runs one job with morl-baselines and prints the result as JSON. It needs that package, not ours."""

import contextlib
import json
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import Any

import gymnasium as gym
import mo_gymnasium
import numpy as np

warnings.simplefilter("ignore")

GAMMA = 0.99
# PCN's scaling of its command to about unit size, and its cap on the wanted return.
PCN_SETTINGS = {
    "deep-sea-treasure-concave-v0": ([0.1, 0.1, 0.01], [124, -1]),
    "minecart-v0": ([1, 1, 0.1, 0.1], [1.5, 1.5, 0]),
    "mo-mountaincar-v0": ([0.01, 0.01, 0.01, 0.01], [0, 0, 0]),
    "four-room-v0": ([0.2, 0.2, 0.2, 0.01], [5, 5, 5]),
}

Act = Callable[[Any], Any]


class OutOfTime(Exception):
    pass


class Budget(gym.Wrapper):
    """Counts steps, and stops training once the CPU time is spent."""

    def __init__(self, env: gym.Env, cpu_seconds: float) -> None:
        super().__init__(env)
        self.steps, self.end = 0, time.process_time() + cpu_seconds

    def step(self, action: Any) -> Any:
        self.steps += 1
        if time.process_time() > self.end:
            raise OutOfTime
        return self.env.step(action)


def make(name: str) -> gym.Env:
    """The env in a form that the peers take: bounded actions, and a vector or a small image to observe."""
    env = mo_gymnasium.make(name, **({"normalized_action": True} if name == "water-reservoir-v0" else {}))
    if len(env.observation_space.shape or ()) == 3:
        small = gym.spaces.Box(0, 255, (3, 80, 80), np.uint8)
        return gym.wrappers.TransformObservation(env, lambda image: image[::6, ::6].transpose(2, 0, 1), small)
    return env if len(env.observation_space.shape or ()) == 1 else gym.wrappers.FlattenObservation(env)


def speed(job: str, env: str, seed: int, steps: int, ref_point: list[float]) -> dict[str, Any]:
    from morl_baselines.multi_policy.pareto_q_learning.pql import PQL
    from morl_baselines.single_policy.ser.mo_q_learning import MOQLearning

    if job == "PQL":
        agent = PQL(mo_gymnasium.make(env), np.array(ref_point), gamma=GAMMA, seed=seed, log=False)
        start = time.process_time()
        agent.train(steps, mo_gymnasium.make(env))
    else:
        agent = MOQLearning(mo_gymnasium.make(env), seed=seed, log=False)
        start = time.process_time()
        agent.train(time.time(), steps)
    return {"steps": steps, "cpu_seconds": time.process_time() - start}


def _agent(job: str, name: str, env: gym.Env, seed: int, ref_point: np.ndarray) -> tuple[Any, dict[str, Any]]:
    """The agent and the options of its `train`. Defaults that suit only long runs are changed."""
    common = {"seed": seed, "log": False, "device": "cpu", "gamma": GAMMA}
    scoring = {"eval_env": make(name), "ref_point": ref_point}
    quick = scoring | {"num_eval_episodes_for_front": 1, "checkpoints": False}
    if job == "tracked PQL":
        from morl_baselines.multi_policy.pareto_q_learning.pql import PQL

        exploring = {"epsilon_decay_steps": 50_000, "final_epsilon": 0.2}
        return PQL(env, ref_point, gamma=GAMMA, seed=seed, log=False, **exploring), scoring
    if job == "PCN":
        from morl_baselines.multi_policy.pcn.pcn import PCN

        scaling, most = map(np.array, PCN_SETTINGS[name])
        agent = PCN(env, scaling, **common | {"gamma": 1.0})
        agent.save = lambda *args, **kwargs: None  # it would write into the working folder
        return agent, scoring | {"max_return": most}
    if job == "Envelope":
        from morl_baselines.multi_policy.envelope.envelope import Envelope

        exploring = {"initial_epsilon": 1.0, "final_epsilon": 0.05, "epsilon_decay_steps": 3_000}
        sizes = {"net_arch": [128, 128], "batch_size": 64, "buffer_size": 50_000}
        return Envelope(env, **sizes, **exploring, **common), {}
    if job == "CAPQL":
        from morl_baselines.multi_policy.capql.capql import CAPQL

        return CAPQL(env, **common), scoring
    if job == "GPI-LS":
        from morl_baselines.multi_policy.gpi_pd.gpi_pd_continuous_action import GPILSContinuousAction

        return GPILSContinuousAction(env, gradient_updates=1, **common), quick | {"timesteps_per_iter": 4_000}
    from morl_baselines.multi_policy.morld.morld import MORLD

    return MORLD(env, shared_buffer=True, exchange_every=2_000, **common), quick


def _policies(job: str, agent: Any, objectives: int, count: int) -> Iterator[Act]:
    import torch
    from morl_baselines.common.weights import equally_spaced_weights

    if job == "MORL/D":  # its own `eval` samples an action, and the mean does better
        for member in agent.population:
            draw = member.wrapped.actor.get_action
            yield lambda seen, draw=draw: draw(torch.as_tensor(seen).float()[None])[2][0].detach().numpy()
    else:
        for weights in equally_spaced_weights(objectives, count):
            yield lambda seen, weights=weights: agent.eval(seen, weights)


def _returns(act: Act, env: gym.Env, seed: int) -> list[np.ndarray]:
    """Of one episode: undiscounted, and discounted."""
    observation, rewards, over = env.reset(seed=seed)[0], [], False
    while not over:
        observation, reward, terminated, truncated, _ = env.step(act(observation))
        rewards.append(reward)
        over = terminated or truncated
    return [np.sum(rewards, axis=0), GAMMA ** np.arange(len(rewards)) @ np.array(rewards)]


def front(
    job: str,
    env: str,
    seed: int,
    ref_point: list[float],
    steps: int = 10**9,
    cpu_seconds: float = 1e9,
    episodes: int = 1,
    weights: int = 32,
) -> dict[str, Any]:
    """Trains, and then executes the policies on fresh episodes. Only training counts towards the time."""
    import torch

    torch.manual_seed(seed)
    np.random.seed(seed)
    fresh, budget = make(env), Budget(make(env), cpu_seconds)
    fresh.reset(seed=seed + 1_000)
    budget.reset(seed=seed)
    agent, options = _agent(job, env, budget, seed, np.array(ref_point))
    start = time.process_time()
    budget.end = start + cpu_seconds
    with contextlib.suppress(OutOfTime):
        agent.train(steps, **options)
    result = {"steps": budget.steps, "cpu_seconds": time.process_time() - start}
    if job == "PCN":
        played = [agent.evaluate(fresh, options["max_return"], n=weights)[0] for _ in range(episodes)]
        return result | {"points": np.mean(played, axis=0).tolist()}
    if job == "tracked PQL":
        agent.gamma, targets = GAMMA, agent.get_local_pcs(0 if "mirrored" not in env else 10)
        recorded = mo_gymnasium.wrappers.MORecordEpisodeStatistics(fresh)
        for target in targets:
            agent.track_policy(np.array(target), recorded)
        return result | {"points": np.array(recorded.return_queue).tolist()}
    seeds = range(seed + 1_000, seed + 1_000 + episodes)
    policies = _policies(job, agent, len(ref_point), weights)
    means = np.array([np.mean([_returns(act, fresh, each) for each in seeds], axis=0) for act in policies])
    return result | {"points": means[:, 0].tolist(), "discounted": means[:, 1].tolist()}


if __name__ == "__main__":
    request = json.loads(sys.argv[1])
    result = (speed if request["job"] in ("PQL", "MOQLearning") else front)(**request)
    print(json.dumps(result | {"version": version("morl-baselines")}))
