"""The network being trained. Its parameters are views of one vector, so that Adam takes a single call."""

import copy
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.optim.adam import adam

from rllib_pareto.core.state import Stateful


def flatten_parameters(network: nn.Module) -> torch.Tensor:
    flat = nn.utils.parameters_to_vector(network.parameters()).detach()
    nn.utils.vector_to_parameters(flat, network.parameters())
    return flat


def to_numpy(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().cpu().numpy()


class OnlineNetwork(Stateful):
    """The network that gradients move. `target` is its moving average, and is also the one that acts."""

    def __init__(self, target: nn.Module, tau: float, grad_clip: float | None) -> None:
        self.target, self.network = target, copy.deepcopy(target).requires_grad_(True).train()
        self.tau, self.grad_clip = tau, grad_clip
        self.frozen = [not parameter.requires_grad for parameter in target.parameters()]
        self._target_flat, self._flat = flatten_parameters(target), flatten_parameters(self.network)
        self._flat.grad = torch.zeros_like(self._flat)
        gradients = self._flat.grad.split([parameter.numel() for parameter in self.network.parameters()])
        for parameter, gradient, frozen in zip(
            self.network.parameters(), gradients, self.frozen, strict=True
        ):
            parameter.requires_grad_(not frozen).grad = gradient.view_as(parameter)
        self._trained = [each for each in self.network.parameters() if each.requires_grad]
        self._buffers = list(zip(target.buffers(), self.network.buffers(), strict=True))
        self._moments = {"mean": torch.zeros_like(self._flat), "square": torch.zeros_like(self._flat)}
        self._steps = torch.zeros((), device=self._flat.device)

    def step(self, loss: torch.Tensor, lr: float) -> None:
        loss.backward(inputs=self._trained)  # an actor's loss also passes through its critic
        if self.grad_clip:
            nn.utils.clip_grad_norm_(self._flat, self.grad_clip)
        assert self._flat.grad is not None
        # The function, since the Optimizer class's bookkeeping costs more than a small network's step.
        adam(
            [self._flat],
            [self._flat.grad],
            [self._moments["mean"]],
            [self._moments["square"]],
            [],
            [self._steps],
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=lr,
            weight_decay=0.0,
            eps=1e-8,
            maximize=False,
        )
        self._flat.grad.zero_()

    def update_target(self, steps: int) -> None:
        self._target_flat.lerp_(self._flat, 1 - (1 - self.tau) ** steps)
        for trailing, own in self._buffers:
            trailing.copy_(own)

    def reindex(self, layer_name: str, rows: torch.Tensor) -> None:
        """Give output i of a linear layer the weights, in both networks, and moments of output `rows[i]`."""
        names, sizes = zip(
            *((name, each.numel()) for name, each in self.network.named_parameters()), strict=True
        )
        for vector in (self._flat, self._target_flat, *self._moments.values()):
            for name, part in zip(names, vector.split(sizes), strict=True):
                if name.startswith(f"{layer_name}."):
                    part.copy_(part.view(len(rows), -1)[rows.to(part.device)].flatten())

    def get_state(self) -> dict[str, Any]:
        return {name: to_numpy(value).copy() for name, value in self._tensors().items()}

    def _tensors(self) -> dict[str, torch.Tensor]:
        buffers = {f"buffer_{i}": own for i, (_, own) in enumerate(self._buffers)}
        return {"parameters": self._flat, "steps": self._steps, **self._moments, **buffers}

    def set_state(self, state: dict[str, Any]) -> None:
        for name, value in self._tensors().items():
            value.copy_(torch.tensor(state[name]))

    def target_parameters(self) -> np.ndarray:
        """For a target network that no model holds and saves."""
        return to_numpy(self._target_flat).copy()

    def set_target_parameters(self, parameters: np.ndarray) -> None:
        self._target_flat.copy_(torch.tensor(parameters))

    def copy_target(self) -> None:
        self._flat.copy_(self._target_flat)
        for trailing, own in self._buffers:
            own.copy_(trailing)
