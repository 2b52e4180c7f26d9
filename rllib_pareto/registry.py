"""The names of algorithms, models, observation formats and envs.

Built-in entries are import paths, so that knowing a name costs no import. Exports store the names.
"""

import pkgutil
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

AlgorithmClass = TypeVar("AlgorithmClass", bound=type)

ALGORITHMS: dict[str, str | type] = {
    "PQL": "rllib_pareto.algorithms.pql.algorithm:PQL",
    "PDQN": "rllib_pareto.algorithms.pdqn.algorithm:PDQN",
    "MOSARSA": "rllib_pareto.algorithms.mosarsa.algorithm:MOSARSA",
    "MOQ": "rllib_pareto.algorithms.moq.algorithm:MOQ",
    "HBMORL": "rllib_pareto.algorithms.hbmorl.algorithm:HBMORL",
    "ScalarizedQ": "rllib_pareto.algorithms.scalarized_q.algorithm:ScalarizedQ",
    "DeepMOSARSA": "rllib_pareto.algorithms.deep_mosarsa.algorithm:DeepMOSARSA",
    "ParetoES": "rllib_pareto.algorithms.es.algorithm:ParetoES",
    "ParetoActorCritic": "rllib_pareto.algorithms.actor_critic.algorithm:ParetoActorCritic",
    "Envelope": "rllib_pareto.algorithms.envelope.algorithm:Envelope",
}
BUILT_IN_ALGORITHMS = tuple(ALGORITHMS)

MODELS = {
    "PQL": "rllib_pareto.algorithms.pql.model:PQLModel",
    "PDQN": "rllib_pareto.algorithms.pdqn.surface:SurfaceModel",
    "PDQN/routes": "rllib_pareto.algorithms.pdqn.planning:PlanningModel",
    "PDQN/search": "rllib_pareto.algorithms.pdqn.searching:SearchingModel",
    "PDQN/sampled": "rllib_pareto.algorithms.pdqn.sampled:SampledModel",
    "MOSARSA": "rllib_pareto.algorithms.mosarsa.model:MOSARSAModel",
    "MOQ": "rllib_pareto.algorithms.moq.model:MOQModel",
    "HBMORL": "rllib_pareto.algorithms.hbmorl.model:HBMORLModel",
    "ScalarizedQ": "rllib_pareto.algorithms.scalarized_q.model:ScalarizedQModel",
    "DeepMOSARSA": "rllib_pareto.algorithms.deep_mosarsa.model:DeepMOSARSAModel",
    "ParetoES": "rllib_pareto.algorithms.es.model:ParetoESModel",
    "ParetoActorCritic": "rllib_pareto.algorithms.actor_critic.model:ActorCriticModel",
    "Envelope": "rllib_pareto.algorithms.envelope.model:EnvelopeModel",
    "stock DQN": "rllib_pareto.algorithms.adapters.stock_dqn:StockDQNModel",
    "rule": "rllib_pareto.algorithms.adapters.rule:RuleModel",
}

OBSERVATION_FORMATS = {
    "flat": "rllib_pareto.core.observations:ObservationFormat",
    "counts": "rllib_pareto.envs.signals.formats:CountsFormat",
    "masked_counts": "rllib_pareto.envs.signals.formats:MaskedCountsFormat",
    "lanes": "rllib_pareto.envs.signals.formats:LanesFormat",
    "profile": "rllib_pareto.envs.signals.formats:ProfileFormat",
}

ONNX_WRITER = "rllib_pareto.onnx_export.writing:write"  # it builds on the algorithms, and needs torch

# Kept here too, because Tune forgets names when Ray shuts down and `make_env` needs no Ray.
user_envs: dict[str, Callable[[Any], Any]] = {}


class TuneNames(Protocol):
    def add_algorithm(self, name: str, algorithm: type) -> None: ...
    def add_env(self, name: str, creator: Callable[[Any], Any]) -> None: ...
    def find_env(self, name: str) -> Callable[[Any], Any] | None: ...


tune_names: TuneNames | None = None  # Tune's own registry, once Tune has been imported


def algorithm_class(name: str) -> Any:
    entry = ALGORITHMS[name]
    return pkgutil.resolve_name(entry) if isinstance(entry, str) else entry


def register_algorithm(algorithm: AlgorithmClass) -> AlgorithmClass:
    """Make a subclass of `ParetoAlgorithm` known by its name to Tune, the commands and the loaders."""
    if not hasattr(algorithm, "model_class"):
        raise ValueError(f"{algorithm!r} is not a ParetoAlgorithm with a model_class.")
    if algorithm.__name__ in BUILT_IN_ALGORITHMS:
        raise ValueError(f"{algorithm.__name__} is a built-in algorithm. Give your class another name.")
    ALGORITHMS[algorithm.__name__] = algorithm
    if tune_names is not None:
        tune_names.add_algorithm(algorithm.__name__, algorithm)
    return algorithm


def import_path(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


def model_name(model_class: type) -> str:
    """A built-in model's name, or the import path of any other, a subclass included."""
    path = import_path(model_class)
    return next((name for name, known in MODELS.items() if known == path), path)


def registered_class(path: str) -> type | None:
    """The model or policy class with this import path, if a registered algorithm has it."""
    own: list[Any] = [entry for entry in ALGORITHMS.values() if not isinstance(entry, str)]
    parts = (part for algorithm in own for part in (algorithm.model_class, algorithm.policy_class))
    return next((part for part in parts if import_path(part) == path), None)
