"""A classical signal controller as a model."""

import numpy as np

from rllib_pareto.core.model import Model
from rllib_pareto.core.preferences import Preference, Weights
from rllib_pareto.core.settings import Settings
from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic.controllers import act_on_observations

_RULES = ("max_pressure", "demand")


class RuleSettings(Settings):
    controller: str = _RULES[0]


class RuleModel(Model):
    settings_class = RuleSettings

    def setup(self) -> None:
        if self.settings.controller not in _RULES:
            raise unknown_name("controller for a RuleModule", self.settings.controller, _RULES)
        if self.env.observation_format not in ("profile", "lanes"):
            raise ValueError('RuleModule needs a traffic env with the observation "profile" or "lanes".')

    def action_scores(self, estimates: np.ndarray, preference: Preference) -> np.ndarray:
        phases = self.format.legal_actions(estimates).shape[1]
        return np.eye(phases)[act_on_observations(self.settings.controller, estimates)]

    def adopt(self, preference: Preference) -> Preference:
        return Weights(np.ones(self.n_objectives))  # it has one policy, and nothing to track
