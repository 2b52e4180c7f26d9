"""The rows of counts in a sheet, among its titles, notes and totals."""

import csv
import io
import json
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from rllib_pareto.traffic.files.documents import Document, located
from rllib_pareto.traffic.scenario.counts import cells
from rllib_pareto.traffic.scenario.counts.records import TURNS

_DELIMITERS = ",;\t| "
_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_COMMENT = re.compile(r"#(?![A-Z0-9/#]+[!?]?$)")  # but not a spreadsheet's error, such as #REF!
_HEAD_BYTES = 4096
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

Lines = dict[int, list[str]]  # the cells, by line number


class Row(NamedTuple):
    line: int
    approach: str
    counts: list[float]  # for each of TURNS
    lanes: str
    period: str  # from its column
    title: str  # the last line of text above it


class _Entry(NamedTuple):
    """A row that is still text."""

    line: int
    cells: dict[str, str]  # by column
    title: str
    label: str = ""
    period: str = ""


class _Table(NamedTuple):
    lines: Lines
    delimiter: str


def _columns(header: list[str]) -> dict[str, int] | None:
    """Where each known column is, if these cells are the header."""
    names = list(map(cells.column_name, header))
    if not set(TURNS) <= set(names):
        return None
    for name in filter(None, names):
        if names.count(name) > 1:
            raise ValueError(f"the header has {names.count(name)} columns for `{name}`. Keep one")
    columns = {name: place for place, name in enumerate(names) if name}
    if "approach" not in columns and "direction" not in columns:
        # A sheet's corner is often empty, or has a word of its own.
        before = [place for place in range(min(columns[turn] for turn in TURNS)) if not names[place]]
        return columns | {"approach": before[-1]} if before else None
    return columns


def _table(content: bytes) -> _Table | None:
    """The cells under the first separator that shows a header."""
    # Only titles and notes have letters beyond ASCII, so a wrong code page harms no count.
    text = unicodedata.normalize("NFKC", content.decode(json.detect_encoding(content), errors="replace"))
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            lines = {reader.line_num: [cell.strip() for cell in row] for row in reader}  # noqa: B035
        except csv.Error:
            continue
        if delimiter == " ":
            lines = {number: list(filter(None, row)) for number, row in lines.items()}
        if any(map(_columns, lines.values())):
            return _Table(lines, delimiter)
    return None


def is_sheet(document: Document) -> bool:
    """By its name, or else by a header near its start."""
    return document.name.lower().endswith(_SUFFIXES) or _table(document.content[:_HEAD_BYTES]) is not None


def _warn_of_ignored(header: list[str], columns: dict[str, int], row: list[str]) -> None:
    for place, (name, cell) in enumerate(zip(header, row, strict=False)):
        is_known = place in columns.values() or cells.is_total(name) or not name
        if not is_known and cell.isdigit() and int(cell):
            warnings.warn(
                f"The column {name!r} is left out: only {', '.join(TURNS)} are simulated.", stacklevel=1
            )


def _label(named: dict[str, str]) -> str:
    return named.get("approach", named.get("direction", ""))


def _entries(table: _Table) -> Iterator[_Entry]:
    """The rows that name an approach or hold a number."""
    header, columns, title = list[str](), dict[str, int](), ""
    for line, row in table.lines.items():
        if found := _columns(row):
            header, columns = row, found
            continue
        filled = [cell for cell in row if not cells.is_blank(cell)]
        named = {name: row[place] if place < len(row) else "" for name, place in columns.items()}
        if not filled or _COMMENT.match(filled[0]):
            continue
        has_number = any(re.match(r"[+-]?\d", named.get(turn, "")) for turn in TURNS)
        if not (has_number or cells.side(_label(named))):
            title = filled[0]
            continue
        if any(row[len(header) :]) or (table.delimiter == " " and len(row) < len(header)):
            raise ValueError(
                f"line {line} has {len(row)} cells, but the header has {len(header)}. "
                f"Give each column one cell, and quote a cell that holds {table.delimiter!r}"
            )
        _warn_of_ignored(header, columns, row)
        yield _Entry(line, named, title)


def _without_totals(entries: Iterable[_Entry]) -> Iterator[_Entry]:
    """It also fills in merged cells, which are saved in their first row only."""
    period = label = ""
    for entry in entries:
        own_period = "-".join(filter(None, (entry.cells.get("period"), entry.cells.get("end"))))
        period, label = own_period or period, _label(entry.cells) or (label if own_period else "")
        if not (cells.is_total(period) or cells.is_total(label)):
            yield entry._replace(label=label, period=period)


def _sums_rows(counts: list[float], rows: list[Row]) -> bool:
    """Whether these are the totals of all the rows, or of those of the last period."""
    last = [row for row in rows if (row.period, row.title) == (rows[-1].period, rows[-1].title)]
    return any(
        len(part) > 1 and np.allclose(counts, np.sum([row.counts for row in part], 0))
        for part in (rows, last)
    )


def read_rows(content: bytes) -> list[Row]:
    if content.startswith(_WORKBOOK_STARTS):
        raise ValueError("it is a workbook. Save the sheet as CSV")
    if (table := _table(content)) is None:
        raise ValueError(
            "it needs a header with the columns approach, left, through and right, "
            "and below that a row such as north,120,450,80 for each side that traffic comes from"
        )
    entries, rows = list(_without_totals(_entries(table))), list[Row]()
    marks = cells.decimal_marks(entry.cells[turn] for entry in entries if entry.label for turn in TURNS)
    for line, named, title, label, period in entries:
        with located(f"line {line}"):
            counts = [cells.count(named[turn], marks) for turn in TURNS]
            if approach := cells.side(label, must_be_heading="approach" not in named):
                rows.append(Row(line, approach, counts, named.get("lanes", ""), period, title))
            elif not _sums_rows(counts, rows):  # a total may have any label, or none
                raise ValueError(
                    f"{label!r} is not an approach. Write the side that traffic comes from: north, east, "
                    "south or west. On a skewed junction, take the nearest of them"
                )
    return rows
