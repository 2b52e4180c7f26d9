"""The fronts that come with the package."""

from pathlib import Path
from typing import Any

from rllib_pareto.pareto.names import unknown_name

PREFIX = "pretrained:"
_FOLDER = Path(__file__).parents[1] / "fronts"


def is_pretrained(source: Any) -> bool:
    return isinstance(source, str) and source.startswith(PREFIX)


def resolved(source: Any) -> Any:
    """The folder of a `pretrained:NAME`. Any other source comes back as it is."""
    if not is_pretrained(source):
        return source
    name, known = source.removeprefix(PREFIX), sorted(path.name for path in _FOLDER.iterdir())
    if name not in known:
        raise unknown_name("pretrained front", name, known)
    return _FOLDER / name
