import subprocess
import sys
from pathlib import Path

import pytest

import rllib_pareto

# An empty stand-in for the package, so that only what these modules import themselves counts.
PROGRAM = """
import sys, types
sys.modules["rllib_pareto"] = package = types.ModuleType("rllib_pareto")
package.__path__ = [sys.argv[1]]
{}
loaded = set(sys.argv[2:]) & set(sys.modules)
assert not loaded, loaded
"""
SLOW = ["pandas", "numba", "scipy", "pymoo", "matplotlib", "ray", "torch"]


@pytest.mark.parametrize(
    ("statement", "unwanted"),
    [
        ("from rllib_pareto.cli import main; main(['--help'])", ["numpy", *SLOW]),
        ("from rllib_pareto.pareto import Front, files, selection; Front([[1]]).hypervolume([0])", SLOW),
    ],
    ids=["help", "fronts"],
)
def test_slow_libraries_load_on_use(statement, unwanted):
    folder = Path(rllib_pareto.__file__).parent
    subprocess.run([sys.executable, "-c", PROGRAM.format(statement), folder, *unwanted], check=True)
