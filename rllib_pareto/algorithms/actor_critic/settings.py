"""docs/algorithms/pareto_actor_critic.md explains these defaults."""

from typing import Any, ClassVar

from rllib_pareto.algorithms.deep.settings import NetworkSettings
from rllib_pareto.core.env_info import EnvInfo
from rllib_pareto.core.settings import Count, NonNegative, Pace, Whole

_DEFAULTS = {
    "hidden_sizes": [64, 64],
    "lr": 2e-3,
    "lr_decay_updates": 40_000,
    "tau": 0.02,
    "updates_per_step": 1 / 3,
    "front_size": 64,
}


class ActorCriticSettings(NetworkSettings):
    refused: ClassVar[dict[str, str]] = dict.fromkeys(
        ("epsilon", "epsilon_decay", "epsilon_min", "temperature"),
        "It explores by adding noise to its actions. Set action_noise.",
    )

    batch_size: Count = 128
    num_steps_sampled_before_learning_starts: Whole = 1_000
    action_noise: NonNegative = 0.3  # in halves of an action's range
    n_step: Count = 5  # the most steps of a return before it bootstraps

    def defaults_for(self, env: EnvInfo) -> dict[str, Any]:
        return super().defaults_for(env) | _DEFAULTS

    def pace(self, env: EnvInfo) -> Pace:
        return Pace(20, 5_000, 0.25, least_rollouts=1_000, is_network=True, most_rollouts_per_step=1.0)
