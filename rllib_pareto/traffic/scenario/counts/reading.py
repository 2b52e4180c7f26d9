"""A sheet's rows, checked and put together as periods and lanes."""

import warnings
from collections.abc import Sequence
from itertools import pairwise, product
from pathlib import Path

from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic.files.documents import Document, located
from rllib_pareto.traffic.scenario.counts import cells
from rllib_pareto.traffic.scenario.counts.lanes import lanes_of
from rllib_pareto.traffic.scenario.counts.records import HOUR, SIDES, TURNS, Counts, Lanes, Movement, Period
from rllib_pareto.traffic.scenario.counts.sheet import Row, read_rows

_FEWEST_ARMS = 3


def _by_period(rows: Sequence[Row]) -> dict[str, dict[str, Row]]:
    """Without a column for the period, an approach that comes again is in the period of its title."""
    uses_titles = not any(row.period for row in rows) and len({row.approach for row in rows}) < len(rows)
    periods: dict[str, dict[str, Row]] = {}
    for row in rows:
        earlier = periods.setdefault(row.title if uses_titles else row.period, {}).setdefault(
            row.approach, row
        )
        if earlier is not row:
            raise ValueError(
                f"lines {earlier.line} and {row.line} both count the traffic from the {row.approach}. "
                "Add them up, or tell them apart in a column `period`"
            )
    busy = {row.approach for row in rows if any(row.counts)}
    for (label, listed), side in product(periods.items(), SIDES):
        if side in busy and side not in listed:
            raise ValueError(
                f"the period {label!r} has no row for the {side}. Add it, with zeros if nothing came"
            )
    # A block of totals would count its vehicles twice.
    return {label: listed for label, listed in periods.items() if not cells.is_total(label)} or periods


def _lengths(labels: Sequence[str]) -> list[int]:
    """In seconds. Periods with only a start last the shortest gap between two, and at most an hour."""
    spans = {label: span for label in labels if (span := cells.span(label))}
    starts = sorted({span.start for span in spans.values()})
    usual = min([HOUR, *(later - start for start, later in pairwise(starts))])
    lengths = {label: span.seconds or usual for label, span in spans.items()}
    for first, second in pairwise(sorted(spans, key=lambda label: spans[label].start)):
        if spans[second].start < spans[first].start + lengths[first]:
            raise ValueError(f"the periods {first!r} and {second!r} overlap. Leave one out")
    return [lengths.get(label, HOUR) for label in labels]


def _require_arms(rows: Sequence[Row]) -> None:
    listed, used = {row.approach for row in rows}, set()
    for row in rows:
        for movement in (
            Movement(row.approach, turn) for turn, count in zip(TURNS, row.counts, strict=True) if count
        ):
            if movement.exit not in listed:
                raise ValueError(
                    f"line {row.line} has {movement.turn} traffic from the {row.approach} to the "
                    f"{movement.exit}, which has no row. Add one, with zeros if that arm is one way. "
                    "If there is no such arm, check that each approach is the side that traffic comes from"
                )
            used |= {row.approach, movement.exit}
    if len(used) < _FEWEST_ARMS:
        raise ValueError(
            f"a junction needs traffic on three or four arms, but it has {len(used)}. Add their counts"
        )


def _lanes(rows: Sequence[Row], periods: Sequence[Period]) -> dict[str, Lanes]:
    lanes = {}
    for side in SIDES:
        peaks = {turn: max(period.rates.get(Movement(side, turn), 0) for period in periods) for turn in TURNS}
        if not (rates := {turn: rate for turn, rate in peaks.items() if rate}):
            continue
        given = [row for row in rows if row.approach == side and not cells.is_blank(row.lanes)]
        lanes[side] = lanes_of("", rates)
        for row in given:
            with located(f"line {row.line}"):
                own = lanes_of(row.lanes, rates)
                if row is not given[0] and own != lanes[side]:
                    raise ValueError(
                        f"the {side} has other lanes than on line {given[0].line}. Give them once"
                    )
            lanes[side] = own
    return lanes


def _chosen(periods: list[Period], labels: Sequence[str]) -> list[Period]:
    by_label = {period.label.casefold(): period for period in periods}
    for label in labels:
        if label.casefold() not in by_label:
            raise unknown_name("period", label, [period.label for period in periods if period.label])
    return [by_label[label.casefold()] for label in labels] or periods


def read_counts(path: Path, per_period: bool = False, labels: Sequence[str] = ()) -> Counts:
    """The numbers are vehicles an hour, or with `per_period` those counted in each period.

    `labels` choose periods. The lanes come from the whole sheet, so that every choice has the same roads.
    """
    content = Document.read(path).content
    with located(str(path)):
        rows = read_rows(content)
        _require_arms(rows)
        listed, periods = _by_period(rows), []
        for (label, own), seconds in zip(listed.items(), _lengths(list(listed)), strict=True):
            scale = HOUR / seconds if per_period else 1
            rates = {
                Movement(row.approach, turn): count * scale
                for row in own.values()
                for turn, count in zip(TURNS, row.counts, strict=True)
                if count
            }
            periods.append(Period(label, seconds, rates))
        counts = Counts(_chosen(periods, labels), _lanes(rows, periods))
    if not per_period and any(period.seconds != HOUR for period in periods):
        warnings.warn(
            "The numbers are read as vehicles an hour. If they are the vehicles counted in each period, "
            "add --per-period.",
            stacklevel=2,
        )
    return counts
