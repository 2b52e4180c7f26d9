"""The surface while holding weights: a height along each weight w_k, which is exact for expected returns.

ND_k(s, a) <- max over a' of w_k·R(s', a') + gamma·ND_k(s', a')
"""

import functools
from typing import Any

import numpy as np
import torch

from rllib_pareto.algorithms.deep.model import Batch
from rllib_pareto.algorithms.deep.modes import WeightHolding
from rllib_pareto.core.weight_grids import mixture

_REWARD_ERROR = 0.1  # R's own errors count little beside those of the sum
_HALVING_COST = 2.0  # in units of `scale`


class SurfaceHolding(WeightHolding):
    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self._mixture = functools.lru_cache(maxsize=256)(functools.partial(mixture, model.weight_grid))

    def scores(self, estimates: Any, weights: np.ndarray) -> np.ndarray:
        scaled = np.atleast_2d(weights) * self.model.scale
        scaled /= scaled.sum(axis=1, keepdims=True)
        is_shared = len(scaled) == 1 or (scaled == scaled[0]).all()
        mixtures = np.array(
            [self._mixture(tuple(row)) for row in scaled[: 1 if is_shared else None].tolist()]
        )
        ahead = estimates.heights[..., : mixtures.shape[1]] @ mixtures[..., None]
        return (estimates.rewards @ scaled[..., None] + self.model.gamma * ahead)[..., 0]

    def targets(self, rewards: torch.Tensor, ahead: torch.Tensor, batch: Batch) -> tuple[torch.Tensor, ...]:
        """`rewards` and `ahead` are R and ND of each distinct next step."""
        gamma, grid = self.model.gamma, self.model.tensor(self.model.weight_grid)
        values = (rewards @ grid.T).add_(ahead[..., : len(grid)], alpha=gamma)
        best = values.masked_fill_(~batch.next_legal[..., None], -torch.inf).amax(dim=1)
        return ((best * (batch.next_discounts / gamma)[:, None])[batch.next_rows],)

    def loss(
        self, online: Any, features: torch.Tensor, actions: torch.Tensor, wanted: torch.Tensor
    ) -> torch.Tensor:
        outputs = online.of_actions(features, actions)[:, : wanted.shape[1]]
        if self.model.env.continuing:
            return (self.model.regression_errors(outputs, wanted) * self._emphasis(outputs.detach())).sum()
        return self._q_loss(outputs - wanted)

    def _q_loss(self, errors: torch.Tensor) -> torch.Tensor:
        """Where an episode ends, R and ND both jump. Only their sum is smooth, so that is fitted."""
        model = self.model
        rewards, heights = model.split(errors)
        sums = torch.addmm(heights, rewards, model.tensor(model.weight_grid).T, beta=model.gamma)
        columns = torch.cat([_REWARD_ERROR * rewards, sums], dim=1)
        return model.regression_errors(columns, torch.zeros_like(columns)).sum()

    def _emphasis(self, outputs: torch.Tensor) -> torch.Tensor:
        """Rows count less the more they cost, or bad states would take the accuracy that good ones need.

        The cost is the estimated one: weighing by the observed reward would bias the means.
        """
        costs = -outputs[:, : self.model.n_objectives].clamp(max=0).sum(dim=1, keepdim=True)
        emphasis = 1 / (_HALVING_COST + costs)
        return emphasis / emphasis.mean()
