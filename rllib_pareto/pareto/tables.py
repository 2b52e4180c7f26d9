"""CSV output in which text stays text."""

from pathlib import Path
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _inert(cell: object) -> object:
    """Spreadsheets run a cell that starts like a formula; a leading apostrophe stops that."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def write_csv(table: "pd.DataFrame", path: str | Path | IO[str]) -> None:
    table.map(_inert).rename(columns=_inert).to_csv(path, index=False)
