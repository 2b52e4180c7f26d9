"""An experiment's search space and scheduler, in Tune's terms."""

import importlib.util
import math
from collections.abc import Iterator
from typing import Any

from ray import tune
from ray.tune.schedulers import ASHAScheduler
from ray.tune.search import BasicVariantGenerator

from rllib_pareto.cli.experiments import MOST_TRIALS, STEPS, Experiment
from rllib_pareto.pareto.names import unknown_name

_RANGES = {"uniform": tune.uniform, "loguniform": tune.loguniform, "randint": tune.randint}
_LISTS = {"choice": tune.choice, "grid_search": tune.grid_search}


def search_space(value: Any, name: str = "config") -> Any:
    """A mapping with one key, such as `{uniform: [0, 1]}`, becomes that distribution."""
    if isinstance(value, list):
        return [search_space(each, name) for each in value]
    if not isinstance(value, dict):
        return value
    given: Any
    kind, given = next(iter(value.items())) if len(value) == 1 else (None, None)
    if kind in _LISTS:
        if not isinstance(given, list) or not given:
            raise ValueError(f"{kind} of {name} needs a list of values, not {given!r}.")
        return _LISTS[kind](given)
    if kind in _RANGES:
        is_pair = (
            isinstance(given, list)
            and len(given) == 2
            and all(isinstance(each, int | float) for each in given)
        )
        if not is_pair or given[0] >= given[1]:
            raise ValueError(f"{kind} of {name} needs [lowest, highest], not {given!r}.")
        return _RANGES[kind](*given)
    if name in ("seed", "lr", "gamma"):  # the commonest to search over, and never mappings themselves
        raise unknown_name(f"way to search {name}", next(iter(value), ""), _RANGES | _LISTS)
    return {key: search_space(each, key) for key, each in value.items()}


def _grid_sizes(value: Any) -> Iterator[int]:
    if isinstance(value, dict) and "grid_search" in value:
        yield len(value["grid_search"])
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _grid_sizes(each)


def count_trials(experiment: Experiment) -> int:
    count = experiment.num_samples * math.prod(_grid_sizes(experiment.config))
    if count > MOST_TRIALS:
        raise ValueError(f"The experiment has {count:,} trials, but at most {MOST_TRIALS:,} are allowed.")
    return count


def _searcher(experiment: Experiment) -> Any:
    if experiment.search == "random":
        limit = experiment.max_concurrent_trials or 0
        return BasicVariantGenerator(random_state=experiment.search_seed, max_concurrent=limit)
    if not importlib.util.find_spec("optuna"):
        raise ImportError("search: optuna needs Optuna: pip install 'rllib-pareto[optuna]'.")
    if any(_grid_sizes(experiment.config)):
        raise ValueError("Optuna cannot run a grid_search. Use choice instead.")
    import optuna
    from ray.tune.search.optuna import OptunaSearch

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    return OptunaSearch(seed=experiment.search_seed)


def _scheduler(experiment: Experiment) -> Any:
    if experiment.asha is None:
        return None
    if experiment.stop.get(STEPS, 0) < experiment.asha.grace_period:
        raise ValueError(f"asha needs stop.{STEPS}, of at least its grace_period.")
    return ASHAScheduler(
        time_attr=STEPS,
        max_t=experiment.stop[STEPS],
        grace_period=experiment.asha.grace_period,
        reduction_factor=experiment.asha.reduction_factor,
    )


def tune_config(experiment: Experiment) -> tune.TuneConfig:
    return tune.TuneConfig(
        metric=experiment.metric,
        mode=experiment.mode,
        num_samples=experiment.num_samples,
        search_alg=_searcher(experiment),
        scheduler=_scheduler(experiment),
        max_concurrent_trials=experiment.max_concurrent_trials if experiment.search == "optuna" else None,
        trial_dirname_creator=_trial_folder,
    )


def _trial_folder(trial: Any) -> str:
    return f"{trial.trainable_name}_{trial.trial_id}"
