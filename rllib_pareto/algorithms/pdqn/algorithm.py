"""PDQN's RLlib classes."""

from typing import Any

from rllib_pareto.algorithms.deep.algorithm import NetworkAlgorithm
from rllib_pareto.algorithms.pdqn.sampled import SampledModel
from rllib_pareto.algorithms.pdqn.surface import SurfaceModel
from rllib_pareto.core.model import Model
from rllib_pareto.rllib.config import ParetoConfig
from rllib_pareto.rllib.policy import ParetoPolicy


class PDQNConfig(ParetoConfig):
    pass


class PDQNPolicy(ParetoPolicy):
    pass


class PDQN(NetworkAlgorithm):
    model_class = SurfaceModel
    config_class = PDQNConfig
    policy_class = PDQNPolicy

    @classmethod
    def model_for(cls, settings: Any) -> type[Model]:
        if settings.estimator == "surface" or issubclass(cls.model_class, SampledModel):
            return cls.model_class
        if cls.model_class is not SurfaceModel:
            raise ValueError(
                f'{cls.__name__} has a model of its own, so it cannot honour estimator="sampled".'
            )
        return SampledModel
