"""Where the classes that format 1 pickles name are now.

RLlib and Tune open those pickles themselves, so the old module names must be importable.
"""

import importlib.abc
import importlib.machinery
import pkgutil
import sys
from types import ModuleType
from typing import Any

import wrapt

_MOVED = {
    "core.algorithm": {"ParetoAlgorithm": "rllib.former_algorithm:FormerAlgorithm"},
    "core.callback": {"ParetoCallback": "rllib.callback:ParetoCallback"},
    "core.config": {"UnsetGamma": "rllib.config:UnsetGamma", "ParetoConfig": "rllib.config:ParetoConfig"},
    "core.policy": {"ParetoPolicy": "rllib.policy:ParetoPolicy"},
    "core.rollouts": {"Outcome": "pareto.outcomes:Outcome"},
    "core.runner": {"ColumnarRunner": "rllib.env_runner:ColumnarRunner"},
    "algorithms.deep_mosarsa.module": {"DeepMOSARSAModule": "algorithms.deep_mosarsa.model:DeepMOSARSAModel"},
    "algorithms.guests": {},
    "algorithms.guests.rule": {"RuleModule": "algorithms.adapters.modules:RuleModule"},
    "algorithms.guests.stock_dqn": {"StockDQNModule": "algorithms.adapters.stock_dqn:StockDQNModel"},
    "algorithms.pql.module": {"PQLModule": "algorithms.pql.model:PQLModel"},
    # These modules still exist, and their classes have new names.
    "algorithms.hbmorl": {"HBMORLModule": "algorithms.hbmorl.model:HBMORLModel"},
    "algorithms.moq": {"MOQModule": "algorithms.moq.model:MOQModel"},
    "algorithms.mosarsa": {"MOSARSAModule": "algorithms.mosarsa.model:MOSARSAModel"},
    "algorithms.pdqn.sampled": {"SampledModule": "algorithms.pdqn.sampled:SampledModel"},
    "algorithms.pdqn.surface": {"SurfaceModule": "algorithms.pdqn.surface:SurfaceModel"},
    "algorithms.scalarized_q": {"ScalarizedQModule": "algorithms.scalarized_q.model:ScalarizedQModel"},
}
_PREFIX = "rllib_pareto."


class _GoneModules(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Gives an empty module for each old name that no file has."""

    def find_spec(self, name: str, *args: Any) -> importlib.machinery.ModuleSpec | None:
        is_moved = name.startswith(_PREFIX) and name.removeprefix(_PREFIX) in _MOVED
        return importlib.machinery.ModuleSpec(name, self, is_package=True) if is_moved else None

    def exec_module(self, module: ModuleType) -> None:
        pass


def _add_old_names(module: ModuleType) -> None:
    moved, own = _MOVED[module.__name__.removeprefix(_PREFIX)], vars(module).get("__getattr__")

    def find(name: str) -> Any:
        if name in moved:
            return pkgutil.resolve_name(_PREFIX + moved[name])
        if own is None:
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        return own(name)

    vars(module)["__getattr__"] = find


def install() -> None:
    sys.meta_path.append(_GoneModules())
    for name in _MOVED:
        wrapt.register_post_import_hook(_add_old_names, _PREFIX + name)
