"""Finding the user's own modules."""

import os
import sys
from pathlib import Path


def import_from(*folders: Path) -> None:
    """Lets `module:factory` name a file in those folders, here and in the workers that start later."""
    names = [str(folder.absolute()) for folder in folders]
    sys.path += [name for name in names if name not in sys.path]
    inherited = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    os.environ["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(filter(None, inherited + names)))
