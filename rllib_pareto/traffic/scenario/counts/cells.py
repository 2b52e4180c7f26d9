"""The cells of a sheet of counts, as people type them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from rllib_pareto.traffic.scenario.counts.records import HOUR, SIDES, opposite

_MOST_VEHICLES = 10_000
_DAY = 24 * HOUR

_COLUMNS = {
    "approach": ("approach", "approaches", "from", "arm", "leg", "side"),
    "direction": ("direction",),
    "left": ("left", "l", "lt"),
    "through": ("through", "thru", "straight", "ahead", "straight ahead", "straight on", "t", "th"),
    "right": ("right", "r", "rt"),
    "lanes": ("lanes", "lane", "lane use", "number of lanes"),
    "period": ("period", "time", "time period", "interval", "hour", "start", "start time"),
    "end": ("end", "end time"),
}
_SIDES = {name: side for side in SIDES for name in (side, side[0])}
_HEADINGS = {name: side for side in SIDES for name in (f"{side}bound", f"{side} bound", f"{side[0]}b")}
_FILLERS = {"turn", "turns", "turning", "veh", "vehicles", "vph", "h", "hr", "hour", "per"}
_TOTALS = {"total", "totals", "subtotal", "sum", "phf"}
_CLOCK = re.compile(r"(?<![\d.:])(\d{1,2})[:.h]([0-5]\d)(?::[0-5]\d)?(?![.:]?\d)\s*(?:([ap])\.?m\b)?")
_BARE_CLOCKS = re.compile(r"(\d\d)([0-5]\d)(?:\W+(\d\d)([0-5]\d))?")


def _words(cell: str) -> list[str]:
    """Without case, punctuation, or a unit in brackets."""
    return re.findall(r"[^\W_]+", re.sub(r"\([^()]*\)|\[[^\[\]]*\]", " ", cell).casefold())


def is_blank(cell: str) -> bool:
    return cell.casefold() in ("n/a", "na", "nan", "null", "none") or not cell.strip(
        " -\N{EN DASH}\N{EM DASH}:"
    )


def is_total(cell: str) -> bool:
    return not _TOTALS.isdisjoint(_words(cell))


def column_name(cell: str) -> str | None:
    words = _words(cell)
    text = " ".join([word for word in words if word not in _FILLERS] or words)
    return next((name for name, spellings in _COLUMNS.items() if text in spellings), None)


def side(cell: str, must_be_heading: bool = False) -> str | None:
    """Where the traffic comes from. Northbound traffic comes from the south."""
    text = " ".join(word for word in _words(cell) if word not in ("from", "the", "approach", "arm", "leg"))
    if text in _HEADINGS:
        return opposite(_HEADINGS[text])
    if must_be_heading and text in _SIDES:
        raise ValueError(
            f"the direction {cell!r} could be where traffic comes from or where it goes. Call the column "
            "`approach` for the first, or write NB, EB, SB and WB for the second"
        )
    return _SIDES.get(text)


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that a sheet's counts plainly use for decimals. Any other mark groups thousands."""
    numbers = [cell for cell in cells if not is_blank(cell)]
    marks = set()
    for mark in ".,":
        marked = [number for number in numbers if mark in number]
        could_group = all(
            re.match(rf"\D*[1-9]\d{{0,2}}\{mark}\d{{3}}(?![\deE])", number) for number in marked
        )
        if not could_group or len(marked) == len(numbers):  # no junction has thousands in every cell
            marks.add(mark)
    return marks


def count(cell: str, marks: set[str]) -> float:
    if is_blank(cell):
        return 0.0
    text = re.sub(r"(?<=\d)[ '\N{RIGHT SINGLE QUOTATION MARK}](?=\d{3}\b)", "", cell.removeprefix("'"))
    text = text.translate({ord(mark): "." if mark in marks else "" for mark in ".,"})
    if not re.fullmatch(r"\+?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", text):
        raise ValueError(f"{cell!r} is not a count. Write a number of 0 or more, or leave the cell empty")
    if float(text) > _MOST_VEHICLES:
        raise ValueError(
            f"{cell!r} reads as more than the {_MOST_VEHICLES:,} vehicles that a turn may have. "
            "Give vehicles an hour, as a whole number"
        )
    return float(text)


class Span(NamedTuple):
    start: int  # seconds after midnight
    seconds: int | None  # None if only the start is given


def span(label: str) -> Span | None:
    """From a label such as "07:00", "0700-0715" or "AM peak 7:30 to 8:30 am"."""
    clocks = _CLOCK.findall(label.casefold())
    if bare := _BARE_CLOCKS.fullmatch(label):
        clocks = [(*pair, "") for pair in (bare.group(1, 2), bare.group(3, 4)) if pair[0]]
    times = [
        HOUR * (int(hour) % 12 + 12 * (half == "p") if half else int(hour)) + 60 * int(minute)
        for hour, minute, half in clocks
    ]
    if len(times) != 2:
        return Span(times[0], None) if len(times) == 1 else None
    start, end = times
    # In "7:00-8:00 pm" and "12:45-1:00" a time lacks its half of the day.
    is_partial = bool(clocks[0][2]) != bool(clocks[1][2]) or (end < start < 13 * HOUR)
    seconds = (end - start) % (_DAY // 2 if is_partial else _DAY) or _DAY
    return Span((end - seconds) % _DAY if clocks[1][2] else start, seconds)
