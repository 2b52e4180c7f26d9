"""What PDQN and DeepMOSARSA have in common: estimates of vector returns, in units found from data."""

import pkgutil
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from rllib_pareto.algorithms.deep import encoders
from rllib_pareto.algorithms.deep.explorer import NetworkExplorer
from rllib_pareto.algorithms.deep.features import Features
from rllib_pareto.algorithms.deep.model import NetworkModel
from rllib_pareto.algorithms.deep.modes import TargetTracking, WeightHolding
from rllib_pareto.algorithms.deep.online_network import OnlineNetwork
from rllib_pareto.algorithms.deep.routes import NO_ROUTE
from rllib_pareto.algorithms.deep.settings import needs_fine_weights
from rllib_pareto.algorithms.deep.vector_updater import VectorUpdater
from rllib_pareto.core.model import Arrays
from rllib_pareto.core.preferences import Preference
from rllib_pareto.core.weight_grids import even_grid
from rllib_pareto.pareto import sets

_MOST_WEIGHTS = 32
_FINE_LEAST_SHARE = 0.3  # of `least_weight`, in a fine grid


class VectorModel(NetworkModel):
    """Networks and their estimates work in units of `scale`. Preferences are in the env's units."""

    explorer_class = NetworkExplorer
    updater_class = VectorUpdater
    tracking_class: ClassVar[type[TargetTracking]] = TargetTracking
    holding_class: ClassVar[type[WeightHolding]] = WeightHolding

    def setup(self) -> None:
        settings = self.settings
        self.inputs = Features(self.format.flattener, self.format.are_counts, self.n_actions)
        count = min(settings.directions * (self.n_objectives - 1), _MOST_WEIGHTS)
        self._coarse_grid = even_grid(self.n_objectives, count, settings.least_weight)
        self.weight_grid = self._coarse_grid  # weights for the scaled rewards
        # A fine grid takes up the outputs that "auto" has in any case, for tracking.
        if needs_fine_weights(self.env) and settings.mode == "auto" and settings.directions > count:
            least = _FINE_LEAST_SHARE * settings.least_weight
            self.weight_grid = even_grid(self.n_objectives, settings.directions, least)
        self.scale = np.ones(self.n_objectives)
        self.goals = np.zeros((1, self.n_objectives))  # the discounted returns worth tracking
        self.route = NO_ROUTE  # the actions that the updater wants repeated, if any
        self.parent = NO_ROUTE  # the actions that it wants varied, if any
        self.is_ready = self.rewards_varied = False
        super().setup()
        self.set_mode(is_tracking=False)
        if self.inputs.image_shapes and not settings.encoder:
            self.storage_type = np.float16

    def set_mode(self, is_tracking: bool) -> None:
        self.mode: Any = (self.tracking_class if is_tracking else self.holding_class)(self)

    @property
    def is_tracking(self) -> bool:
        return isinstance(self.mode, TargetTracking)

    @property
    def saw_randomness(self) -> bool:
        return self.rewards_varied

    @property
    def effort(self) -> float:
        """A long run gains more from further episodes than from replaying the same ones as often."""
        decay_steps = self.settings.update_decay_steps
        return (decay_steps / max(self.steps, decay_steps)) ** 0.5 if decay_steps else 1.0

    @property
    def has_luck(self) -> bool:
        """Whether one episode's return may be more than its actions can repeat."""
        env = self.env
        return env.rewards_vary or self.rewards_varied or (env.is_stochastic and not env.continuing)

    @property
    def huber_delta(self) -> float:
        """Errors beyond it count linearly. That would shrink a rare large reward, and bias the mean."""
        return 1e9 if self.has_luck and not self.env.continuing else 1.0

    def make_encoder(self) -> encoders.Encoder:
        if self.settings.encoder:
            return encoders.OwnEncoder(
                self.settings.encoder, self.observation_space, self.format.flattener.size
            )
        if self.format.encoder:
            return pkgutil.resolve_name(self.format.encoder)(
                self.settings.hidden_sizes, **self.format.options
            )
        return encoders.StateEncoder(self.inputs, self.settings.hidden_sizes)

    def features(self, rows: np.ndarray) -> np.ndarray:
        if self.settings.encoder or self.format.encoder:
            return np.require(rows, np.float32, "W")
        return self.inputs(rows)

    @property
    def needs_returns(self) -> bool:
        """Whether learning has to wait for a whole episode."""
        return not self.env.continuing or self.settings.mode == "target"

    @property
    def imitation_share(self) -> float:
        """The share of each minibatch that comes from the best episodes, while tracking."""
        return 0.0

    def fit(self, returns_to_go: np.ndarray, online: OnlineNetwork, rng: np.random.Generator) -> None:
        """Adapt to the scaled returns-to-go of the best episodes, whose first row is zero."""

    def q_sets(self, estimates: Any) -> np.ndarray:
        """The scaled returns that each action can lead to: (rows, actions, points, objectives)."""
        raise NotImplementedError

    def estimated_rewards(self, estimates: Any) -> np.ndarray:
        return estimates.rewards * self.scale

    def hypervolumes(self, estimates: Any) -> np.ndarray:
        """Of each action's Q-set, shape (rows, actions)."""
        reference, q_sets = self.reference / self.scale, self.q_sets(estimates).astype(float, order="C")
        return np.array([[sets.capped_volume(q_set, reference) for q_set in row] for row in q_sets])

    def grid_weights(self, grid: np.ndarray | None = None) -> np.ndarray:
        """A grid, by default `weight_grid`, for the rewards in their own units."""
        weights = (self.weight_grid if grid is None else grid) / self.scale
        return weights / weights.sum(axis=1, keepdims=True)

    def preferences(self, starts: Sequence[Any], limit: int) -> Sequence[Preference]:
        return self.mode.offer(limit)

    def adopt(self, preference: Preference) -> Preference:
        return self.mode.adopt(preference)

    def get_arrays(self) -> Arrays:
        flags = np.array([self.is_tracking, self.is_ready, self.rewards_varied])
        arrays = {"scale": self.scale.copy(), "goals": self.goals.copy(), "flags": flags}
        arrays |= {name: each.copy() for name in ("route", "parent") if len(each := getattr(self, name))}
        if self.weight_grid is not self._coarse_grid:
            arrays["fine_grid"] = self.weight_grid.copy()
        return super().get_arrays() | arrays

    def set_arrays(self, arrays: Arrays) -> None:
        super().set_arrays(arrays)
        self.scale, self.goals = arrays["scale"].copy(), arrays["goals"].copy()
        self.route, self.parent = (np.array(arrays.get(name, NO_ROUTE)) for name in ("route", "parent"))
        # A stored network keeps the grid that it was trained on.
        self.weight_grid = arrays["fine_grid"].copy() if "fine_grid" in arrays else self._coarse_grid
        is_tracking, self.is_ready, self.rewards_varied = arrays["flags"].tolist()
        self.set_mode(is_tracking)
