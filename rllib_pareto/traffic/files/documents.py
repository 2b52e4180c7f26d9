"""JSON files, read into memory with their names so that every error can say where it is."""

import base64
import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

from rllib_pareto.traffic import limits


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` in front of the message of any bad-input error raised inside."""
    try:
        yield
    except (ValueError, RecursionError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{place}: {error}") from None


def _read_bounded(stream: io.BufferedIOBase) -> bytes:
    content = stream.read(limits.FILE_BYTES + 1)
    limits.require_at_most(len(content), limits.FILE_BYTES, "bytes in the file")
    return content


class Document(NamedTuple):
    name: str
    content: bytes

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a plain file, or a gzip one if its name ends in `.gz`."""
        if not path.is_file():
            raise FileNotFoundError(f"{path}: no such file")
        with located(str(path)), gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
            return cls(str(path), _read_bounded(stream))

    @classmethod
    def unpack(cls, name: str, packed: str) -> Self:
        with located(name), gzip.open(io.BytesIO(base64.b64decode(packed))) as stream:
            return cls(name, _read_bounded(stream))

    def pack(self) -> dict[str, str]:
        """The file as compressed text that fits in a config."""
        packed = base64.b64encode(gzip.compress(self.content, compresslevel=6, mtime=0))
        return {"name": Path(self.name).name, "packed": packed.decode()}

    def parse(self) -> Any:
        with located(f"{self.name}: not valid JSON"):
            return json.loads(self.content)
