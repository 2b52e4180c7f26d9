"""The settings of networks. docs/algorithms/pdqn.md explains their defaults."""

from typing import Any, Literal

from rllib_pareto.core.env_info import EnvInfo
from rllib_pareto.core.observations import format_class
from rllib_pareto.core.settings import Count, NonNegative, Pace, Positive, Settings, Share, Whole

_EPISODIC = {"lr": 2e-3, "lr_decay_updates": 1_000, "tau": 0.03, "updates_per_step": 0.5}
_CONTINUING = {"lr": 1e-3, "lr_decay_updates": 10_000, "tau": 0.01, "updates_per_step": 1.0}
_UPDATE_DECAY_STEPS = 10_000


def needs_fine_weights(env: EnvInfo) -> bool:
    """Where an episodic task's rewards vary, weights may be held throughout and must cover the front."""
    return env.rewards_vary and not env.continuing


class NetworkSettings(Settings):
    """Of any network that learns from a replay. Those left at None depend on the env."""

    front_size: Count | None = None  # type: ignore[assignment]
    epsilon: Share = 0.3
    epsilon_decay: Share = 0.9
    epsilon_min: Share = 0.03

    hidden_sizes: list[Count] | None = None
    lr: Positive | None = None
    lr_decay_updates: Count | None = None
    grad_clip: Positive | None = None
    tau: Share | None = None
    batch_size: Count = 64  # set through RLlib's train_batch_size_per_learner
    updates_per_step: Positive | None = None
    replay_capacity: Count | None = None
    num_steps_sampled_before_learning_starts: Whole = 200

    def defaults_for(self, env: EnvInfo) -> dict[str, Any]:
        hidden_sizes = format_class(env.observation_format).hidden_sizes or [128, 128]
        front_size = 256 if needs_fine_weights(env) else 128
        return {"front_size": front_size, "front_snapshots": 8, "hidden_sizes": hidden_sizes} | (
            _CONTINUING if env.continuing else _EPISODIC
        )

    def pace(self, env: EnvInfo) -> Pace:
        # A continuing task is usually a simulation, whose own step is a larger part of the cost.
        rollouts_per_step = 0.2 if env.is_slow else 0.67 if env.continuing else 2.0
        return Pace(20, 2_500, rollouts_per_step, least_rollouts=1_000, is_network=True).suited_to(env)


class VectorSettings(NetworkSettings):
    """What PDQN and DeepMOSARSA add."""

    # Track a target return, or hold weights. "auto" tracks where episodes end and can be repeated.
    mode: Literal["auto", "target", "weights"] = "auto"
    exploration: Literal["directed", "epsilon_greedy"] = "directed"
    directions: Count | None = None  # K of PDQN's surface; it also sizes the grid of weights
    # Added to each weight of the even grid: a cost with no weight at all is left to grow without bound.
    least_weight: NonNegative | None = None
    encoder: str | None = None  # "module:Class", built with the observation space
    update_decay_steps: Whole | None = None  # after so many steps `updates_per_step` falls; 0 means never

    def defaults_for(self, env: EnvInfo) -> dict[str, Any]:
        directions, least_weight = (16, 0.25) if env.continuing else (96, 0.1)
        decay_steps = 0 if env.continuing or self.updates_per_step else _UPDATE_DECAY_STEPS
        own = {"directions": directions, "least_weight": least_weight, "update_decay_steps": decay_steps}
        return super().defaults_for(env) | own
