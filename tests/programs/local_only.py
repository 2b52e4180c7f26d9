import json
import os
import subprocess

import ray

import rllib_pareto

# Building an algorithm starts Ray through `local_ray`, so this covers both.
rllib_pareto.PQLConfig().environment("small-deep-sea-treasure").build_algo().train()
home = ray.get(ray.remote(lambda: os.environ["HOME"]).remote())
sockets = subprocess.run(["ss", "-Hltun"], capture_output=True, text=True, check=True).stdout.splitlines()
ray.shutdown()
listening = [line.split()[4].rpartition(":")[0].strip("[]") for line in sockets]
print(json.dumps({"worker_home": home, "listening": listening}))
