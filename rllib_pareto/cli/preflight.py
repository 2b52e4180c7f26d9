"""Finding an experiment's mistakes before Ray starts."""

import contextlib
import functools
import itertools
from collections.abc import Iterator
from typing import Annotated, Any

import msgspec
from ray.rllib.algorithms.registry import ALGORITHMS as STOCK_ALGORITHMS
from ray.tune.registry import get_trainable_cls
from ray.tune.search.variant_generator import generate_variants

from rllib_pareto import registry
from rllib_pareto.cli.experiments import Experiment
from rllib_pareto.cli.search import count_trials, search_space
from rllib_pareto.envs import catalogue
from rllib_pareto.envs.creation import make_adapter
from rllib_pareto.envs.probe import probe
from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.rllib.callback import SETTINGS as CALLBACK_SETTINGS
from rllib_pareto.rllib.callback import ParetoCallback
from rllib_pareto.rllib.config import ParetoConfig
from rllib_pareto.rllib.known_front import reference_points
from rllib_pareto.rllib.runtime import private
from rllib_pareto.rllib.setup import with_run_setup

_MOST_VARIANTS_CHECKED = 64
_STOCK_PROPERTIES = ("train_batch_size_per_learner", "callbacks")


def param_space(experiment: Experiment) -> dict[str, Any]:
    """Stock algorithms get `ParetoCallback`, and with it our result keys."""
    space = search_space(experiment.config)
    return space if experiment.run in registry.ALGORITHMS else {"callbacks": ParetoCallback} | space


def _stock_config(name: str, values: dict[str, Any]) -> Any:
    """RLlib accepts any key and any value in silence."""
    config = get_trainable_cls(name).get_default_config()
    known = [*vars(config), *_STOCK_PROPERTIES, *CALLBACK_SETTINGS]
    for key, value in values.items():
        if private.config_key(config, key) not in known:
            raise unknown_name("config key", key, [each for each in known if not each.startswith("_")])
        if isinstance(value, str) and isinstance(getattr(config, key, None), int | float):
            raise ValueError(
                f"The setting {key}={value!r} is text, but it should be like {getattr(config, key)}."
            )
    return config.update_from_dict(values)


def configs(experiment: Experiment) -> Iterator[Any]:
    """The checked `AlgorithmConfig` of each point of the grid, with a sample of each distribution."""
    if experiment.run not in (known := [*registry.ALGORITHMS, *STOCK_ALGORITHMS]):
        raise unknown_name("algorithm", experiment.run, known)
    count_trials(experiment)
    for _, spec in generate_variants({"config": param_space(experiment)}):
        values = spec["config"]
        try:
            msgspec.convert(values, _Shared)
        except msgspec.ValidationError as error:
            raise ValueError(f"The config is not valid: {error}.") from None
        if experiment.run in registry.ALGORITHMS:
            config = registry.algorithm_class(experiment.run).get_default_config().update_from_dict(values)
        else:
            config = _stock_config(experiment.run, values)
        config.validate()
        yield config


class _Shared(msgspec.Struct):
    """Keys whose mistakes RLlib would report obscurely."""

    env: str
    env_config: dict[str, Any] = {}
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] | None = None
    num_env_runners: int = 0
    num_envs_per_env_runner: int = 1
    min_sample_timesteps_per_iteration: int = 0


def _try_env(config: Any) -> list[str]:
    """Builds the env and plays a few episodes. Returns the names of its objectives."""
    if isinstance(config, ParetoConfig):
        return with_run_setup(config).run_setup.env.objectives
    make = functools.partial(make_adapter, config.env, config.env_config)
    given = (config.get(name) for name in ("objective_names", "ref_point", "max_episode_steps"))
    with contextlib.closing(make()) as env:
        return probe(env, make, "training", config.gamma, *given).objectives


def check(experiment: Experiment) -> tuple[dict[str, Any], float]:
    """Tune's `param_space`, and the CPUs that a trial asks for. The first trial's env is built and tried."""
    checked = list(itertools.islice(configs(experiment), _MOST_VARIANTS_CHECKED))
    config, space = checked[0], param_space(experiment)
    try:
        objectives = _try_env(config)
    except (TypeError, AssertionError) as error:  # how MO-Gymnasium's envs refuse an option
        if config.env not in catalogue.builtin_names() or not config.env_config:
            raise
        raise ValueError(f"{config.env!r} refuses env_config={config.env_config}: {error}") from error
    if isinstance(space.get("reference_front"), str):  # other nodes may not have the file
        space["reference_front"] = reference_points(space["reference_front"], objectives)
    request = config.algo_class.default_resource_request
    return space, max(request(each).required_resources.get("CPU", 0) for each in checked)
