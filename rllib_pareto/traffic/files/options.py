"""Dictionaries that users write, checked against a structure."""

from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec
import numpy as np

from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic.files.formats import convert

S = TypeVar("S", bound=msgspec.Struct)


def read_options(options: Mapping[str, Any], kind: type[S], place: str) -> S:
    """A misspelt key is an error that names the nearest one."""
    for key in options:
        if key not in kind.__struct_fields__:
            raise unknown_name(f"{place} key", key, kind.__struct_fields__)
    plain = {key: value.item() if isinstance(value, np.generic) else value for key, value in options.items()}
    return convert(plain, kind, place)
