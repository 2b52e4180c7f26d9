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

from rllib_pareto.algorithms.deep.model import Batch, NetworkModel
from rllib_pareto.algorithms.deep.online_network import to_numpy
from rllib_pareto.algorithms.deep.settings import NetworkSettings
from rllib_pareto.algorithms.deep.updater import ReplayUpdater
from rllib_pareto.core.preferences import Preference, Weights
from rllib_pareto.envs.rewards import reward_weights


class StockDQNSettings(NetworkSettings):
    reward_weights: list[float] | None = None
    stock: dict[str, Any] = {}  # noqa: RUF012 (it is copied). Such as `fcnet_hiddens` and `dueling`.


class StockDQNModel(NetworkModel):
    settings_class = StockDQNSettings
    updater_class = ReplayUpdater

    def build_network(self) -> nn.Module:
        stock = self.settings.stock
        self.stock_config = DQNConfig().training(gamma=self.gamma, double_q=stock.get("double_q", True))
        self.weights = reward_weights({"reward_weights": self.settings.reward_weights}, self.n_objectives)
        return DefaultDQNTorchRLModule(
            observation_space=self.format.flattener.stock_space,
            action_space=self.action_space,
            inference_only=False,
            model_config=self.stock_config.model_config
            | {"fcnet_activation": "relu"}
            | stock
            | {"num_atoms": 1},
        )

    def features(self, rows: np.ndarray) -> np.ndarray:
        return np.array([self.format.flattener.stock_from_flat(row) for row in rows])

    def adopt(self, preference: Preference) -> Preference:
        return Weights(self.weights)  # it has one policy, and nothing to track

    def action_scores(self, estimates: np.ndarray, preference: Preference) -> np.ndarray:
        with torch.inference_mode():
            return to_numpy(_q_values(self.network, self.tensor(self.features(estimates))))

    def targets(self, online: Any, batch: Batch, rng: np.random.Generator) -> tuple[torch.Tensor, ...]:
        """The stock loss multiplies by gamma, so any other discount goes into the target network's values."""
        choosing = _q_values(online, batch.next_features).masked_fill(~batch.next_legal, -torch.inf)
        values = _q_values(self.network, batch.next_features) * (batch.next_discounts / self.gamma)[:, None]
        if not self.stock_config.double_q:  # these then choose the action too
            values = values.masked_fill(~batch.next_legal, values.min())
        return choosing[batch.next_rows], values[batch.next_rows], batch.rewards @ self.tensor(self.weights)

    def loss(
        self, online: Any, features: torch.Tensor, actions: torch.Tensor, *targets: torch.Tensor
    ) -> torch.Tensor:
        choosing, values, rewards = targets
        ones = torch.ones_like(rewards)
        columns = {
            Columns.ACTIONS: actions,
            Columns.REWARDS: rewards,
            Columns.TERMINATEDS: torch.zeros_like(rewards),  # `values` are 0 there
            "n_step": ones,
            "weights": ones,
        }
        # The stock loss uses its learner only to log to, and keeps every error it logs.
        logger = types.SimpleNamespace(metrics=MetricsLogger(), config=self.stock_config)
        outputs = {
            QF_PREDS: _q_values(online, features),
            QF_NEXT_PREDS: choosing,
            QF_TARGET_NEXT_PREDS: values,
        }
        return DQNTorchLearner.compute_loss_for_module(
            logger, module_id="stock DQN", config=self.stock_config, batch=columns, fwd_out=outputs
        )


def _q_values(network: Any, features: torch.Tensor) -> torch.Tensor:
    return network.compute_q_values({Columns.OBS: features})[QF_PREDS]
