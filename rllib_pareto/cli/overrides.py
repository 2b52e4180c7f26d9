"""Settings from the command line, such as `env_config.clearance=5`."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from rllib_pareto.cli.yaml_files import parse_yaml


def first_key(override: str) -> str:
    return override.split("=")[0].split(".")[0].strip()


def apply_overrides(data: Mapping[str, Any], overrides: Sequence[str]) -> dict[str, Any]:
    """Each is `dotted.key=value`, with the value in YAML."""
    data = copy.deepcopy(dict(data))
    for override in overrides:
        key, equals, text = override.partition("=")
        *parents, last = names = [name.strip() for name in key.split(".")]
        if not equals or not all(names):
            raise ValueError(f"Expected key=value, such as seed=3, not {override!r}.")
        place = data
        for name in parents:
            child = {} if place.get(name) is None else place[name]
            if not isinstance(child, dict):
                raise ValueError(f"Cannot set {key}: {name} is {child!r}, which has no keys.")
            place[name] = dict(child)  # a YAML alias may share the original
            place = place[name]
        place[last] = parse_yaml(text, override)
    return data
