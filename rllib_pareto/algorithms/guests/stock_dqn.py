"""RLlib's own DQN module and loss, on the weighted sum of the rewards, fed by our runner and replay."""

import types
from typing import Any

import numpy as np
import torch
from ray.rllib.algorithms.dqn import DQNConfig
from ray.rllib.algorithms.dqn.dqn_learner import QF_NEXT_PREDS, QF_PREDS, QF_TARGET_NEXT_PREDS
from ray.rllib.algorithms.dqn.torch.default_dqn_torch_rl_module import DefaultDQNTorchRLModule
from ray.rllib.algorithms.dqn.torch.dqn_torch_learner import DQNTorchLearner
from ray.rllib.core.columns import Columns
from ray.rllib.utils.metrics.metrics_logger import MetricsLogger
from torch import nn

from rllib_pareto.algorithms.deep.base import NetworkModule, ReplayUpdater, Transitions
from rllib_pareto.algorithms.deep.networks import to_numpy
from rllib_pareto.algorithms.guests.fixed import EpsilonGreedyExplorer, GreedyPilot
from rllib_pareto.envs.rewards import reward_weights


class StockDQNModule(NetworkModule):
    """Stock DQN's own settings, such as `fcnet_hiddens` and `dueling`, go in the spec's `model_config`."""

    kind = "stock DQN"
    explorer_class = EpsilonGreedyExplorer
    updater_class = ReplayUpdater
    pilot_class = GreedyPilot

    def build_network(self) -> nn.Module:
        self.stock_config = DQNConfig().training(
            gamma=self.gamma, double_q=self.model_config.get("double_q", True)
        )
        self.weights = reward_weights(self.model_config, self.n_objectives)
        return DefaultDQNTorchRLModule(
            observation_space=self.flattener.stock_space,
            action_space=self.action_space,
            inference_only=False,
            model_config=self.stock_config.model_config
            | {"fcnet_activation": "relu"}
            | self.model_config
            | {"num_atoms": 1},
        )

    def features(self, observations: np.ndarray) -> np.ndarray:
        if self.problem.traffic:
            return observations.astype(np.float32)
        return np.array([self.flattener.stock_from_flat(row) for row in observations])

    def action_scores(self, observations: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            return to_numpy(_q_values(self.network, self.tensor(self.features(observations))))

    def targets(self, trainee: Any, batch: Transitions, rng: np.random.Generator) -> tuple[torch.Tensor, ...]:
        online, target = (
            _q_values(network, batch.next_features).masked_fill(~batch.next_legal, -torch.inf)[
                batch.next_rows
            ]
            for network in (trainee, self.network)
        )
        return online, target, batch.rewards @ self.tensor(self.weights), batch.discounts == 0

    def loss(
        self, trainee: Any, features: torch.Tensor, actions: torch.Tensor, *targets: torch.Tensor
    ) -> torch.Tensor:
        online, target, rewards, terminated = targets
        ahead, ones = {QF_NEXT_PREDS: online, QF_TARGET_NEXT_PREDS: target}, torch.ones_like(rewards)
        columns = {
            Columns.ACTIONS: actions,
            Columns.REWARDS: rewards,
            Columns.TERMINATEDS: terminated,
            "n_step": ones,
            "weights": ones,
        }
        # The stock loss uses its learner only to log to, and keeps every error it logs.
        logger = types.SimpleNamespace(metrics=MetricsLogger(), config=self.stock_config)
        outputs = {QF_PREDS: _q_values(trainee, features), **ahead}
        return DQNTorchLearner.compute_loss_for_module(
            logger, module_id=self.kind, config=self.stock_config, batch=columns, fwd_out=outputs
        )


def _q_values(network: Any, features: torch.Tensor) -> torch.Tensor:
    return network.compute_q_values({Columns.OBS: features})[QF_PREDS]
