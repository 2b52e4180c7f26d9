import os

import pytest

import rllib_pareto

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("RAY_worker_niceness", "0")  # or a busy machine starves the trials


@pytest.fixture(scope="session")
def ray_session():
    with rllib_pareto.local_ray(num_cpus=4, object_store_memory=200_000_000):
        yield
