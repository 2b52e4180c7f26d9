"""Classical signal control, scored as a `Front` in the same terms as a learner."""

from rllib_pareto.traffic.baselines.scoring import (
    EPISODES_IF_RANDOM,
    GAMMA,
    PROTOCOLS,
    SWEPT,
    Protocol,
    Task,
    as_task,
    choose_protocol,
    episode_seeds,
    evaluate_controllers,
    run_episode,
    sweep,
    swept_groups,
    weighted_controllers,
)

__all__ = [
    "EPISODES_IF_RANDOM",
    "GAMMA",
    "PROTOCOLS",
    "SWEPT",
    "Protocol",
    "Task",
    "as_task",
    "choose_protocol",
    "episode_seeds",
    "evaluate_controllers",
    "run_episode",
    "sweep",
    "swept_groups",
    "weighted_controllers",
]
