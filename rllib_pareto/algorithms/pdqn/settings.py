from typing import Any, Literal

from rllib_pareto.algorithms.deep.settings import VectorSettings
from rllib_pareto.algorithms.search.settings import SearchSettings
from rllib_pareto.core.env_info import EnvInfo
from rllib_pareto.core.observations import format_class
from rllib_pareto.core.settings import Count, Share, Whole

_SEARCH_AFTER = 12_000


class PDQNSettings(VectorSettings, SearchSettings):
    estimator: Literal["surface", "sampled"] = "surface"
    rehearsal: Share = 0.25  # the share of each minibatch for self-imitation, while tracking on the surface
    sample_points: Count = 16  # p, for the sampled estimator
    # Take R from the target network, not from the online one, when forming targets.
    target_reward_estimator: bool = True
    # Training episodes follow a trade-off each or, as published, the largest hypervolume.
    behaviour: Literal["preference", "hypervolume"] = "preference"
    search_after: Whole | Literal["never"] | None = (
        None  # env steps of Q-learning before the search takes over
    )

    def defaults_for(self, env: EnvInfo) -> dict[str, Any]:
        """It searches where the env offers a policy for that, unless a setting asks for a certain network."""
        is_plain = self.behaviour == "preference" and self.mode != "target" and not self.encoder
        searches = is_plain and format_class(env.observation_format).search_policy
        search_after = 0 if self.initial_policy else _SEARCH_AFTER if searches else "never"
        return super().defaults_for(env) | {"search_after": search_after}
