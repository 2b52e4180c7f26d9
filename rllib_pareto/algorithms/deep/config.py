from typing import Any, Literal

from rllib_pareto.algorithms.guests import adapter_for
from rllib_pareto.rllib.config import Count, NonNegative, ParetoConfig, Positive, Share, Whole


class NetworkConfig(ParetoConfig):
    """Settings left at None depend on whether the task is episodic or continuing: see `defaults.py`."""

    longest_iteration = 2_500
    rollout_steps_per_step = 4.0

    front_size: Count = 128
    front_snapshots: Whole = 8
    epsilon: Share = 0.3
    epsilon_decay: Share = 0.9
    epsilon_min: Share = 0.03
    # Track a return, or hold a linear preference. "auto" tracks once an episode has terminated.
    mode: Literal["auto", "target", "weights"] = "auto"
    exploration: Literal["directed", "epsilon_greedy"] = "directed"
    # Added to each weight of the even grid: a cost with no weight at all is left to grow without bound.
    least_weight: NonNegative | None = None
    hidden_sizes: list[Count] | None = None
    encoder: str | None = None  # "module:Class", built with the observation space
    lr: Positive | None = None
    lr_decay_updates: Count | None = None
    grad_clip: Positive | None = None
    tau: Share | None = None
    updates_per_step: Positive | None = None
    replay_capacity: Count | None = None
    num_steps_sampled_before_learning_starts: Whole = 200

    def __init__(self, algo_class: type | None = None) -> None:
        super().__init__(algo_class)
        self.training(train_batch_size_per_learner=64)

    def __setattr__(self, key: str, value: Any) -> None:
        if key == "encoder" and isinstance(value, type):
            value = f"{value.__module__}:{value.__qualname__}"
        super().__setattr__(key, value)

    def module_settings(self) -> dict[str, Any]:
        return super().module_settings() | {"batch_size": int(self.train_batch_size_per_learner)}

    def fragment_steps(self) -> int:
        return 20

    def adapter_for(self, module_class: type) -> type:
        return adapter_for(module_class)
