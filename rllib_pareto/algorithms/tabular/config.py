from typing import ClassVar

from rllib_pareto.rllib.config import Count, ParetoConfig, Share, Whole

_NO_NETWORK = "A table has no network: use PDQN."


class TableConfig(ParetoConfig):
    longest_iteration = 50_000
    rollout_steps_per_step = 1.0
    refused: ClassVar[dict[str, str]] = ParetoConfig.refused | {
        "grad_clip": _NO_NETWORK,
        "num_gpus_per_learner": _NO_NETWORK,
        "_train_batch_size_per_learner": "A table learns from every step once: set rollout_fragment_length.",
    }

    # Equal bins for every float, a count for each entry of the observation, or the edges for each entry.
    observation_bins: Count | list[Count | list[float]] | None = None

    def fragment_steps(self) -> int:
        return 250


class QVectorConfig(TableConfig):
    rollout_steps_per_step = 0.25
    stale_front_allowance = 4.0

    lr: Share = 0.1
    terminal_lr: Share | None = None  # the thesis has 1, which is wrong for random rewards
    # None is optimistic: the most that the env's reward_space allows a return to be.
    initial_values: list[float] | None = None

    def fragment_steps(self) -> int:
        return 5_000  # the explorer previews the updates, so the length does not change what is learned


class ArchiveConfig(QVectorConfig):
    front_snapshots: Whole = 4
    # Keep the best greedy policies met after each training episode, not only the last.
    archive: bool = True
