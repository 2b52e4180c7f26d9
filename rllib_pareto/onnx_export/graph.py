"""One step of an `Actor` as a torch module. What the actor remembers comes in and goes out as tensors."""

from typing import Any

import numpy as np
import torch
from torch import nn

from rllib_pareto import registry
from rllib_pareto.core.preferences import FixedRoute, Preference, TargetReturn
from rllib_pareto.core.spaces import first_action
from rllib_pareto.onnx_export import actions, traffic
from rllib_pareto.onnx_export.scores import SCORERS

_FARTHEST_TARGET = 1e12  # a missed target grows by 1 / gamma a step


class PolicyGraph(nn.Module):
    """Observations and the values named in `memory` give actions and the memory's next values."""

    def __init__(self, model: Any, preference: Preference) -> None:
        super().__init__()
        name = model.spec.name
        if name not in SCORERS:
            remedy = "is a table or a rule" if name in registry.MODELS else "has code of its own that acts"
            raise ValueError(f"The model {name!r} {remedy}, so it has no ONNX form. Use agent.save.")
        self.is_searched = getattr(model, "is_searching", False)
        self.model = model.searched if self.is_searched else model
        self.scorer, self.preference = (
            SCORERS["ParetoES" if self.is_searched else name],
            model.adopt(preference),
        )
        self.route = preference.actions if isinstance(preference, FixedRoute) else None
        self.networks = nn.ModuleList(
            each for each in vars(self.model).values() if isinstance(each, nn.Module)
        )
        self.memory: dict[str, np.ndarray] = {}  # as it is at the start of an episode, for one row
        if isinstance(self.preference, TargetReturn):
            self.memory["target"] = self.preference.vector.astype(np.float32)
        if self.route is not None:
            self.memory["step"] = np.array(0, np.int64)

    def forward(self, observations: torch.Tensor, *memory: torch.Tensor) -> tuple[torch.Tensor, ...]:
        model, given = self.model, dict(zip(self.memory, memory, strict=True))
        rows = observations.flatten(1)
        if (count := model.format.options.get("movement_features")) and not self.is_searched:
            rows = traffic.with_features(rows, count)
        goal = given["target"] / model.tensor(model.scale) if "target" in given else self.preference
        scores, rewards = self.scorer(model, rows, goal)
        if not model.n_actions:
            space = model.action_space
            flat = (
                actions.from_outputs(space, scores)
                if self.is_searched
                else actions.from_squashed(model.action_range, scores)
            )
            return (actions.shaped(space, flat),)
        chosen, after = self._choose(scores, rows, given.get("step")), []
        if rewards is not None:
            is_chosen = chosen[:, None] == torch.arange(model.n_actions)
            reward = (rewards * is_chosen.float()[..., None]).sum(dim=1) * model.tensor(model.scale)
            left = (given["target"] - reward) / model.mean_discount
            after.append(left.clamp(-_FARTHEST_TARGET, _FARTHEST_TARGET))
        if "step" in given:
            after.append(given["step"] + 1)
        return chosen + first_action(model.action_space), *after

    def _choose(self, scores: torch.Tensor, rows: torch.Tensor, step: torch.Tensor | None) -> torch.Tensor:
        if step is not None and self.route is not None:
            prescribed = torch.as_tensor(np.append(self.route, -1))[step.clamp(0, len(self.route))]
            scores = scores.masked_fill(prescribed[:, None] == torch.arange(self.model.n_actions), torch.inf)
        if self.model.format.has_mask:
            scores = scores.masked_fill(~self.model.format.legal_actions(rows), -torch.inf)
        return scores.argmax(dim=1)
