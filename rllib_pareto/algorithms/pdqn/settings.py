from typing import Literal

from rllib_pareto.algorithms.deep.settings import NetworkSettings
from rllib_pareto.core.settings import Count, Share


class PDQNSettings(NetworkSettings):
    estimator: Literal["surface", "sampled"] = "surface"
    rehearsal: Share = 0.25  # the share of each minibatch for self-imitation, while tracking on the surface
    sample_points: Count = 16  # p, for the sampled estimator
    # Take R from the target network, not from the online one, when forming targets.
    target_reward_estimator: bool = True
    # Training episodes follow a trade-off each or, as published, the largest hypervolume.
    behaviour: Literal["preference", "hypervolume"] = "preference"
