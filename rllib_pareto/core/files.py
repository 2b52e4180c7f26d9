"""Writing folders so that a crash leaves either the old files or the new ones."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yields an empty folder whose files move to `folder` on success. Other files there are left alone.

    A new folder appears in one rename. In an existing one each file is replaced in one rename, JSON files
    last, since they name the others.
    """
    folder = folder.expanduser().resolve()
    exists = folder.is_dir()
    staging = (folder if exists else folder.parent) / f".{folder.name}.{uuid.uuid4().hex}.partial"
    staging.mkdir(parents=True)
    try:
        yield staging
        files = sorted(
            (path for path in staging.rglob("*") if path.is_file()), key=lambda path: path.suffix == ".json"
        )
        for path in files:
            with path.open("rb+") as written:
                os.fsync(written.fileno())
        if not exists:
            staging.rename(folder)
            return
        for path in files:
            destination = folder / path.relative_to(staging)
            destination.parent.mkdir(parents=True, exist_ok=True)
            path.replace(destination)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
