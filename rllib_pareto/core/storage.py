"""Paths on any file system that Tune can store results on."""

import dataclasses
import os
import re
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote, unquote, urlencode, urlsplit

import pyarrow.fs

_LOGIN = re.compile(r"(?<=://)[^/:]*:(?!\d+/)[^?]*@")  # name:password@, but not host:port/a@b
_SECRET_OPTION = re.compile(r"[^=]*(?:secret|passw|token|sig|key|credential(?!_kind))", re.IGNORECASE)
_S3_OPTIONS = ("endpoint_override", "scheme", "region")


def without_secrets(source: str) -> str:
    """A URI without its password and keys, which must not reach labels, reports or messages."""
    if "://" not in source:
        return source
    address, _, query = _LOGIN.sub("", source).partition("?")
    kept = "&".join(option for option in query.split("&") if not _SECRET_OPTION.match(option))
    return f"{address}?{kept}" if kept else address


@dataclasses.dataclass(frozen=True)
class Location:
    """Its text is a path or URI that leads back to it, given credentials from the environment."""

    filesystem: Any
    path: str
    # The URI that it came from, and the part of `path` that this URI's host stands for, such as a bucket.
    uri: str = dataclasses.field(default="", compare=False)
    root: str = dataclasses.field(default="", compare=False)

    @classmethod
    def of(cls, source: str | os.PathLike[str]) -> "Location":
        """From a local path, or a URI such as s3://bucket/runs."""
        if "://" not in str(source):
            return cls(pyarrow.fs.LocalFileSystem(), Path(source).expanduser().resolve().as_posix())
        uri = without_secrets(str(source))
        try:
            filesystem, path = pyarrow.fs.FileSystem.from_uri(str(source))
        except ValueError as error:
            raise ValueError(f"Cannot open {uri}: {str(error).replace(str(source), uri)}") from None
        path = path.rstrip("/")
        return cls(filesystem, path, uri, path.removesuffix(unquote(urlsplit(uri).path).strip("/")))

    def __truediv__(self, name: str) -> "Location":
        return dataclasses.replace(self, path=f"{self.path}/{name}")

    def __str__(self) -> str:
        if self.is_local:
            return self.path
        if self.uri:
            path = quote(self.path.removeprefix(self.root).lstrip("/"), safe="/=,")
            return urlsplit(self.uri)._replace(path=f"/{path}").geturl()
        return f"{self.filesystem.type_name}://{quote(self.path, safe='/=,')}{self._endpoint()}"

    def _endpoint(self) -> str:
        """Tune's results hold a file system but no URI, and S3's shows its options only to pickle."""
        options = self.filesystem.__reduce__()[1][0] if self.filesystem.type_name == "s3" else {}
        if not options.get("endpoint_override"):
            return ""
        return "?" + urlencode({name: options[name] for name in _S3_OPTIONS if options.get(name)}, safe=":")

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, pyarrow.fs.LocalFileSystem)

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def parent(self) -> "Location":
        return dataclasses.replace(self, path=str(PurePosixPath(self.path).parent))

    def exists(self) -> bool:
        return self.filesystem.get_file_info(self.path).type != pyarrow.fs.FileType.NotFound

    def is_folder(self) -> bool:
        return self.filesystem.get_file_info(self.path).type == pyarrow.fs.FileType.Directory

    def children(self) -> list["Location"]:
        """By name; none unless this is a folder."""
        found = self.filesystem.get_file_info(pyarrow.fs.FileSelector(self.path)) if self.is_folder() else []
        return [self / name for name in sorted(info.base_name for info in found)]

    def read(self) -> bytes:
        with self.filesystem.open_input_stream(self.path) as stream:
            return stream.read()

    def write(self, content: bytes) -> None:
        """Replace the file in one move, so that a crash leaves the old one."""
        partial = self.parent / f".{self.name}.partial"
        self.filesystem.create_dir(self.parent.path)
        with self.filesystem.open_output_stream(partial.path) as stream:
            stream.write(content)
        self.filesystem.move(partial.path, self.path)
