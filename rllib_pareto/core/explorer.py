"""The part of an algorithm that acts during training."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from rllib_pareto.core.choice import decayed_epsilon
from rllib_pareto.core.preferences import Preference, Weights
from rllib_pareto.core.state import Stateful


class Choose(Protocol):
    """Draws an action for each row, epsilon-greedily on the model's exploration scores."""

    def __call__(
        self, rows: np.ndarray, preference: Preference, epsilon: float, rng: np.random.Generator
    ) -> np.ndarray: ...


class Transitions(NamedTuple):
    """One step of some slots. Observations are as `Model.encode` gives them."""

    slots: Sequence[int]
    observations: Sequence[Any]
    actions: Sequence[Any]
    rewards: Sequence[list[float]]
    next_observations: Sequence[Any]
    terminated: Sequence[bool]
    ended: Sequence[bool]  # terminated or truncated


class Explorer(Stateful):
    """Chooses the training actions of a runner's slots for one model."""

    def __init__(self, model: Any, slots: int, seed: np.random.SeedSequence, choose: Choose) -> None:
        self.model, self.settings, self.choose = model, model.settings, choose

    def begin_fragment(self, most_rows: int) -> None:
        """The model may have changed since the last call."""
        self.epsilon = current_epsilon(self.model)

    def start(self, slots: Sequence[int], observations: Sequence[Any]) -> list[Any]:
        """The first actions of new episodes."""
        raise NotImplementedError

    def advance(self, step: Transitions) -> list[Any]:
        """The actions for the step's next observations. Those of slots that have ended are ignored."""
        raise NotImplementedError

    def end_fragment(self) -> dict[str, np.ndarray]:
        """Further columns for the fragment, with a row for each slot that was passed to `advance`."""
        return {}


class EpsilonGreedyExplorer(Explorer):
    """Each episode holds one of the model's weights, drawn at random."""

    saved: ClassVar[tuple[str, ...]] = ("rng", "weights")

    def __init__(self, model: Any, slots: int, seed: np.random.SeedSequence, choose: Choose) -> None:
        super().__init__(model, slots, seed, choose)
        self.rng = np.random.default_rng(seed)
        self.weights = np.ones((slots, model.n_objectives))

    def start(self, slots: Sequence[int], observations: Sequence[Any]) -> list[Any]:
        if offered := self.model.preferences(observations, self.settings.front_size):
            self.weights[slots] = offered[self.rng.integers(len(offered))].vector
        return self._act(slots, observations)

    def advance(self, step: Transitions) -> list[Any]:
        return self._act(step.slots, step.next_observations)

    def _act(self, slots: Sequence[int], observations: Sequence[Any]) -> list[Any]:
        epsilon = self.epsilon if self.model.updater_class else 0.0  # a fixed rule has nothing to explore
        return self.choose(
            self.model.stack(observations), Weights(self.weights[slots]), epsilon, self.rng
        ).tolist()


def current_epsilon(model: Any) -> float:
    settings = model.settings
    return decayed_epsilon(
        settings.epsilon, settings.epsilon_decay, settings.epsilon_min, float(model.episodes)
    )
