"""docs/algorithms/pareto_actor_critic.md explains these defaults."""

from typing import Any, ClassVar

from rllib_pareto.algorithms.deep.settings import NetworkSettings
from rllib_pareto.core.env_info import EnvInfo
from rllib_pareto.core.settings import FEW_EPISODES, Count, NonNegative, Pace, Whole

_ENVS = 10
_DEFAULTS = {
    "hidden_sizes": [128, 128],
    "lr": 2e-3,
    "lr_decay_updates": 40_000,
    "tau": 0.05,
    "updates_per_step": 0.2,
    "front_size": 64,
}


class ActorCriticSettings(NetworkSettings):
    refused: ClassVar[dict[str, str]] = dict.fromkeys(
        ("epsilon", "epsilon_decay", "epsilon_min", "temperature"),
        "It explores by drawing its actions. Set entropy_weight.",
    )

    batch_size: Count = 128
    num_steps_sampled_before_learning_starts: Whole = 1_000
    entropy_weight: NonNegative = 0.25  # at the start, in units of a typical reward
    n_step: Count = 2  # the steps that a return sums before it bootstraps

    def defaults_for(self, env: EnvInfo) -> dict[str, Any]:
        return super().defaults_for(env) | _DEFAULTS

    def pace(self, env: EnvInfo) -> Pace:
        envs = _ENVS if env.has_cheap_copies and not env.multi_agent else 1
        return Pace(
            fragment=50,
            rollouts_per_step=0.4,
            least_rollouts=200,
            is_network=True,
            most_rollouts_per_step=0.5,
            fewest_episodes=FEW_EPISODES,
            envs=envs,
        )
