"""Classical signal control, scored as a `Front` in the same terms as a learner."""

from rllib_pareto.traffic.baselines.scoring import (
    SWEPT,
    as_task,
    evaluate_controllers,
    run_episode,
    sweep,
    swept_groups,
    weighted_controllers,
)
from rllib_pareto.traffic.baselines.tuning import (
    best_controller,
    describe_settings,
    rank_controllers,
    tune_controllers,
)

__all__ = [
    "SWEPT",
    "as_task",
    "best_controller",
    "describe_settings",
    "evaluate_controllers",
    "rank_controllers",
    "run_episode",
    "sweep",
    "swept_groups",
    "tune_controllers",
    "weighted_controllers",
]
