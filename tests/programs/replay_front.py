import json

import mo_gymnasium
import ray

import rllib_pareto
from tests.helpers import DST, episode_return

policy = rllib_pareto.load_policy("best")
returns = [
    episode_return(policy.select(target=point), mo_gymnasium.make(DST)) for point in policy.front.points
]
print(json.dumps({"returns": returns, "ray_started": ray.is_initialized()}))
