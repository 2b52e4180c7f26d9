"""Pareto DQN (Reymond and Nowé 2019; thesis 2.3.2 and 4.1): Q-set = R ⊕ gamma·ND, both from networks."""

from typing import Any, Literal

from rllib_pareto.algorithms.deep.config import NetworkConfig
from rllib_pareto.algorithms.pdqn.sampled import SampledModule
from rllib_pareto.algorithms.pdqn.surface import SurfaceModule
from rllib_pareto.rllib.algorithm import ParetoAlgorithm
from rllib_pareto.rllib.config import Count, Share
from rllib_pareto.rllib.policy import ParetoPolicy


class PDQNConfig(NetworkConfig):
    estimator: Literal["surface", "sampled"] = "surface"
    directions: Count | None = None  # K, for the surface
    rehearsal: Share = 0.25  # of each batch, taken from the best episodes while tracking on the surface
    sample_points: Count = 16  # p, for the sampled estimator
    # Take R from the target network, not from the one being trained, when forming targets.
    target_reward_estimator: bool = True
    # Training episodes follow a trade-off each or, as published, the largest hypervolume.
    behaviour: Literal["preference", "hypervolume"] = "preference"

    @property
    def module_class(self) -> Any:  # type: ignore[override]
        return SampledModule if self.estimator == "sampled" else SurfaceModule


class PDQNPolicy(ParetoPolicy):
    pass


class PDQN(ParetoAlgorithm):
    config_class = PDQNConfig
    policy_class = PDQNPolicy
