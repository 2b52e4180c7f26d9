"""The README's script, then Tune again on a new Ray, whose registry starts empty."""

import json
import sys

import ray
from ray import tune

import rllib_pareto

CONFIG = {"env": "deep-sea-treasure-concave-v0", "seed": 0}
STOP = {"num_env_steps_sampled_lifetime": 5_000}

rllib_pareto.local_ray()
analysis = tune.run(
    "PQL",
    config=CONFIG,
    stop=STOP,
    metric="pareto/hypervolume",
    mode="max",
    checkpoint_at_end=True,
    storage_path=sys.argv[1],
)
analysis.best_checkpoint.to_directory("best")
first = rllib_pareto.load_policy(analysis.best_checkpoint).front.hypervolume()
ray.shutdown()

with rllib_pareto.local_ray():
    results = tune.Tuner(
        "PQL", param_space=CONFIG, run_config=tune.RunConfig(stop=STOP, storage_path=sys.argv[1])
    ).fit()
print(json.dumps({"hypervolumes": [first, results[0].metrics["pareto"]["hypervolume"]]}))
