import gc
import os

import pytest

import rllib_pareto

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("RAY_worker_niceness", "0")  # or a busy machine starves the trials

# Workers take whole files in this order, and then the rest. The first two entries compile different
# kernels, so that neither worker repeats the other's work. The others are long, and must not come last.
_FIRST = (
    "tests/algorithms/test_every_algorithm.py",
    "tests/traffic/",
    "tests/algorithms/test_deep.py",
    "tests/test_onnx.py",
    "tests/algorithms/test_actor_critic.py",
    "tests/test_examples.py",
    "tests/core/test_whole_programs.py",
    "tests/test_tune_configs.py",
    "tests/cli/",
)


def pytest_collection_modifyitems(items):
    def rank(item):
        return next((i for i, start in enumerate(_FIRST) if item.nodeid.startswith(start)), len(_FIRST))

    items.sort(key=rank)


def pytest_collection_finish():
    gc.freeze()  # or every full collection walks all that Ray and torch have imported


@pytest.fixture(scope="session")
def ray_session():
    with rllib_pareto.local_ray(num_cpus=4, object_store_memory=200_000_000):
        yield
