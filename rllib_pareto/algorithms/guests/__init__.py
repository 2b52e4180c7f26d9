"""Other controllers that can run some of a network's agents inside one of our deep algorithms."""

from ray.rllib.algorithms.dqn.torch.default_dqn_torch_rl_module import DefaultDQNTorchRLModule

from rllib_pareto.algorithms.guests.rule import RuleModule
from rllib_pareto.algorithms.guests.stock_dqn import StockDQNModule

__all__ = ["RuleModule", "StockDQNModule", "adapter_for"]


def adapter_for(module_class: type) -> type:
    if module_class is not DefaultDQNTorchRLModule:
        raise ValueError(
            f"{module_class.__name__} cannot share this run. It can host DefaultDQNTorchRLModule "
            "and RuleModule; for a network of your own, set encoder."
        )
    return StockDQNModule
