"""Multi-objective reinforcement learning for Ray RLlib.

Importing this registers its algorithms and envs with Tune, as soon as Tune is imported. It imports neither
Ray nor torch itself.
"""

import importlib
import pkgutil
from typing import TYPE_CHECKING, Any

import wrapt

from rllib_pareto import lazy, moved_names, registry
from rllib_pareto.registry import register_algorithm

if TYPE_CHECKING:
    from rllib_pareto.algorithms.deep.features import Features  # noqa: F401
    from rllib_pareto.algorithms.deep.model import NetworkModel  # noqa: F401
    from rllib_pareto.algorithms.deep.settings import NetworkSettings  # noqa: F401
    from rllib_pareto.algorithms.deep.updater import ReplayUpdater  # noqa: F401
    from rllib_pareto.core.explorer import EpsilonGreedyExplorer  # noqa: F401
    from rllib_pareto.core.fragment import Fragment  # noqa: F401
    from rllib_pareto.core.preferences import Weights  # noqa: F401
    from rllib_pareto.envs.creation import make_env, register_env  # noqa: F401
    from rllib_pareto.inference.loading import load_agent  # noqa: F401
    from rllib_pareto.inference.scoring import evaluate  # noqa: F401
    from rllib_pareto.pareto import Front  # noqa: F401
    from rllib_pareto.report import compare, merge_fronts  # noqa: F401
    from rllib_pareto.rllib.algorithm import ParetoAlgorithm  # noqa: F401
    from rllib_pareto.rllib.config import ParetoConfig  # noqa: F401
    from rllib_pareto.rllib.policy import ParetoPolicy, load_policy, pretrained  # noqa: F401
    from rllib_pareto.rllib.runtime.local import local_ray  # noqa: F401

_DEFINED_IN = {
    "Front": "rllib_pareto.pareto",
    "HypervolumeDistribution": "rllib_pareto.rllib.distribution",
    "ParetoCallback": "rllib_pareto.rllib.callback",
    "RuleModule": "rllib_pareto.algorithms.adapters.modules",
    "compare": "rllib_pareto.report",
    "evaluate": "rllib_pareto.inference.scoring",
    "load_agent": "rllib_pareto.inference.loading",
    "load_policy": "rllib_pareto.rllib.policy",
    "local_ray": "rllib_pareto.rllib.runtime.local",
    "make_env": "rllib_pareto.envs.creation",
    "merge_fronts": "rllib_pareto.report",
    "pretrained": "rllib_pareto.rllib.policy",
    "register": "rllib_pareto.rllib.runtime.names",
    "register_env": "rllib_pareto.envs.creation",
    # For writing an algorithm: see docs/extending.md.
    "Fragment": "rllib_pareto.core.fragment",
    "Model": "rllib_pareto.core.model",
    "EpsilonGreedyExplorer": "rllib_pareto.core.explorer",
    "Features": "rllib_pareto.algorithms.deep.features",
    "NetworkModel": "rllib_pareto.algorithms.deep.model",
    "NetworkSettings": "rllib_pareto.algorithms.deep.settings",
    "ParetoAlgorithm": "rllib_pareto.rllib.algorithm",
    "ParetoConfig": "rllib_pareto.rllib.config",
    "ParetoPolicy": "rllib_pareto.rllib.policy",
    "ReplayUpdater": "rllib_pareto.algorithms.deep.updater",
    "Settings": "rllib_pareto.core.settings",
    "TargetReturn": "rllib_pareto.core.preferences",
    "Updater": "rllib_pareto.core.updater",
    "Weights": "rllib_pareto.core.preferences",
    **{
        f"{name}{suffix}": str(path).partition(":")[0]
        for name, path in registry.ALGORITHMS.items()
        for suffix in ("", "Config", "Policy")
    },
}
__all__ = ["register_algorithm", *_DEFINED_IN]
_find = lazy.exports(__name__, _DEFINED_IN)


def __getattr__(name: str) -> Any:
    if name not in _DEFINED_IN and any(module.name == name for module in pkgutil.iter_modules(__path__)):
        return importlib.import_module(f"{__name__}.{name}")
    return _find(name)


def __dir__() -> list[str]:
    return __all__


def _on_tune_import(_: Any) -> None:
    importlib.import_module("rllib_pareto.rllib.runtime.names").connect()


moved_names.install()
wrapt.register_post_import_hook(_on_tune_import, "ray.tune")
