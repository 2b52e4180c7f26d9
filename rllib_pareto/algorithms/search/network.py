"""The policy for observations with no structure of their own."""

from typing import Any

import numpy as np

from rllib_pareto.algorithms.deep.features import Features
from rllib_pareto.algorithms.search.actions import output_count
from rllib_pareto.core.search_policy import SearchPolicy

_OUTPUT_NOISE = 0.5  # more would hide how a continuous action fares close to where it is


class SmallNetwork(SearchPolicy):
    """A linear function of the features and of one layer of tanh units."""

    def __init__(self, model: Any, hidden: int) -> None:
        super().__init__(model, hidden)
        self.features = Features(model.format.flattener, model.format.are_counts, model.n_actions)
        self.inputs = self.features.size + 1
        self.first = self.inputs * hidden  # the hidden layer's parameters come first
        last = (self.inputs + hidden) * output_count(model.action_space)
        # The noise of a unit's sum is then about the same however many inputs it has.
        scales = self.inputs**-0.5, _OUTPUT_NOISE * (self.inputs + hidden) ** -0.5
        self.noise_scale = np.repeat(scales, [self.first, last])

    def start(self, rng: np.random.Generator) -> np.ndarray:
        parameters = np.zeros(len(self.noise_scale))
        parameters[: self.first] = 2 * self.noise_scale[: self.first] * rng.normal(size=self.first)
        return parameters

    def outputs(self, parameters: np.ndarray, rows: np.ndarray) -> np.ndarray:
        units = np.ones((len(rows), self.inputs + self.hidden), np.float32)
        units[:, 1 : self.inputs] = self.features(rows)
        inner = parameters[: self.first].reshape(self.inputs, self.hidden)
        units[:, self.inputs :] = np.tanh(units[:, : self.inputs] @ inner)
        return units @ parameters[self.first :].reshape(units.shape[1], -1)
