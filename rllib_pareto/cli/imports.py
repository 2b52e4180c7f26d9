"""Finding the user's own modules."""

import os
import pkgutil
import sys
from pathlib import Path

from rllib_pareto.registry import register_algorithm


def import_from(*folders: Path) -> None:
    """Lets `module:factory` name a file in those folders, here and in the workers that start later."""
    names = [str(folder.absolute()) for folder in folders]
    sys.path += [name for name in names if name not in sys.path]
    inherited = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    os.environ["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(filter(None, inherited + names)))


def algorithm_name(run: str) -> str:
    """An experiment's `run` may be `module:Class`, which is then imported and registered."""
    if ":" not in run:
        return run
    try:
        return register_algorithm(pkgutil.resolve_name(run)).__name__
    except (ImportError, AttributeError) as error:
        raise ValueError(f"Cannot import the algorithm {run!r}: {error}") from error
