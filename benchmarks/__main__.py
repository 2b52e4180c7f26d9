"""Reruns the docs' figures: `python -m benchmarks` for all, or name parts such as `tabular` or `deep.peers`.

Set MORL_PYTHON to a Python that has morl-baselines to measure it too.
"""

import runpy
import sys
import warnings
from importlib.metadata import version

import torch

import rllib_pareto
from benchmarks import deep, honesty, interfaces, mo_gym, signals, sumo, tabular, unseen
from benchmarks.tables import print_table, print_versions

TABLES = {
    f"{table.__module__.rpartition('.')[2]}.{table.__name__}": table
    for table in (
        honesty.luck, honesty.inventory, honesty.calibration,
        tabular.fronts, tabular.random_envs, tabular.speed, deep.fronts, deep.peers, deep.envelope,
        mo_gym.hard, mo_gym.continuous, mo_gym.every_env,
        unseen.field, unseen.thesis, unseen.networks, unseen.pretrained, unseen.trade_offs, unseen.papers,
        unseen.runners, signals.thesis, signals.speed,
        sumo.agreement, sumo.cost, sumo.resco, sumo.buses,
        interfaces.tables, interfaces.networks, interfaces.learners, interfaces.tune_overhead,
        interfaces.commands, interfaces.start_up, interfaces.memory,
    )
}  # fmt: skip
PROGRAMS = ("simulation", "controllers")

wanted, sys.argv[1:] = sys.argv[1:] or [*TABLES, *PROGRAMS], []
known = {*TABLES, *PROGRAMS, *(name.partition(".")[0] for name in TABLES)}
if unknown := set(wanted) - known:
    sys.exit(f"Unknown parts {sorted(unknown)}. Choose from {sorted(known)}.")

warnings.filterwarnings("ignore", message="The hypervolume is 0")  # early fronts
warnings.filterwarnings("ignore", message=".*precision lowered")
torch.set_num_threads(1)
print_versions()
print(", ".join(f"{name} {version(name)}" for name in ("ray", "torch", "gymnasium", "mo-gymnasium")))
with rllib_pareto.local_ray(log_to_driver=False):
    for part in wanted:
        for name, table in TABLES.items():
            if part in (name, name.partition(".")[0]):
                print_table(f"{table.__doc__} (`{name}`)", table())
for program in PROGRAMS:
    if program in wanted:
        runpy.run_module(f"benchmarks.{program}", run_name="__main__")
