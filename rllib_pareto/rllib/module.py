"""The RLModule around one of our models."""

from typing import Any, ClassVar

import numpy as np
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.rl_module import RLModule, RLModuleSpec
from ray.rllib.utils.spaces.space_utils import unbatch

from rllib_pareto.core.model import Arrays, Model, ModelSpec
from rllib_pareto.rllib.distribution import HypervolumeDistribution

# Keys of a forward pass besides RLlib's own.
PREFERENCE = "preference"  # in: `Weights`, a `TargetReturn` or a `GreedyTable`
FLAT_OBS = "flat_obs"  # in: observations that the model has flattened already, in place of "obs"
ESTIMATES = "estimates"  # out: what the model's `estimate` gave


def observations_of(batch: Any) -> Any:
    """One entry per observation, from a batch in any of RLlib's forms."""
    if isinstance(batch, dict | tuple):
        return unbatch(batch)
    return batch.detach().cpu().numpy() if hasattr(batch, "detach") else batch


class ParetoModule(RLModule):
    """`forward_inference` and `forward_exploration` score the actions for observations and a preference.

    The model's own attributes and methods, such as `q_values`, can be reached through the module.
    """

    framework = "torch"
    model_class: ClassVar[type[Model] | None] = None  # set by a subclass that users put in an RLModuleSpec

    def setup(self) -> None:
        self.model: Model = self.model_config["spec"].build()
        self.action_dist_cls = HypervolumeDistribution

    def __getattr__(self, name: str) -> Any:
        if name == "model" or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.model, name)

    def get_inference_action_dist_cls(self) -> type[HypervolumeDistribution]:
        return self.action_dist_cls

    get_exploration_action_dist_cls = get_train_action_dist_cls = get_inference_action_dist_cls

    def _estimate(self, batch: dict[str, Any]) -> tuple[np.ndarray, Any]:
        if PREFERENCE not in batch:
            raise ValueError(
                f"Which action is best depends on the trade-off, so the batch needs the key {PREFERENCE!r}, "
                "such as policy.select(...).preference."
            )
        rows = (
            batch[FLAT_OBS] if FLAT_OBS in batch else self.model.flatten(observations_of(batch[Columns.OBS]))
        )
        return rows, self.model.estimate(rows)

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        rows, estimates = self._estimate(batch)
        scores = self.model.action_scores(estimates, self.model.adopt(batch[PREFERENCE]))
        return {Columns.ACTION_DIST_INPUTS: self.model.masked(scores, rows), ESTIMATES: estimates}

    def _forward_exploration(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        rows, estimates = self._estimate(batch)
        scores = self.model.exploration_scores(estimates, self.model.adopt(batch[PREFERENCE]))
        return {
            Columns.ACTION_DIST_INPUTS: self.model.masked(scores, rows, may_have_ended=True),
            ESTIMATES: estimates,
        }

    def get_state(self, *args: Any, **kwargs: Any) -> Arrays:
        return self.model.get_state()

    def set_state(self, state: Arrays) -> None:
        self.model.set_state(state)


def module_spec(spec: ModelSpec) -> RLModuleSpec:
    return RLModuleSpec(ParetoModule, spec.observation_space, spec.action_space, model_config={"spec": spec})
