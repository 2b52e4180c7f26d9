"""What an algorithm learns. One model holds many policies, and a preference picks one of them."""

import dataclasses
import pkgutil
from collections.abc import Sequence
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np

from rllib_pareto import registry
from rllib_pareto.core.actor import Actor
from rllib_pareto.core.env_info import EnvInfo
from rllib_pareto.core.explorer import EpsilonGreedyExplorer, Explorer
from rllib_pareto.core.fragment import Fragment
from rllib_pareto.core.observations import format_class
from rllib_pareto.core.preferences import Preference
from rllib_pareto.core.settings import Settings
from rllib_pareto.core.updater import Updater

Arrays = dict[str, np.ndarray]

MAX_ACTIONS = 10_000
_ALGORITHMS_FOR = {gym.spaces.Discrete: "PDQN", gym.spaces.Box: "ParetoActorCritic or ParetoES"}


@dataclasses.dataclass(frozen=True)
class ModelSpec:
    """All that is needed to build an untrained model."""

    model: "type[Model] | str"  # a class, or a built-in's name, which is imported only when it is built
    observation_space: gym.Space
    action_space: gym.Space
    env: EnvInfo
    settings: dict[str, Any]  # the fields of the model's `settings_class`
    seed: int = 0
    agent_count: int = 1  # that share the model in one copy of the env

    @property
    def name(self) -> str:
        return self.model if isinstance(self.model, str) else registry.model_name(self.model)

    def build(self) -> "Model":
        is_name = isinstance(self.model, str)
        model_class: Any = pkgutil.resolve_name(registry.MODELS[self.name]) if is_name else self.model
        return model_class(self)


