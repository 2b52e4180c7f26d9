"""The parts that an algorithm supplies: a module, and its explorer, updater and pilot."""

import types
from collections.abc import Sequence
from typing import Any, ClassVar

import msgspec
import numpy as np
from ray.rllib.core.rl_module.rl_module import RLModule
from ray.rllib.policy.sample_batch import SampleBatch

from rllib_pareto.core import tracking as progress
from rllib_pareto.core.env_info import Problem, scoring_reference
from rllib_pareto.core.spaces import Flattener
from rllib_pareto.core.state import Stateful
from rllib_pareto.rllib.distribution import HypervolumeDistribution, decayed_epsilon
from rllib_pareto.traffic.observation import split

Arrays = dict[str, np.ndarray]

# Columns of a fragment besides RLlib's own.
DISCOUNTS = "discounts"  # what the next state's value is multiplied by: gamma, or 0 after termination
STREAM = "stream"  # the same number for all steps of one agent in one env copy on one runner


class ParetoModule(RLModule):
    """Learned values. A *plan* is a short vector that picks one of the policies they hold.

    A *slot* is one agent in one copy of the env. A *row* is an observation as `encode` gives it.
    """

    framework = "torch"
    kind: ClassVar[str]  # the name under which exports store this class
    explorer_class: ClassVar[type["Explorer"]]
    updater_class: ClassVar[type["Updater"] | None] = None
    pilot_class: ClassVar[type["Pilot"]]
    solo_sampler_class: ClassVar[type | None] = None  # a faster loop for one agent in one plain env

    @classmethod
    def default_settings(cls, problem: Problem) -> dict[str, Any]:
        """For settings left at None. Exports store the values, so a later default cannot change them."""
        return {}

    def setup(self) -> None:
        self.problem = msgspec.convert(self.model_config["problem"], Problem)
        self.settings = types.SimpleNamespace(**self.model_config)
        self.gamma = self.problem.gamma
        self.n_objectives, self.n_actions = len(self.problem.objectives), int(self.action_space.n)
        self.reference = scoring_reference(self.problem)
        self.flattener = Flattener(self.observation_space)
        self.action_dist_cls = HypervolumeDistribution
        self.episodes = self.steps = 0  # learned from so far, per agent; they drive the schedules

    def encode(self, observations: Sequence[Any]) -> Any:
        """Rows that share no memory with the observations, which the env may reuse."""
        if self.problem.traffic == "lanes":  # its length depends on the network
            return np.array(observations, dtype=np.float32)
        flat = self.flattener.flat
        return np.array([flat(observation) for observation in observations])

    def stack(self, rows: Sequence[Any]) -> np.ndarray:
        """The rows as a fragment's column of flat observations."""
        return np.array(rows)

    def legal_actions(self, observations: np.ndarray) -> np.ndarray:
        """Mask of shape (rows, actions) for flat observations."""
        if self.problem.traffic == "lanes":
            return split(observations)[2] > 0
        if self.problem.traffic == "masked":
            return observations[:, -self.n_actions :] > 0
        if self.flattener.mask is not None:
            return observations[:, self.flattener.mask] > 0
        return np.ones((len(observations), self.n_actions), dtype=bool)

    def masked(self, scores: np.ndarray, observations: np.ndarray, strict: bool = True) -> np.ndarray:
        """Float scores with minus infinity for illegal actions. A last observation may allow nothing."""
        if self.problem.traffic in (None, "plain") and self.flattener.mask is None:
            return scores.astype(float)
        legal = self.legal_actions(observations)
        stuck = ~legal.any(axis=1, keepdims=True)
        if strict and stuck.any():
            raise ValueError("The observation's action mask allows no action.")
        return np.where(legal | stuck, scores.astype(float), -np.inf)

    def plans(self, starts: Sequence[Any], limit: int) -> Sequence[np.ndarray]:
        """At most `limit` plans worth executing from these first observations."""
        return []

    @property
    def plans_blend(self) -> bool:
        """Whether a mix of two plans gives a policy between theirs."""
        return False

    @property
    def saw_randomness(self) -> bool:
        return False

    def get_arrays(self) -> Arrays:
        """Copies of everything that acting needs."""
        return {}

    def set_arrays(self, arrays: Arrays) -> None:
        """Copy from `arrays`, which may be read-only."""

    def get_state(self, *args: Any, **kwargs: Any) -> Arrays:
        return self.get_arrays() | {"clock": np.array([self.episodes, self.steps], dtype=float)}

    def set_state(self, state: Arrays) -> None:
        self.episodes, self.steps = state["clock"].tolist()
        self.set_arrays(state)

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        raise NotImplementedError(
            "Which action is best depends on the trade-off: use algo.get_policy().select(...)."
        )


class Explorer(Stateful):
    """Chooses the training actions of a runner's slots for one module."""

    def __init__(self, module: Any, slots: int, seed: np.random.SeedSequence) -> None:
        self.module, self.settings = module, module.settings

    def begin_fragment(self, most_rows: int) -> None:
        """The module may have changed since the last call."""

    def start(self, slots: Sequence[int], rows: Sequence[Any]) -> list[int]:
        """The first actions of new episodes."""
        raise NotImplementedError

    def advance(
        self,
        slots: Sequence[int],
        rows: Sequence[Any],
        actions: Sequence[int],
        rewards: Sequence[list[float]],
        next_rows: Sequence[Any],
        terminated: Sequence[bool],
    ) -> list[int]:
        """The actions for `next_rows`, given the step that led there."""
        raise NotImplementedError

    def end_fragment(self) -> Arrays:
        """Further columns for the fragment, a row for each slot passed to `advance`."""
        return {}


class Updater(Stateful):
    """Learns one module from postprocessed fragments, inside the Learner."""

    def __init__(self, module: Any, learner: Any, seed: np.random.SeedSequence) -> None:
        self.module, self.settings = module, module.settings

    def learn(self, batch: SampleBatch, env_steps: int) -> None:
        raise NotImplementedError

    def statistics(self) -> dict[str, float]:
        return {}


class Pilot:
    """Runs one plan greedily and repeatably. It sees observations only, never rewards."""

    def __init__(self, module: Any, plan: np.ndarray, slots: int) -> None:
        self.module, self.plan, self.slots = module, np.array(plan, dtype=float), slots
        # Kept apart from the plan, so that a new plan can take over mid-episode.
        gained, left = np.zeros((2, slots, module.n_objectives))
        self.progress = progress.Progress(self.plan, module.gamma, gained, np.ones(slots), left)
        self.reset()

    def reset(self) -> None:
        self.progress.gained.fill(0.0)
        self.progress.discounts.fill(1.0)

    def take_over(self, other: "Pilot") -> None:
        self.progress.gained[:], self.progress.discounts[:] = other.progress.gained, other.progress.discounts

    def remaining(self, slot: int) -> np.ndarray:
        progress.note_remaining(self.progress, slot)
        return self.progress.left[slot]

    def collect(self, slot: int, reward: np.ndarray) -> None:
        progress.collect(self.progress, slot, reward)

    def act(self, slots: Sequence[int], observations: Sequence[Any]) -> list[int]:
        raise NotImplementedError


def epsilon_after(settings: Any, episodes: float) -> float:
    return decayed_epsilon(settings.epsilon, settings.epsilon_decay, settings.epsilon_min, float(episodes))
