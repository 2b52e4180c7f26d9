"""The settings of the search. docs/algorithms/pareto_es.md explains their defaults."""

from rllib_pareto.core.settings import Count, Pace, Positive, Settings, Whole

PACE = Pace(rollouts_per_step=0.15, least_rollouts=1_000)


class SearchSettings(Settings):
    search_pairs: Count = 8  # of mirrored episodes in a generation
    search_noise: Positive = 0.3
    search_step: Positive = 0.3  # what one pair can move a policy, as a share of its noise
    search_policies: Count | None = None  # the most weights that get a policy of their own
    search_hidden: Whole = 8
    initial_policy: str | None = None  # an export or checkpoint to start from, or "pretrained:signals"
