"""The base of the deep algorithms, whose runs can also host other kinds of controller."""

from typing import Any

from rllib_pareto.algorithms.adapters.modules import hosted_model
from rllib_pareto.core.model import Model
from rllib_pareto.core.settings import Settings
from rllib_pareto.rllib.algorithm import ParetoAlgorithm


class NetworkAlgorithm(ParetoAlgorithm):
    @classmethod
    def adapter_for(
        cls, module_class: type, config: Any, model_config: dict[str, Any]
    ) -> tuple[type[Model], Settings]:
        return hosted_model(module_class, config, model_config)
