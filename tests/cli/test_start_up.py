"""What each entry point may import. Every case is a new process."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format_1"
PROGRAM = """
import sys
import rllib_pareto
from rllib_pareto.cli import main
{}
loaded = set(sys.argv[1:]) & set(sys.modules)
assert not loaded, loaded
"""
SLOW = ["pandas", "numba", "scipy", "pymoo", "matplotlib", "ray", "torch"]
TABLE = """
assert main(["run", "PQL", "--index", "0", "--save", "agent"]) == 0
assert rllib_pareto.evaluate(rllib_pareto.load_agent("agent")).points.tolist() == [[1, -1]]
assert main(["front", "PDQN_traffic"]) == main(["compare", "PDQN_traffic"]) == main(["report", "PQL"]) == 0
assert main(["scenario", "generate", "town", "--rows", "1", "--columns", "1", "--seconds", "60"]) == 0
assert main(["baselines", "--scenario", "town", "--episode-seconds", "60", "--controller", "demand"]) == 0
"""
NETWORK = """
assert main(["run", "PDQN_traffic", "--index", "0"]) == main(["report", "PDQN_traffic"]) == 0
"""


@pytest.mark.parametrize(
    ("statement", "unwanted"),
    [
        ("main(['--help'])", ["numpy", *SLOW]),
        ("rllib_pareto.Front([[1]]).hypervolume([0])", SLOW),
        (TABLE, ["ray", "torch"]),
        (NETWORK, ["ray"]),
    ],
    ids=["help", "fronts", "tables and traffic", "networks"],
)
def test_slow_libraries_load_on_use(statement, unwanted, tmp_path):
    for name in ("PQL", "PDQN_traffic"):
        shutil.unpack_archive(FIXTURES / f"{name}.tar.xz", tmp_path / name, filter="data")
    subprocess.run([sys.executable, "-c", PROGRAM.format(statement), *unwanted], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    "imports",
    [
        "import rllib_pareto; from ray import tune",
        "from ray import tune; import rllib_pareto",
        "from rllib_pareto.envs.traffic import CityFlow; from ray import tune",
    ],
)
def test_tune_knows_our_names_after_any_order_of_imports(imports):
    check = """
assert tune.registry.get_trainable_cls("PQL").__module__.startswith("rllib_pareto")
assert tune.registry._global_registry.get("env_creator", "small-deep-sea-treasure")({}).reset()
"""
    subprocess.run([sys.executable, "-c", imports + check], check=True)
