"""The points in a table of text, as people, spreadsheets, numpy and pandas write it."""

import csv
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

# A spreadsheet's errors, such as #DIV/0! or ####, also start with "#", and their rows must not be dropped.
_COMMENT = re.compile(r"\s*(?:sep=|#(?![A-Z0-9/#]+[!?]?\s*[\t,;|]))")
_UNIT = re.compile(r"\s*(?:\([^()]*\)|\[[^\[\]]*\])")

Lines = dict[int, str]  # by line number, as are the rows
Rows = dict[int, list[str]]


def _number(cell: str, decimal_comma: bool) -> float | None:
    text = unicodedata.normalize("NFKC", cell).strip().replace("\N{MINUS SIGN}", "-")
    if decimal_comma and re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        raise ValueError(f"{text!r} could have a decimal comma or a thousands separator. Use a decimal point")
    try:
        return float(text.replace(",", ".") if decimal_comma else text)
    except ValueError:
        return None


def _bare(name: str) -> str:
    """A column's name without its case, its unit, or the apostrophe that `write_csv` may put before it."""
    return _UNIT.sub("", name).strip().removeprefix("'").casefold()


def _lines(text: str, objectives: Sequence[str]) -> Lines:
    lines = {number: line for number, line in enumerate(text.splitlines(), 1) if line.strip(' \t,;|"')}
    words = set(_bare(" ".join(objectives)).split())
    for number, line in lines.items():  # numpy writes the header as a comment
        if line.lstrip().startswith("#") and set(re.split(r"[\s,;|#]+", _bare(line))) - {""} == words:
            lines[number] = line.lstrip("# ")
    return {number: line for number, line in lines.items() if not _COMMENT.match(line)}


def _aligned_rows(lines: Lines, objectives: Sequence[str]) -> Rows | None:
    """The objectives' columns of a table that pandas printed, whose index has no name above it."""
    patterns = [re.compile(rf"(?<!\S){re.escape(name)}(?!\S)", re.IGNORECASE) for name in objectives]
    for start, header in lines.items():
        if len(ends := [found.end() for pattern in patterns if (found := pattern.search(header))]) < len(
            patterns
        ):
            continue
        rows = {start: list(objectives)}
        for number, line in lines.items():
            if number > start:
                cells = {word.end(): word.group() for word in re.finditer(r"\S+", line)}
                if len(line) != len(header) or not cells.keys() >= set(ends):
                    return None
                rows[number] = [cells[end] for end in ends]
        return rows
    return None


def _rows(text: str, objectives: Sequence[str]) -> tuple[Rows, str]:
    """The cells, and what separates them."""
    lines = _lines(text, objectives)
    if aligned := _aligned_rows(lines, objectives):
        return aligned, " "
    middle = list(lines.values())[len(lines) // 2].strip() if lines else ""
    delimiter = next((each for each in "\t;|," if each in middle), " ")
    texts = [line.strip() if delimiter == " " else line for line in lines.values()]
    rows = csv.reader(texts, delimiter=delimiter, skipinitialspace=True)
    if delimiter == " ":  # a unit after a name is no column
        return {
            n: [c for c in row if not _UNIT.fullmatch(c)] for n, row in zip(lines, rows, strict=False)
        }, " "
    return dict(zip(lines, rows, strict=False)), delimiter


def _named_columns(line: int, cells: list[str], objectives: Sequence[str]) -> list[int] | None:
    """Where each objective is, if this row names them all."""
    places = [
        [i for i, cell in enumerate(cells) if cell.strip() == name]
        or [i for i, cell in enumerate(cells) if _bare(cell) == _bare(name)]
        for name in objectives
    ]
    if not all(places):
        return None
    columns = [i for found in places for i in found]
    if len(set(columns)) != len(objectives) or len(columns) != len(objectives):
        raise ValueError(f"line {line} should name each of {list(objectives)} once, but it has {cells}")
    return columns


def _require_same_order(line: int, header: list[str], objectives: Sequence[str]) -> None:
    """Columns with other names are taken in order, unless a name suggests another order."""
    for cell, own in zip(header, objectives, strict=True):
        named = [
            name for name in objectives if re.search(rf"(?<![a-z]){re.escape(_bare(name))}", _bare(cell))
        ]
        if named and own not in named:
            raise ValueError(
                f"line {line} has {cell!r} in the column for {own!r}. Name the columns {list(objectives)}"
            )


def _require_width(line: int, cells: list[str], header: list[str], delimiter: str) -> None:
    """An extra cell, such as an index or half a number with a decimal comma, shifts those after it."""
    if any(cell.strip() for cell in cells[len(header) :]) or (delimiter == " " and len(cells) < len(header)):
        raise ValueError(f"line {line} has {len(cells)} cells, but the header has {len(header)}: {cells}")


def read_table(text: str, objectives: Sequence[str]) -> list[list[float]]:
    rows, delimiter = _rows(text, objectives)
    columns: list[int] | None = None
    header: list[str] = []
    points: list[list[float]] = []
    for line, cells in rows.items():
        if named := _named_columns(line, cells, objectives):
            columns, header = named, cells
            continue
        if columns is None:
            picked = [cell.strip() for cell in cells if cell.strip()]
        else:
            _require_width(line, cells, header, delimiter)
            picked = [cells[i] if i < len(cells) else "" for i in columns]
        numbers = [_number(cell, decimal_comma=delimiter != ",") for cell in picked]
        if not points and columns is None:
            if all(number is None for number in numbers):  # a title, or a header with other names
                if len(picked) == len(objectives):
                    _require_same_order(line, picked, objectives)
                    header = picked
                continue
            if not header and picked == [str(i) for i in range(len(objectives))]:
                raise ValueError(
                    f"line {line}, {picked}, could be a point or the header that pandas gives to unnamed "
                    f"columns. Start the file with a header that names {list(objectives)}"
                )
        if len(numbers) != len(objectives) or not np.isfinite(np.array(numbers, float)).all():
            raise ValueError(
                f"line {line} should hold a number for each of {list(objectives)}, but it has {cells}"
            )
        points.append([number for number in numbers if number is not None])
    return points
