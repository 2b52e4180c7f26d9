"""The settings that the tabular algorithms share."""

from typing import Any, ClassVar

from rllib_pareto.core.env_info import EnvInfo
from rllib_pareto.core.settings import Count, Pace, Settings, Share

_NO_NETWORK = "A table has no network: use PDQN."
_SNAPSHOTS = 4


class TableSettings(Settings):
    refused: ClassVar[dict[str, str]] = {"grad_clip": _NO_NETWORK, "num_gpus_per_learner": _NO_NETWORK}

    # Equal bins for every float, a count for each entry of the observation, or the edges for each entry.
    observation_bins: Count | list[Count | list[float]] | None = None

    def pace(self, env: EnvInfo) -> Pace:
        # Handing over a fragment costs as much as 50 steps of a small env.
        return Pace(fragment=1_000, longest_iteration=50_000, rollouts_per_step=0.08, least_rollouts=1_000)


class QVectorSettings(TableSettings):
    lr: Share = 0.1
    terminal_lr: Share | None = None  # da Silva (2023) has 1, which is wrong for random rewards
    # None is optimistic: the most that the env's reward_space allows a return to be.
    initial_values: list[float] | None = None

    def defaults_for(self, env: EnvInfo) -> dict[str, Any]:
        """With a fixed rate and random rewards the table never settles, so its best moments are kept."""
        return {"front_snapshots": _SNAPSHOTS if env.rewards_vary else 0}

    def pace(self, env: EnvInfo) -> Pace:
        # The explorer updates its own copy of the table at every step, so a long fragment costs nothing.
        return super().pace(env)._replace(fragment=5_000, rollouts_per_step=0.05)


class GreedySettings(QVectorSettings):
    archive: bool = True  # keep the best greedy policies met after each training episode, not only the last

    def defaults_for(self, env: EnvInfo) -> dict[str, Any]:
        return {"front_snapshots": _SNAPSHOTS}
