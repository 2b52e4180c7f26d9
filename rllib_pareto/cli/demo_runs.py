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
                "objectives": ["waiting", "stops"],
                "flows": [{"seed": seed} for seed in range(1, 9)],
                "validation_flows": [{"seed": seed} for seed in range(11, 14)],
                "evaluation_flows": [{"seed": seed} for seed in range(100, 110)],
            },
            "ref_point": [-8000, -100],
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
