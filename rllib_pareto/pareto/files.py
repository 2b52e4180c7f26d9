"""Reading a front that a user wrote: JSON, or a table with a row per point."""

import csv
import json
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rllib_pareto.pareto.indicators import as_points

MAX_BYTES = 20_000_000
# A spreadsheet's errors, such as #DIV/0! or ####, also start with "#", and their rows must not be dropped.
_COMMENT = re.compile(r"\s*(?:sep=|#(?![A-Z0-9/#]+[!?]?\s*[\t,;|]))")


def _number(cell: str, decimal_comma: bool) -> float | None:
    text = unicodedata.normalize("NFKC", cell).strip().replace("\N{MINUS SIGN}", "-")
    if decimal_comma and re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        raise ValueError(f"{text!r} could have a decimal comma or a thousands separator. Use a decimal point")
    try:
        return float(text.replace(",", ".") if decimal_comma else text)
    except ValueError:
        return None


def _rows(text: str, objectives: Sequence[str]) -> tuple[dict[int, list[str]], bool]:
    """Cells by line number, and whether a comma inside a cell is a decimal one."""
    lines = {number: line for number, line in enumerate(text.splitlines(), 1) if line.strip(' \t,;|"')}
    for number, line in lines.items():  # numpy writes the header as a comment
        if set(re.split(r"[\s,;|#]+", line)) - {""} == set(objectives):
            lines[number] = line.lstrip("# ")
    lines = {number: line for number, line in lines.items() if not _COMMENT.match(line)}
    middle = list(lines.values())[len(lines) // 2].strip() if lines else ""
    delimiter = next((each for each in "\t;|," if each in middle), " ")
    rows = csv.reader(lines.values(), delimiter=delimiter, skipinitialspace=True)
    return dict(zip(lines, rows, strict=False)), delimiter != ","


def _table(text: str, objectives: Sequence[str]) -> list[list[float]]:
    rows, decimal_comma = _rows(text, objectives)
    wanted = [name.casefold() for name in objectives]
    columns: list[int] | None = None
    points: list[list[float]] = []
    for line, cells in rows.items():
        names = [cell.strip().casefold() for cell in cells]
        if set(wanted) <= set(names):
            columns = [names.index(name) for name in wanted]
            continue
        picked = (
            [cell for cell in cells if cell.strip()]
            if columns is None
            else [(cells + [""] * (i + 1))[i] for i in columns]
        )
        numbers = [_number(cell, decimal_comma) for cell in picked]
        if not points and columns is None and all(number is None for number in numbers):
            continue  # a title, or a header with other names
        if len(numbers) != len(objectives) or not np.isfinite(np.array(numbers, float)).all():
            raise ValueError(
                f"line {line} should hold a number for each of {list(objectives)}, but it has {cells}"
            )
        points.append([number for number in numbers if number is not None])
    return points


def _json(text: str, objectives: Sequence[str]) -> list[list[float]]:
    data = json.loads(text)
    if isinstance(data, dict):
        names = data.get("objectives", objectives)
        data = [dict(zip(names, row, strict=True)) for row in data["points"]]
    return [[row[name] for name in objectives] if isinstance(row, dict) else row for row in data]


def read_points(path: str | Path, objectives: Sequence[str]) -> np.ndarray:
    """Points in the order of `objectives`. Columns that bear those names are matched by name."""
    file = Path(path).expanduser()
    if file.stat().st_size > MAX_BYTES:
        raise ValueError(f"{file} is larger than the {MAX_BYTES:,} bytes that a front may have.")
    try:
        text = file.read_text(encoding="utf-8-sig")
        is_json = file.suffix.lower() == ".json" or text.lstrip().startswith(("[", "{"))
        points = _json(text, objectives) if is_json else _table(text, objectives)
        if not points or any(len(point) != len(objectives) for point in points):
            raise ValueError(f"it needs points with the {len(objectives)} objectives {list(objectives)}")
        return as_points(points)
    except UnicodeDecodeError as error:
        raise ValueError(f"Cannot read the front in {file}: save it as UTF-8.") from error
    except KeyError as error:
        raise ValueError(f"Cannot read the front in {file}: it lacks {error}.") from error
    except (ValueError, TypeError, csv.Error) as error:
        raise ValueError(f"Cannot read the front in {file}: {str(error).rstrip('.')}.") from error
