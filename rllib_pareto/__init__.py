"""Multi-objective reinforcement learning for Ray RLlib. Importing this registers its algorithms and envs."""

from rllib_pareto.algorithms.deep_mosarsa import DeepMOSARSA, DeepMOSARSAConfig, DeepMOSARSAPolicy
from rllib_pareto.algorithms.guests import RuleModule
from rllib_pareto.algorithms.hbmorl import HBMORL, HBMORLConfig, HBMORLPolicy
from rllib_pareto.algorithms.moq import MOQ, MOQConfig, MOQPolicy
from rllib_pareto.algorithms.mosarsa import MOSARSA, MOSARSAConfig, MOSARSAPolicy
from rllib_pareto.algorithms.pdqn import PDQN, PDQNConfig, PDQNPolicy
from rllib_pareto.algorithms.pql import PQL, PQLConfig, PQLPolicy
from rllib_pareto.algorithms.scalarized_q import ScalarizedQ, ScalarizedQConfig, ScalarizedQPolicy
from rllib_pareto.envs.creation import make_env, register_env
from rllib_pareto.inference.loading import evaluate, load_agent, load_policy
from rllib_pareto.pareto import Front
from rllib_pareto.registry import register
from rllib_pareto.report import compare, merge_fronts
from rllib_pareto.rllib.callback import ParetoCallback
from rllib_pareto.rllib.distribution import HypervolumeDistribution
from rllib_pareto.rllib.runtime.local import local_ray

register()

__all__ = [
    "HBMORL",
    "MOQ",
    "MOSARSA",
    "PDQN",
    "PQL",
    "DeepMOSARSA",
    "DeepMOSARSAConfig",
    "DeepMOSARSAPolicy",
    "Front",
    "HBMORLConfig",
    "HBMORLPolicy",
    "HypervolumeDistribution",
    "MOQConfig",
    "MOQPolicy",
    "MOSARSAConfig",
    "MOSARSAPolicy",
    "PDQNConfig",
    "PDQNPolicy",
    "PQLConfig",
    "PQLPolicy",
    "ParetoCallback",
    "RuleModule",
    "ScalarizedQ",
    "ScalarizedQConfig",
    "ScalarizedQPolicy",
    "compare",
    "evaluate",
    "load_agent",
    "load_policy",
    "local_ray",
    "make_env",
    "merge_fronts",
    "register",
    "register_env",
]
