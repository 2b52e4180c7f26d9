"""The one place where algorithms and envs get their names."""

import functools

from rllib_pareto.algorithms.deep_mosarsa import DeepMOSARSA
from rllib_pareto.algorithms.guests import RuleModule, StockDQNModule
from rllib_pareto.algorithms.hbmorl import HBMORL
from rllib_pareto.algorithms.moq import MOQ
from rllib_pareto.algorithms.mosarsa import MOSARSA
from rllib_pareto.algorithms.pdqn import PDQN, SampledModule
from rllib_pareto.algorithms.pql import PQL
from rllib_pareto.algorithms.scalarized_q import ScalarizedQ
from rllib_pareto.core.model import ParetoModule
from rllib_pareto.envs import catalogue
from rllib_pareto.envs.creation import user_envs
from rllib_pareto.envs.stock import create_for_stock
from rllib_pareto.rllib.algorithm import ParetoAlgorithm
from rllib_pareto.rllib.runtime import private as compat

_CLASSES: list[type[ParetoAlgorithm]] = [PQL, PDQN, MOSARSA, MOQ, HBMORL, ScalarizedQ, DeepMOSARSA]
ALGORITHMS = {algorithm.__name__: algorithm for algorithm in _CLASSES}
_MODULES: list[type[ParetoModule]] = [each.get_default_config().module_class for each in _CLASSES]
_MODULES += [SampledModule, StockDQNModule, RuleModule]
MODULES = {module.kind: module for module in _MODULES}


def register() -> None:
    """Give Tune our names, leaving alone any that a user has taken. Importing the package does this."""
    for name, algorithm in ALGORITHMS.items():
        compat.register_if_free(compat.TRAINABLE, name, algorithm)
    for name, creator in user_envs.items():
        compat.register_if_free(compat.ENV_CREATOR, name, creator)
    for name in catalogue.builtin_names():
        builtin = functools.partial(catalogue.create_named, name)
        compat.register_if_free(compat.ENV_CREATOR, name, functools.partial(create_for_stock, builtin))


compat.keep_registered(register)
