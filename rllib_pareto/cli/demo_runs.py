"""What `rllib-pareto demo` trains."""

from rllib_pareto.cli.experiments import STEPS, Experiment

_HALF_HOUR = 1800
EXPERIMENTS = {
    "intersection": Experiment(
        "PDQN",
        {STEPS: 12_000},
        {
            "env": "CityFlowSingle",
            "env_config": {
                "scenario": {"rows": 1, "columns": 1, "vehicles_per_hour": 650, "seconds": _HALF_HOUR},
                "episode_seconds": _HALF_HOUR,
                "decision_interval": 20,
            },
            "seed": 0,
        },
    ),
    "treasure": Experiment(
        "PQL",
        {STEPS: 2_000},
        {
            "env": "deep-sea-treasure-concave-v0",
            "min_sample_timesteps_per_iteration": 100,
            "front_interval": 100,
            "seed": 0,
        },
    ),
}
