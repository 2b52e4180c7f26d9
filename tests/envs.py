"""Small envs on which a careless learner or scorer gives a wrong answer."""

import random

import gymnasium as gym
import numpy as np


class Lottery(gym.Env):
    """After a corridor of `steps`, action 0 pays (5, 5) with chance 0.1, and action 1 pays (1, 1).

    In the corridor action 0 leaves with nothing. `source` says where the random numbers come from.
    """

    def __init__(self, config=None):
        config = config or {}
        self.length, self.source, self.own = (
            config.get("steps", 0),
            config.get("source"),
            np.random.default_rng(5),
        )
        self.observation_space = gym.spaces.Discrete(self.length + 1)
        self.action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = 0
        return 0, {}

    def draw(self):
        return {None: self.np_random, "own": self.own, "numpy": np.random, "python": random}[
            self.source
        ].random()

    def step(self, action):
        if self.cell < self.length:
            self.cell += 1
            return self.cell, np.zeros(2), action == 0, False, {}
        return self.cell, np.full(2, 1.0 if action else 5.0 * (self.draw() < 0.1)), True, False, {}


class Noise(Lottery):
    """Every action pays noise of mean zero, so the true hypervolume above (-1, -1) is 1."""

    def __init__(self, config=None):
        super().__init__(config)
        self.action_space = gym.spaces.Discrete(8)

    def step(self, action):
        return 0, self.np_random.normal(size=(8, 2))[action], True, False, {}


class Endurance(gym.Env):
    """Action 0 stops, and action 1 goes on for a `wage`. The env declares no limit, and may have one."""

    def __init__(self, config):
        self.last_step, self.wage = config.get("last_step", np.inf), config.get("wage", 1.0)
        self.can_stop = config.get("can_stop", True)
        self.observation_space, self.action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.t = 0
        return 0, {}

    def step(self, action):
        self.t += 1
        stops = action == 0 and self.can_stop
        return 0, np.array([self.wage * action, -1.0 * stops]), stops, self.t >= self.last_step, {}


class Tolls(gym.Env):
    """One step, whose action pays its toll."""

    def __init__(self, config):
        self.tolls = config["tolls"]
        self.observation_space, self.action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, np.array([action, -self.tolls.get(action, 0)], float), True, False, {}


class Wide(gym.Env):
    """Three steps, with many actions or many objectives."""

    def __init__(self, config):
        actions, objectives = config.get("actions", 4), config.get("objectives", 2)
        self.rewards = np.random.default_rng(0).random((3, actions, objectives))
        self.observation_space, self.action_space = gym.spaces.Discrete(4), gym.spaces.Discrete(actions)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.t = 0
        return 0, {}

    def step(self, action):
        self.t += 1
        return self.t, self.rewards[self.t - 1, action], self.t == 3, False, {}
