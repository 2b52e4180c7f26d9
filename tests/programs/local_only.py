import json
import os
import subprocess

import ray

import rllib_pareto

with rllib_pareto.local_ray(num_cpus=1):
    home = ray.get(ray.remote(lambda: os.environ["HOME"]).remote())
    rllib_pareto.PQLConfig().environment("small-deep-sea-treasure").build_algo().train()
    sockets = subprocess.run(["ss", "-Hltun"], capture_output=True, text=True, check=True).stdout.splitlines()
listening = [line.split()[4].rpartition(":")[0].strip("[]") for line in sockets]
print(json.dumps({"worker_home": home, "listening": listening}))
