"""Bringing the trials in Tune's saved state up to date before a run resumes."""

import io
import json
import pickle
from collections.abc import Mapping
from typing import Any

from ray import cloudpickle
from ray.tune.experiment import Trial

from rllib_pareto.core.nested import flatten
from rllib_pareto.core.storage import Location

_PICKLED = "CLOUDPICKLE_FALLBACK"  # how Tune marks a value that JSON cannot hold


class Moved:
    """Stands for a class or object of ours that another version kept elsewhere.

    Only copies of the config hold those, and Tune takes the config itself from the experiment again.
    """

    def __init__(self, *args: Any) -> None:
        pass


class _Unpickler(pickle.Unpickler):
    has_replaced = False

    def find_class(self, module: str, name: str) -> Any:
        try:
            return super().find_class(module, name)
        except (ImportError, AttributeError):
            if not module.startswith("rllib_pareto."):
                raise
            self.has_replaced = True
            return Moved


def _without_moved_names(value: dict[str, Any]) -> dict[str, Any]:
    if value.get("_type") != _PICKLED:
        return value
    unpickler = _Unpickler(io.BytesIO(bytes.fromhex(value["value"])))
    loaded = unpickler.load()
    return value | {"value": cloudpickle.dumps(loaded).hex()} if unpickler.has_replaced else value


def _reaches(result: Mapping[str, Any], stop: Mapping[str, float]) -> bool:
    return any(key in result and result[key] >= goal for key, goal in stop.items())


def _updated(texts: list[str], stop: Mapping[str, float]) -> list[str]:
    trial, progress = (json.loads(text, object_hook=_without_moved_names) for text in texts)
    result = flatten(progress["last_result"])
    # Tune itself resumes all finished trials or none, but those that ASHA ended must stay ended.
    has_ended = trial["status"] == Trial.TERMINATED and _reaches(result, trial["stopping_criterion"])
    if has_ended and not _reaches(result, stop):
        trial["status"], progress["last_result"]["done"] = Trial.PENDING, False
    return [json.dumps(trial), json.dumps(progress)]


def update(file: Location, stop: Mapping[str, float]) -> None:
    """Reopen the trials that ended at an earlier stop, and make sure that Tune can load them all.

    If it could not, it would start a new experiment in the same folder, and only log that.
    """
    state = json.loads(file.read())
    try:
        state["trial_data"] = [_updated(texts, stop) for texts in state["trial_data"]]
    except Exception as error:  # pickles raise errors of every kind
        raise ValueError(f"The trials saved in {file} cannot be loaded: {error}") from error
    file.write(json.dumps(state).encode())
