"""The RLModule classes that users can give to some agents, and the models that run them."""

from typing import Any

from ray.rllib.algorithms.dqn.torch.default_dqn_torch_rl_module import DefaultDQNTorchRLModule

from rllib_pareto.algorithms.adapters.rule import RuleModel, RuleSettings
from rllib_pareto.algorithms.adapters.stock_dqn import StockDQNModel, StockDQNSettings
from rllib_pareto.core.model import Model
from rllib_pareto.core.settings import Settings
from rllib_pareto.rllib.module import ParetoModule


class RuleModule(ParetoModule):
    """A classical signal controller, named by `model_config["controller"]`. It learns nothing."""

    model_class = RuleModel


def hosted_model(
    module_class: type, config: Any, model_config: dict[str, Any]
) -> tuple[type[Model], Settings]:
    """Its settings are the run's own, changed by `model_config`."""
    given = {name: value for name, value in config.checked_settings().to_dict().items() if value is not None}
    shared = given | model_config
    if module_class is RuleModule:
        return RuleModel, RuleSettings(**shared)
    if module_class is DefaultDQNTorchRLModule:
        own = {"reward_weights": config.env_config.get("reward_weights")} | shared | {"stock": model_config}
        weights = own["reward_weights"]
        own["reward_weights"] = None if weights is None else list(map(float, weights))
        return StockDQNModel, StockDQNSettings(**own)
    raise ValueError(
        f"{module_class.__name__} cannot share this run. It can host DefaultDQNTorchRLModule "
        "and RuleModule; for a network of your own, set encoder."
    )
