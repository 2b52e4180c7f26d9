"""Printing a command's result, or writing it to a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import typer

_TEXT_SUFFIXES = {"": "table", ".txt": "table", ".md": "table", ".log": "table"}
_BINARY_SUFFIXES = (".xlsx", ".xls", ".ods", ".docx", ".pdf", ".png", ".parquet", ".npy", ".npz", ".pkl")


def choose_format(form: str | None, out: Path | None, suffixes: Mapping[str, str]) -> str:
    """The format asked for, else the one that `suffixes` give for `out`."""
    suffix, known = out.suffix.lower() if out else "", {**suffixes, **_TEXT_SUFFIXES}
    chosen = form or known.get(suffix)
    if chosen is None or suffix in _BINARY_SUFFIXES:
        raise ValueError(f"--out cannot write {suffix} files. End its name in {', '.join(suffixes)} or .txt.")
    return chosen


def json_text(data: Any) -> str:
    """JSON has no NaN or infinity, so they become null."""
    return msgspec.json.format(
        msgspec.json.encode(data, enc_hook=lambda value: value.tolist()), indent=1
    ).decode()


def deliver(text: str, out: Path | None) -> None:
    from rllib_pareto.core.storage import Location  # pyarrow imports numpy

    if out is None:
        typer.echo(text.rstrip("\n"))
    else:
        Location.of(out).write(f"{text.rstrip()}\n".encode())
        typer.echo(f"Wrote {out}", err=True)
