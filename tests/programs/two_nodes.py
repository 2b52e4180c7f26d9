"""PDQN through Tune on two nodes. The scenario's files vanish, a runner is killed, and a node is removed."""

import json
import os
import shutil
import signal
import sys

import ray
from ray import tune
from ray.cluster_utils import Cluster
from ray.rllib.callbacks.callbacks import RLlibCallback

import rllib_pareto
from rllib_pareto.cli import main
from rllib_pareto.rllib.runtime.local import staying_local
from rllib_pareto.traffic.baselines import evaluate_controllers


class Whereabouts(RLlibCallback):
    def on_train_result(self, *, algorithm, result, **_):
        found = algorithm.env_runner_group.foreach_env_runner(
            lambda _: (os.getpid(), ray.get_runtime_context().get_node_id()), local_env_runner=False
        )
        result["runners"] = dict(map(reversed, found))


class Saboteur(tune.Callback):
    def __init__(self):
        self.results, self.faults = [], []

    def on_step_begin(self, iteration, trials, **_):
        if trials:  # from here on, no process can read the files
            shutil.rmtree("junction", ignore_errors=True)

    def on_trial_result(self, iteration, trials, trial, result, **_):
        self.results.append(result)
        if result["training_iteration"] == 2:
            os.kill(result["runners"][cluster.head_node.node_id], signal.SIGKILL)
            self.faults.append("runner")
        if result["training_iteration"] == 5:
            cluster.remove_node(second, allow_graceful=False)
            self.faults.append("node")

    def __getstate__(self):
        return {}


folder = sys.argv[1]
assert main(["scenario", "generate", "junction", "--rows", "1", "--columns", "1"]) == 0
env_config = {"scenario": "junction", "episode_seconds": 2_000, "protocol": "thesis"}
fixed_time = evaluate_controllers(env_config, ["fixed_time"]).metrics[0]["travel_time"]

with staying_local():
    cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 2, "include_dashboard": False})
    second = cluster.add_node(num_cpus=1)
try:
    rllib_pareto.local_ray(cluster.address)
    saboteur = Saboteur()
    config = {
        "env": "CityFlow",
        "env_config": env_config,
        "seed": 0,
        "num_env_runners": 2,
        "callbacks": Whereabouts,
    }
    analysis = tune.run(
        "PDQN",
        config=config,
        stop={"training_iteration": 9},
        callbacks=[saboteur],
        storage_path=folder,
        verbose=0,
    )
finally:
    ray.shutdown()
    cluster.shutdown()

results = saboteur.results
report = {
    "nodes_with_runners": len(results[0]["runners"]),
    "cpus": analysis.trials[0].placement_group_factory.required_resources["CPU"],
    "faults": saboteur.faults,
    "steps": [result["num_env_steps_sampled_lifetime"] for result in results],
    "updates": [result["learners"]["default_policy"]["updates"] for result in results],
    "replay": [result["learners"]["default_policy"]["replay_size"] for result in results],
    "hypervolume": [result["pareto"]["hypervolume"] for result in results],
    "last_travel_time": results[-1]["traffic"]["travel_time"],
    "fixed_time": fixed_time,
}
print(json.dumps(report))
