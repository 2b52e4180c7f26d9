"""PDQN with remote runners on a Ray cluster. Each node needs rllib_pareto, but not the scenario's files.

    ray job submit --address http://HEAD:8265 --working-dir . -- \\
        python cluster.py --storage s3://BUCKET/runs --runners 16

`--storage` must be a URI or a folder that all nodes share. Submitting the same line again resumes the run.
Outside a job the script starts Ray on this machine, unless RAY_ADDRESS names a cluster.
"""

import argparse
from pathlib import Path

from ray import tune

import rllib_pareto

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("--storage", required=True)
parser.add_argument("--name", default="city")
parser.add_argument("--scenario", help="a folder or a data set's name; by default a generated 2x2 grid")
parser.add_argument("--runners", type=int, default=1)
parser.add_argument("--steps", type=int, default=300_000)
arguments = parser.parse_args()

storage = arguments.storage if "://" in arguments.storage else str(Path(arguments.storage).absolute())
folder = f"{storage}/{arguments.name}"
config = {
    "env": "CityFlow",
    "env_config": {"scenario": arguments.scenario, "objectives": ["waiting", "stops"]},
    "num_env_runners": arguments.runners,
    "seed": 0,
}
with rllib_pareto.local_ray():
    if tune.Tuner.can_restore(folder):
        tuner = tune.Tuner.restore(folder, "PDQN", param_space=config, resume_errored=True)
    else:
        run_config = tune.RunConfig(
            name=arguments.name,
            storage_path=storage,
            stop={"num_env_steps_sampled_lifetime": arguments.steps},
            checkpoint_config=tune.CheckpointConfig(
                checkpoint_frequency=5, checkpoint_at_end=True, num_to_keep=4
            ),
            failure_config=tune.FailureConfig(
                max_failures=3
            ),  # a lost node's trial restarts from its checkpoint
            verbose=0,
        )
        tuner = tune.Tuner("PDQN", param_space=config, run_config=run_config)
    results = tuner.fit()

front = rllib_pareto.merge_fronts(results)
columns = ["mean_queue", "stops_per_trip", "travel_time", "label"]
print(f"Scored on {front.scored_on}:\n{front.to_dataframe()[columns]}")
