"""Paths on any file system that Tune can store results on."""

import dataclasses
import os
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow.fs


@dataclasses.dataclass(frozen=True)
class Location:
    filesystem: Any
    path: str

    @classmethod
    def of(cls, source: str | os.PathLike[str]) -> "Location":
        """From a local path, or a URI such as s3://bucket/runs."""
        if "://" in str(source):
            filesystem, path = pyarrow.fs.FileSystem.from_uri(str(source))
            return cls(filesystem, path.rstrip("/"))
        return cls(pyarrow.fs.LocalFileSystem(), Path(source).expanduser().resolve().as_posix())

    def __truediv__(self, name: str) -> "Location":
        return Location(self.filesystem, f"{self.path}/{name}")

    def __str__(self) -> str:
        return self.path if self.is_local else f"{self.filesystem.type_name}://{self.path}"

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, pyarrow.fs.LocalFileSystem)

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def parent(self) -> "Location":
        return Location(self.filesystem, str(PurePosixPath(self.path).parent))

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
