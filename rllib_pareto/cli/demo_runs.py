"""What `rllib-pareto demo` trains."""

from rllib_pareto.cli.experiments import STEPS, Experiment

EXPERIMENTS = {
    "intersection": Experiment(
        "ParetoES",
        {STEPS: 400_000},
        {
            "env": "CityFlowSingle",
            "env_config": {
                "scenario": {"rows": 1, "columns": 1, "vehicles_per_hour": 650},
                "objectives": ["waiting_ns", "waiting_ew"],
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
