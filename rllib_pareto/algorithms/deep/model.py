"""A model that holds a torch network."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from rllib_pareto.algorithms.deep.online_network import to_numpy
from rllib_pareto.algorithms.deep.settings import NetworkSettings
from rllib_pareto.core.model import Arrays, Model


@contextlib.contextmanager
def seeded_torch(seed: int) -> Iterator[None]:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)  # torch.manual_seed would also seed CUDA
        yield


def network_arrays(network: nn.Module, prefix: str) -> Arrays:
    return {f"{prefix}.{name}": to_numpy(value).copy() for name, value in network.state_dict().items()}


def load_network(network: nn.Module, arrays: Arrays, prefix: str) -> None:
    network.load_state_dict({name: torch.tensor(arrays[f"{prefix}.{name}"]) for name in network.state_dict()})


class Batch(NamedTuple):
    """Transitions from the replay."""

    features: torch.Tensor
    actions: torch.Tensor
    rewards: torch.Tensor  # in the env's units
    # These three have a row for each distinct next step, and `next_rows` says which is each transition's.
    next_features: torch.Tensor
    next_legal: torch.Tensor
    next_discounts: torch.Tensor  # gamma, or 0 after termination, unless postprocessing changed it
    next_rows: torch.Tensor
    # For the last rows of each minibatch, which come from the best episodes: their returns-to-go. Else NaN.
    returns_to_go: torch.Tensor | None = None


class NetworkModel(Model):
    """`network` acts, and is the target network. The updater holds the online one."""

    settings_class = NetworkSettings

    def setup(self) -> None:
        self.device = torch.device("cpu")
        self.version = 0  # counts the times that weights were set from outside
        self.storage_type: type = np.float16 if self.format.encoder else np.float32
        with seeded_torch(self.spec.seed):
            self.network: Any = self.build_network().eval()

    def build_network(self) -> nn.Module:
        raise NotImplementedError

    def features(self, rows: np.ndarray) -> np.ndarray:
        """Float32 network inputs."""
        raise NotImplementedError

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device)

    def targets(self, online: Any, batch: Batch, rng: np.random.Generator) -> tuple[torch.Tensor, ...]:
        """What `loss` needs, with a row per transition."""
        raise NotImplementedError

    def loss(
        self, online: Any, features: torch.Tensor, actions: torch.Tensor, *targets: torch.Tensor
    ) -> torch.Tensor:
        raise NotImplementedError

    def get_arrays(self) -> Arrays:
        return network_arrays(self.network, "network")

    def set_arrays(self, arrays: Arrays) -> None:
        load_network(self.network, arrays, "network")
        self.version += 1