class Model:
    """A subclass makes its arrays in `setup`, scores actions, and lists the preferences worth trying.

    A *row* is a flat observation. A *slot* is one agent in one copy of the env.
    """

    settings_class: ClassVar[type[Settings]] = Settings
    updater_class: ClassVar[type[Updater] | None] = None
    explorer_class: ClassVar[type[Explorer]] = EpsilonGreedyExplorer
    actor_class: ClassVar[type[Actor]] = Actor
    action_spaces: ClassVar[tuple[type[gym.Space], ...]] = (gym.spaces.Discrete,)
    solo_sampler_class: ClassVar[type | None] = None  # a faster loop for one agent in one plain env

    def __init__(self, spec: ModelSpec) -> None:
        self.spec, self.env = spec, spec.env
        self.action_space = spec.action_space
        self.settings: Any = self.settings_class(**spec.settings)
        self.gamma, self.n_objectives = self.env.gamma, len(self.env.objectives)
        self.n_actions = self._count_actions()
        self.reference = self.env.scoring_reference()
        self.format = format_class(self.env.observation_format)(
            spec.observation_space, self.n_actions, self.env.format_options
        )
        self.observation_space = self.format.flattener.space  # without any part that the format leaves out
        self.episodes = self.steps = 0.0  # learned from so far, per agent; they drive the schedules
        self.mean_discount = self.gamma  # of the steps that went on; postprocessing may have changed it
        self.setup()

    def _count_actions(self) -> int:
        space = self.action_space
        if not isinstance(space, self.action_spaces):
            supported = " or ".join(kind.__name__ for kind in self.action_spaces)
            raise ValueError(
                f"{self.env.name!r} has the actions {space}, but {self.spec.name} needs {supported} ones. "
                f"Use {_ALGORITHMS_FOR.get(type(space), 'ParetoES')}, or wrap the env."
            )
        count = int(space.n) if isinstance(space, gym.spaces.Discrete) else 0
        if count > MAX_ACTIONS:
            raise ValueError(f"{self.env.name!r} has {count:,} actions, and the limit is {MAX_ACTIONS:,}.")
        return count

    def setup(self) -> None:
        """Make the untrained tables or networks."""

    def flatten(self, observations: Sequence[Any]) -> np.ndarray:
        return self.require_finite(self.format.flatten(observations))

    def require_finite(self, rows: np.ndarray) -> np.ndarray:
        if rows.dtype.kind == "f" and not np.isfinite(rows).all():
            raise ValueError(f"An observation of {self.env.name!r} holds NaN or infinity: {rows}")
        return rows

    def encode(self, observations: Sequence[Any]) -> Any:
        """The form in which the sampler holds observations. It is rows, unless a model has a quicker one."""
        return self.flatten(observations)

    def stack(self, encoded: Sequence[Any]) -> np.ndarray:
        """Encoded observations as a fragment's column of rows."""
        return np.array(encoded)

    def estimate(self, rows: np.ndarray) -> Any:
        """Whatever `action_scores` needs to know about these observations, such as a network's outputs."""
        return rows

    def action_scores(self, estimates: Any, preference: Preference) -> np.ndarray:
        """Shape (rows, actions). The policy of this preference takes the first best legal action."""
        raise NotImplementedError

    def exploration_scores(self, estimates: Any, preference: Preference) -> np.ndarray:
        """The scores on which training is epsilon-greedy."""
        return self.action_scores(estimates, preference)

    def estimated_rewards(self, estimates: Any) -> np.ndarray:
        """Shape (rows, actions, objectives). Only tracking a target return needs it."""
        raise NotImplementedError

    def masked(self, scores: np.ndarray, rows: np.ndarray, may_have_ended: bool = False) -> np.ndarray:
        """Float scores, with minus infinity for illegal actions. A last observation may allow none."""
        if not self.format.has_mask:
            return scores.astype(float)
        legal = self.format.legal_actions(rows)
        stuck = ~legal.any(axis=1, keepdims=True)
        if not may_have_ended and stuck.any():
            raise ValueError("The observation's action mask allows no action.")
        return np.where(legal | stuck, scores.astype(float), -np.inf)

    def best_actions(self, scores: np.ndarray) -> list[Any]:
        """From masked scores. Discrete actions count from 0."""
        return scores.argmax(axis=1).tolist()

    def exploring_actions(self, scores: np.ndarray, rng: np.random.Generator) -> list[Any]:
        """For actions that are not Discrete. Discrete ones are drawn epsilon-greedily."""
        return self.best_actions(scores)

    def compiled_policy(self, preference: Preference) -> np.ndarray | None:
        """This preference's policy as `EnvAdapter.play_compiled` takes it, if the env can run it itself."""
        return None

    def preferences(self, starts: Sequence[Any], limit: int) -> Sequence[Preference]:
        """At most `limit` preferences whose policies are worth trying from these first observations."""
        return []

    def adopt(self, preference: Preference) -> Preference:
        """What this model follows when another agent's model proposed the preference."""
        return preference

    @property
    def saw_randomness(self) -> bool:
        """Whether training has shown that the env is random."""
        return False

    @property
    def effort(self) -> float:
        """The share of its first work per env step that learning now does. Fronts get the same share."""
        return 1.0

    def note_learned(self, fragment: Fragment, env_steps: int) -> None:
        going_on = fragment.discounts[fragment.discounts > 0]
        if len(going_on) and (going_on != self.mean_discount).any():
            self.mean_discount += (
                env_steps / (self.steps + env_steps) * (going_on.mean() - self.mean_discount)
            )
        self.episodes += np.count_nonzero(fragment.terminated | fragment.truncated) / self.spec.agent_count
        self.steps += env_steps

    def get_arrays(self) -> Arrays:
        """Copies of everything that acting needs."""
        return {}

    def set_arrays(self, arrays: Arrays) -> None:
        """Copy from `arrays`, which may be read-only."""

    def get_state(self) -> Arrays:
        return self.get_arrays() | {"clock": np.array([self.episodes, self.steps, self.mean_discount])}

    def set_state(self, state: Arrays) -> None:
        self.episodes, self.steps, self.mean_discount = state["clock"].tolist()
        self.set_arrays(state)
