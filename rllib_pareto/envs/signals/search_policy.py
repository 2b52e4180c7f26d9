"""The policy that direct search trains on `profile` observations."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rllib_pareto.core.search_policy import SearchPolicy
from rllib_pareto.traffic.observation import split
from rllib_pareto.traffic.task import phase_policy
from rllib_pareto.traffic.task.phase_policy import OUTPUTS
from rllib_pareto.traffic.task.profile import PROFILE

_HIDDEN_NOISE = 0.5  # a hidden unit's inputs add up, so each may change less


class PhasePolicy(SearchPolicy):
    """It reads each movement's road groups, classes and profile, so it fits any protocol and network."""

    def __init__(self, model: Any, hidden: int) -> None:
        super().__init__(model, hidden)
        options = model.env.format_options
        self.extras = options["road_groups"] + options.get("class_features", 0)
        self.inputs = self.extras + len(PROFILE)
        scale = np.zeros((1 + self.inputs + hidden, OUTPUTS + hidden))
        scale[:, :OUTPUTS], scale[: 1 + self.inputs, OUTPUTS:] = 1, _HIDDEN_NOISE
        self.shape, self.noise_scale = scale.shape, scale.ravel()

    def start(self, rng: np.random.Generator) -> np.ndarray:
        """A classical rule, with hidden units that have no say yet."""
        parameters = np.zeros(self.shape)
        rule = phase_policy.rule_weights(self.model.env.format_options["decision_seconds"])
        parameters[: 1 + self.inputs, :OUTPUTS] = np.insert(rule, [1] * self.extras, 0, axis=0)
        parameters[: 1 + self.inputs, OUTPUTS:] = rng.normal(
            0, self.inputs**-0.5, (1 + self.inputs, self.hidden)
        )
        return parameters.ravel()

    def flatten(self, observations: Sequence[Any]) -> np.ndarray:
        rows = np.array(observations, np.float32)
        if split(rows).movements.shape[2] <= self.inputs:
            raise ValueError('This policy needs `profile` observations. Unset env_config["observation"].')
        return rows

    def outputs(self, parameters: np.ndarray, rows: np.ndarray) -> np.ndarray:
        matrix = self.compiled(parameters)
        workspace = phase_policy.new_workspace(matrix, *split(rows).action_mask.shape)
        phase_policy.score_greens(rows, matrix, workspace)
        return workspace.scores

    def compiled(self, parameters: np.ndarray) -> np.ndarray:
        return parameters.reshape(self.shape)
