"""A traffic objective of your own is one function. Here PDQN trades all waiting against the worst lane's."""

import rllib_pareto
from rllib_pareto.traffic.baselines import evaluate_controllers

STEPS = 2_250


def worst_lane(readings):
    """A reward for each intersection: minus the longest of its queues."""
    return [-readings.mean_queue[lanes].max() for lanes in readings.incoming]


env_config = {
    "scenario": {"rows": 1, "columns": 1},
    "episode_seconds": 900,
    "objectives": ["waiting", worst_lane],
    "decision_interval": 20,  # long decisions are quicker to learn
}
with rllib_pareto.local_ray():
    config = rllib_pareto.PDQNConfig().environment("CityFlowSingle", env_config=env_config).debugging(seed=0)
    algorithm = config.build_algo()
    before = algorithm.get_policy().front
    while algorithm.train()["num_env_steps_sampled_lifetime"] < STEPS:
        pass
    after = algorithm.get_policy().front
    algorithm.stop()

columns = ["mean_queue", "worst_lane", "travel_time"]
for name, front in {"Untrained": before, "Trained": after}.items():
    print(f"{name}, on traffic that was not trained on:\n{front.to_dataframe()[columns]}")
print(
    evaluate_controllers(env_config, ["fixed_time", "webster", "max_pressure", "demand"]).to_dataframe()[
        ["label", *columns]
    ]
)
