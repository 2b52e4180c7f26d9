"""Nested dicts, such as configs and results, under the flat keys that Tune gives them."""

from collections.abc import Mapping
from typing import Any


def flatten(nested: Mapping[Any, Any]) -> dict[Any, Any]:
    """`{"a": {"b": 1}}` becomes `{"a/b": 1}`. Tune's own function would import Ray."""
    flat: dict[Any, Any] = {}
    for key, value in nested.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}/{inner}": each for inner, each in flatten(value).items()}
        else:
            flat[key] = value
    return flat
