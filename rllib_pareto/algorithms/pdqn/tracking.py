"""The surface while tracking a target: heights along (1, ..., 1), which also show concave parts of a front.

ND_k(s, a) <- the height in direction u_k of the union over a' of R(s', a') ⊕ gamma·ND(s', a')
"""

import functools
from typing import Any

import numpy as np
import torch

from rllib_pareto.algorithms.deep.model import Batch
from rllib_pareto.algorithms.deep.modes import TargetTracking
from rllib_pareto.algorithms.deep.online_network import to_numpy
from rllib_pareto.algorithms.pdqn import maths

_MARGIN, _MARGIN_WEIGHT = 0.02, 0.03


class SurfaceTracking(TargetTracking):
    def scores(self, estimates: Any, targets: np.ndarray) -> np.ndarray:
        """How far each action's Q-set reaches in the target's direction."""
        directions = maths.directions_of(np.atleast_2d(targets) / self.model.scale).astype(np.float32)
        return maths.heights(self.model.q_sets(estimates), directions[:, None, None])

    def targets(self, rewards: torch.Tensor, ahead: torch.Tensor, batch: Batch) -> tuple[torch.Tensor, ...]:
        """`rewards` and `ahead` are R and ND of each distinct next step."""
        model = self.model
        union = maths.union_heights(
            to_numpy(rewards.contiguous()),
            to_numpy(ahead) + model.offsets,
            to_numpy(batch.next_legal),
            to_numpy(batch.next_discounts / model.gamma),
            np.float32(model.gamma),
            model.axes,
        )
        heights = model.tensor(np.minimum(union, model.highest) - model.offsets)[batch.next_rows]
        if batch.returns_to_go is None:
            return (heights,)
        # Self-imitation. A collected return is a lower bound that passes along a whole episode at once.
        collected = to_numpy(batch.returns_to_go) / model.scale
        rows = np.flatnonzero(np.isfinite(collected[:, 0]))
        after = (collected[rows] - to_numpy(batch.rewards)[rows] / model.scale) / model.gamma
        bounds = functools.reduce(np.minimum, (after[:, [i]] - axis for i, axis in enumerate(model.axes)))
        heights[rows] = heights[rows].maximum(model.tensor(bounds - model.offsets))
        return heights, model.tensor(maths.directions_of(collected))

    def loss(
        self,
        online: Any,
        features: torch.Tensor,
        actions: torch.Tensor,
        wanted: torch.Tensor,
        *imitated: torch.Tensor,
    ) -> torch.Tensor:
        model = self.model
        if not imitated:
            return model.regression_errors(online.of_actions(features, actions), wanted).sum()
        outputs = online(features)
        rows = slice(-int(len(actions) * model.imitation_share), None)
        errors = model.regression_errors(outputs[torch.arange(len(actions)), actions], wanted)
        return errors.sum() + _MARGIN_WEIGHT * self._margin_loss(
            outputs[rows], actions[rows], imitated[0][rows]
        )

    def _margin_loss(
        self, outputs: torch.Tensor, actions: torch.Tensor, directions: torch.Tensor
    ) -> torch.Tensor:
        """A hinge that ranks a best episode's action first, by a margin, for that episode's own return.

        On long episodes the true gaps between actions are smaller than a network's errors.
        """
        model, rows, taken = self.model, np.arange(len(actions)), to_numpy(actions)
        gaps = model.q_sets(model.split(to_numpy(outputs))) - to_numpy(directions)[:, None, None]
        by_point = functools.reduce(np.minimum, np.moveaxis(gaps, -1, 0))
        points, heights = by_point.argmax(axis=-1), by_point.max(axis=-1) + _MARGIN
        heights[rows, taken] -= _MARGIN
        rivals = heights.argmax(axis=1)
        # One output decides each of the two heights, and only those two are moved.
        places = [
            each * outputs.shape[2] + model.n_objectives + points[rows, each] for each in (rivals, taken)
        ]
        rival, own = (
            outputs.flatten(1).gather(1, torch.as_tensor(np.stack(places, 1), device=model.device)).unbind(1)
        )
        lead = rival - own
        return (lead - lead.detach() + model.tensor(heights[rows, rivals] - heights[rows, taken])).mean()
