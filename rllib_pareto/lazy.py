"""Names that are imported on first use, so that importing a package does not import Ray or torch."""

import importlib
from collections.abc import Callable, Mapping
from typing import Any


def exports(package: str, modules: Mapping[str, str]) -> Callable[[str], Any]:
    """A module-level `__getattr__`. `modules` gives, for each name, the module that defines it."""

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(importlib.import_module(modules[name]), name)

    return find


def algorithm_exports(package: str, name: str) -> Callable[[str], Any]:
    """The three RLlib classes of an algorithm's folder."""
    return exports(package, dict.fromkeys((name, f"{name}Config", f"{name}Policy"), f"{package}.algorithm"))
