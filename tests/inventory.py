"""A random env whose front is known exactly, by dynamic programming."""

import functools

import gymnasium as gym
import numpy as np
from scipy.stats import poisson

from rllib_pareto import pareto

DAYS, CAPACITY, ORDERS = 60, 60, np.array([0, 8, 16, 24, 36])
MEAN_DEMAND = 8 + 4 * np.sin(2 * np.pi * np.arange(DAYS + 1) / 20)
TOTAL_DEMAND = MEAN_DEMAND[:DAYS].sum()
MOST_LOST = 0.05


def costs(left, lost, order):
    """Of holding what is left at night, of the share of all demand that is lost, and of a delivery."""
    return 20.0 * left, lost / TOTAL_DEMAND, (100 + order / 2) * (order > 0)


class Inventory(gym.Env):
    """Each morning an order arrives at once, and then the day's Poisson demand is served from stock."""

    objective_names = ("holding", "lost", "delivery")

    def __init__(self, config=None):
        self.observation_space = gym.spaces.Box(0, np.float32([CAPACITY, DAYS, 12]))
        self.action_space = gym.spaces.Discrete(len(ORDERS))

    def observe(self):
        return np.float32([self.stock, self.day, MEAN_DEMAND[self.day]])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.stock = self.day = 0
        return self.observe(), {}

    def step(self, action):
        order, demand = ORDERS[action], self.np_random.poisson(MEAN_DEMAND[self.day])
        available = min(self.stock + order, CAPACITY)
        self.stock, self.day = max(available - demand, 0), self.day + 1
        reward = -np.array(costs(self.stock, max(demand - available, 0), order))
        return self.observe(), reward, self.day == DAYS, False, {}


def best_returns(weights):
    """The expected return of the optimal policy for each row of weights."""
    stocks, demands = np.arange(CAPACITY + 1), np.arange(80)
    left, lost = np.maximum(stocks[:, None] - demands, 0), np.maximum(demands - stocks[:, None], 0)
    available = np.minimum(stocks[:, None] + ORDERS, CAPACITY)
    values = np.zeros((len(weights), len(stocks), 3))
    for day in reversed(range(DAYS)):
        chances = poisson.pmf(demands, MEAN_DEMAND[day])
        transitions = np.array([np.bincount(row, chances, len(stocks)) for row in left])
        parts = costs((left @ chances)[available], (lost @ chances)[available], ORDERS)
        q = (transitions @ values)[:, available] - np.stack(np.broadcast_arrays(*parts), axis=-1)
        best = np.einsum("wsao,wo->wsa", q, weights).argmax(axis=2)
        values = np.take_along_axis(q, best[..., None, None], axis=2)[:, :, 0]
    return values[:, 0]


@functools.cache
def exact_front():
    """The optima of about 2,000 weights. None is 0, or that objective's waste would count as optimal."""
    weights = (pareto.simplex_weights(3, 2_000) + 1e-3) / [10_000, 1, 5_000]
    return pareto.non_dominated(best_returns(weights))


def shares_of_exact(points):
    """Of the exact hypervolume: in all, and where at most 5% of demand is lost."""
    front = exact_front()
    whole = front.min(axis=0) - 0.1 * np.ptp(front, axis=0)
    strict = np.array([whole[0], -MOST_LOST, whole[2]])
    return tuple(pareto.hypervolume(points, ref) / pareto.hypervolume(front, ref) for ref in (whole, strict))
