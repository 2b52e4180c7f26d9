"""Small envs with known answers, and short runs on them."""

import gymnasium as gym
import numpy as np
from ray.rllib.env.multi_agent_env import MultiAgentEnv

from rllib_pareto.registry import algorithm_class

DST = "deep-sea-treasure-concave-v0"
SMALL = "small-deep-sea-treasure"
DST_FRONT = [
    (1, -1),
    (2, -3),
    (3, -5),
    (5, -7),
    (8, -8),
    (16, -9),
    (24, -13),
    (50, -14),
    (74, -17),
    (124, -19),
]
SMALL_FRONT = [(1, -1), (2, -3), (3, -5)]
TABULAR = ["PQL", "MOSARSA", "MOQ", "HBMORL", "ScalarizedQ"]
DEEP = ["PDQN", "DeepMOSARSA", "Envelope"]
TINY_NETWORK = {"hidden_sizes": [32], "train_batch_size_per_learner": 16}


def build(name, env=SMALL, **config):
    return algorithm_class(name)(config={"env": env, "seed": 0, **config})


def train(algorithm, steps):
    result = algorithm.train()
    while result["num_env_steps_sampled_lifetime"] < steps:
        result = algorithm.train()
    return result


def trained(name, env=SMALL, steps=500, **config):
    algorithm = build(name, env, **config)
    train(algorithm, steps)
    return algorithm


def points(policy):
    return [tuple(point) for point in policy.front.points.tolist()]


def episode_return(agent, env, seed=0):
    observation, _ = env.reset(seed=seed)
    agent.reset()
    total, over = 0, False
    while not over:
        observation, reward, terminated, truncated, info = env.step(agent.act(observation))
        total, over = total + np.asarray(info.get("vector_reward", reward), float), terminated or truncated
    return tuple(total.tolist())


def assert_same(first, second):
    if isinstance(first, dict):
        assert first.keys() == second.keys()
        for key in first:
            assert_same(first[key], second[key])
    else:
        np.testing.assert_array_equal(first, second)


class Corridor(gym.Env):
    """Action 0 leaves with (cell + 1)^2 and action 1 walks on; each step costs 1. It offers many spaces.

    The front is (1, -1), (4, -2), (9, -3), and its middle point is concave.
    """

    FRONT = ((1, -1), (4, -2), (9, -3))

    def __init__(self, config=None):
        config = config or {}
        self.observation_space, self.show = SPACES[config.get("space", "discrete")]
        self.action_space = gym.spaces.Discrete(2, start=config.get("first_action", 0))
        self.factors, self.shift = np.array(config.get("factors", [1, 1])), config.get("shift", 0)
        self.fault, self.steps = config.get("fault"), 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = self.t = 0
        return self.show(0), {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.t, self.steps = self.t + 1, self.steps + 1
        leaves = action == self.action_space.start
        reward = np.array([((self.cell + 1) ** 2 + self.shift) * leaves, -1.0]) * self.factors
        self.cell = min(self.cell + (not leaves), 2)
        if self.fault and self.steps > 300:
            reward = FAULTS[self.fault]()
        return self.show(self.cell), reward, bool(leaves), self.t >= 8, {}


FAULTS = {"nan": lambda: np.array([np.nan, 0]), "longer": lambda: np.zeros(3), "raises": lambda: 1 / 0}
SPACES = {
    "discrete": (gym.spaces.Discrete(5, start=2), lambda cell: cell + 2),
    "negative_box": (gym.spaces.Box(-9, 9, (2,), np.int16), lambda cell: np.array([-cell, 3], np.int16)),
    "multi_discrete": (gym.spaces.MultiDiscrete([3, 2]), lambda cell: np.array([cell, 1])),
    "tuple": (
        gym.spaces.Tuple([gym.spaces.Discrete(3), gym.spaces.MultiBinary(2)]),
        lambda cell: (cell, [1, 0]),
    ),
    "masked": (
        gym.spaces.Dict({"observations": gym.spaces.Discrete(3), "action_mask": gym.spaces.Box(0, 1, (2,))}),
        lambda cell: {"observations": cell, "action_mask": np.array([cell != 1, 1], np.float32)},
    ),
    "floats": (gym.spaces.Box(0, 3, (1,)), lambda cell: np.array([cell + 0.5], np.float32)),
    "image": (
        gym.spaces.Box(0, 255, (12, 12, 3), np.uint8),
        lambda cell: np.broadcast_to(np.eye(3, dtype=np.uint8)[cell] * 255, (12, 12, 3)).copy(),
    ),
}


class Corridors(MultiAgentEnv):
    """Two corridors side by side, whose agents finish at different times."""

    def __init__(self, config=None):
        super().__init__()
        self.parts = {name: Corridor(config) for name in ("a", "b")}
        self.possible_agents, self.agents = list(self.parts), list(self.parts)
        self.observation_spaces = {name: part.observation_space for name, part in self.parts.items()}
        self.action_spaces = {name: part.action_space for name, part in self.parts.items()}

    def reset(self, *, seed=None, options=None):
        self.agents = list(self.parts)
        return {name: part.reset(seed=seed)[0] for name, part in self.parts.items()}, {}

    def step(self, actions):
        assert sorted(actions) == self.agents
        steps = {name: self.parts[name].step(action) for name, action in actions.items()}
        observations, rewards, stops, cuts, infos = (
            {name: step[i] for name, step in steps.items()} for i in range(5)
        )
        self.agents = [name for name in self.agents if not (stops[name] or cuts[name])]
        return (
            observations,
            rewards,
            stops | {"__all__": not self.agents and all(stops.values())},
            cuts,
            infos,
        )


class Thermostat(gym.Env):
    """Ten steps. The action is the next step's temperature, and costs its square. Comfort is best at 2."""

    objective_names = ("comfort", "energy")

    def __init__(self, config=None):
        config = config or {}
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (2,))
        self.action_space = gym.spaces.Box(0, config.get("high", 3.0), (1,))
        self.factors = np.array(config.get("factors", [1, 1]))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.heat, self.t = 0.0, 0
        return np.zeros(2, np.float32), {}

    def step(self, action):
        assert self.action_space.contains(action)
        reward = -np.square([2 - self.heat, action[0]]) * self.factors
        self.heat, self.t = float(action[0]), self.t + 1
        return np.float32([self.heat, self.t]), reward, self.t == 10, False, {}


class RandomLayers(gym.Env):
    """Three steps through layers of two states, with random transitions and rewards drawn from `world`."""

    DEPTH = 3

    def __init__(self, config):
        rng = np.random.default_rng(config["world"])
        self.rewards = rng.integers(0, 10, (self.DEPTH, 2, 2, 2)).astype(float)
        self.to_second = rng.choice([0.3, 0.5, 0.7], (self.DEPTH, 2, 2))
        self.observation_space = gym.spaces.MultiDiscrete([self.DEPTH + 1, 2])
        self.action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = (0, 0)
        return np.array(self.state), {}

    def step(self, action):
        reward = self.rewards[self.state][action]
        self.state = (self.state[0] + 1, int(self.np_random.random() < self.to_second[self.state][action]))
        return np.array(self.state), reward, self.state[0] == self.DEPTH, False, {}

    def every_return(self, state=(0, 0)):
        """The expected return of every policy, those that depend on the history included."""
        if state[0] == self.DEPTH:
            return [np.zeros(2)]
        first, second = (self.every_return((state[0] + 1, i)) for i in (0, 1))
        return [
            self.rewards[state][action] + (1 - chance) * one + chance * other
            for action, chance in enumerate(self.to_second[state])
            for one in first
            for other in second
        ]
