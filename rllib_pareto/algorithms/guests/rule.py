import numpy as np

from rllib_pareto.algorithms.guests.fixed import EpsilonGreedyExplorer, GreedyPilot
from rllib_pareto.core.model import ParetoModule
from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic.controllers import act_on_observations

_RULES = ("max_pressure", "demand")


class RuleModule(ParetoModule):
    """A classical signal controller, named by `model_config["controller"]`. It learns nothing."""

    kind = "rule"
    explorer_class = EpsilonGreedyExplorer
    pilot_class = GreedyPilot

    def setup(self) -> None:
        super().setup()
        self.controller = self.model_config.get("controller", _RULES[0])
        if self.controller not in _RULES:
            raise unknown_name("controller for a RuleModule", self.controller, _RULES)
        if self.problem.traffic != "lanes":
            raise ValueError('RuleModule needs a traffic env with env_config["observation"] set to "lanes".')

    def action_scores(self, observations: np.ndarray) -> np.ndarray:
        allowed = self.legal_actions(observations)
        return np.eye(allowed.shape[1])[act_on_observations(self.controller, observations)]
