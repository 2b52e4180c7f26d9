"""PDQN's RLlib classes."""

import math
from typing import Any

from rllib_pareto.algorithms.deep.algorithm import NetworkAlgorithm
from rllib_pareto.algorithms.pdqn.sampled import SampledModel
from rllib_pareto.algorithms.pdqn.searching import SearchingModel
from rllib_pareto.algorithms.pdqn.surface import SurfaceModel
from rllib_pareto.algorithms.search.algorithm import SearchAlgorithm
from rllib_pareto.core.env_info import EnvInfo
from rllib_pareto.core.model import Model
from rllib_pareto.rllib.config import ParetoConfig
from rllib_pareto.rllib.policy import ParetoPolicy


class PDQNConfig(ParetoConfig):
    pass


class PDQNPolicy(ParetoPolicy):
    pass


class PDQN(NetworkAlgorithm, SearchAlgorithm):
    model_class = SurfaceModel
    config_class = PDQNConfig
    policy_class = PDQNPolicy

    @classmethod
    def model_for(cls, settings: Any, env: EnvInfo) -> type[Model]:
        is_own = cls.model_class is not SurfaceModel
        if is_own and settings.estimator == "sampled" and not issubclass(cls.model_class, SampledModel):
            raise ValueError(
                f'{cls.__name__} has a model of its own, so it cannot honour estimator="sampled".'
            )
        if not is_own and settings.estimator == "surface":
            return SurfaceModel if settings.filled(env).search_after == "never" else SearchingModel
        if settings.search_after not in (None, "never") or settings.initial_policy:
            raise ValueError(
                "search_after and initial_policy need PDQN's own model and the surface estimator."
            )
        return cls.model_class if is_own else SampledModel

    @property
    def _search_after(self) -> float:
        """A hosted module learns from single steps, which a search does not give."""
        models = [module.model for module in self.env_runner.modules.values()]
        if not all(isinstance(model, SearchingModel) for model in models):
            return math.inf
        return max(model.settings.search_after for model in models)

    @property
    def is_searching(self) -> bool:
        return all(
            getattr(module.model, "is_searching", False) for module in self.env_runner.modules.values()
        )

    def training_step(self) -> None:
        if self.env_steps >= self._search_after:
            for module in self.env_runner.modules.values():
                module.model.is_searching = True
        super().training_step()

    def _iteration_end(self) -> int:
        end = super()._iteration_end()
        return end if self.is_searching else int(min(end, self._search_after))
