"""Python values as strict JSON, in such a way that they come back as they were."""

import math
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any

import numpy as np

UNSAVED = "<not saved>"  # stands for a value that is not data, such as a function
_TAG = "$type"
_COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset}


def to_json(value: Any) -> Any:
    """Whatever JSON would change, such as a tuple or a key that is a number, gets a tag."""
    kind = type(value)
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufU":
        return {
            _TAG: "array",
            "dtype": value.dtype.str,
            "shape": list(value.shape),
            "items": to_json(value.tolist()),
        }
    if isinstance(value, Mapping):
        if all(type(key) is str and key != _TAG for key in value):
            return {key: to_json(each) for key, each in value.items()}
        return {_TAG: "dict", "items": [[to_json(key), to_json(each)] for key, each in value.items()]}
    if kind is list:
        return list(map(to_json, value))
    if kind in _COLLECTIONS.values():
        return {_TAG: kind.__name__, "items": list(map(to_json, value))}
    if isinstance(value, PurePath):
        return {_TAG: "path", "text": str(value)}
    if kind is float and not math.isfinite(value):
        return {_TAG: "float", "text": str(value)}
    return value if value is None or kind in (str, int, float, bool) else UNSAVED


def from_json(data: Any) -> Any:
    if isinstance(data, list):
        return list(map(from_json, data))
    if not isinstance(data, dict):
        return data
    match data.get(_TAG):
        case None:
            return {key: from_json(each) for key, each in data.items()}
        case "array":
            return np.array(from_json(data["items"]), data["dtype"]).reshape(data["shape"])[()]
        case "dict":
            return dict(from_json(data["items"]))
        case "path":
            return Path(data["text"])
        case "float":
            return float(data["text"])
        case name:
            return _COLLECTIONS[name](from_json(data["items"]))


def is_whole(value: Any) -> bool:
    """Whether nothing was left out of a value that has been saved and read."""
    return UNSAVED not in repr(value)
