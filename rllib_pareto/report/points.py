"""Every point that a section shows, learned or not, as rows for the page's charts and table."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.units import figures
from rllib_pareto.report import traffic
from rllib_pareto.report.columns import Columns
from rllib_pareto.report.merging import Source
from rllib_pareto.report.origins import Origin, trial_names, trial_origin
from rllib_pareto.report.trials import Trial

Kind = Literal["learned", "rule", "outside", "known"]


class Member(NamedTuple):
    """What is known of a point beside its figures."""

    name: str
    origin: Origin
    row: int = 0  # in its trial's own front


class Series(NamedTuple):
    name: str
    kind: Kind
    front: Front
    members: Sequence[Member]


class Point(msgspec.Struct, rename="camel"):
    name: str
    series: int
    origin: int
    row: int
    values: list[float | None]  # one for each column
    errors: list[float | None]  # standard errors, one for each objective
    is_framed: bool  # whether the chart opens on it


def learned_series(trials: Sequence[Trial], front: Front, sources: Sequence[Source]) -> Series:
    """The merged front of one algorithm's trials."""
    known = {
        id(trial): (name, trial_origin(trial))
        for trial, name in zip(trials, trial_names(trials), strict=True)
    }
    members = []
    for trial, row in sources:
        name, origin = known[id(trial)]
        members.append(Member(f"{name}, point {row}", origin, row))
    return Series(trials[0].algorithm, "learned", front, members)


def rule_series(rules: Sequence[traffic.Rule], front: Front) -> Series:
    scored = f"Scored on {front.scored_on}."
    members = [
        Member(rule.name, Origin(f"A classical rule, at {rule.settings or 'its default settings'}. {scored}"))
        for rule in rules
    ]
    return Series("classical rules", "rule", front, members)


def given_series(name: str, kind: Kind, front: Front) -> Series:
    origin = Origin("Taken as given.")
    return Series(name, kind, front, [Member(f"{name}, point {row}", origin) for row in range(len(front))])


def _framed(series: Sequence[Series]) -> list[np.ndarray]:
    """Rules, and learned points below the reference point, may be so poor as to squeeze the rest."""
    above = {
        number: np.asarray((each.front.points >= each.front.ref_point).all(axis=1))
        for number, each in enumerate(series)
        if each.kind == "learned"
    }
    is_any_above = any(mask.any() for mask in above.values())
    return [
        above[number] if number in above and is_any_above else np.full(len(each.front), each.kind != "rule")
        for number, each in enumerate(series)
    ]


def points_of(series: Sequence[Series], columns: Columns) -> tuple[list[Point], list[Origin]]:
    origins = {id(member.origin): member.origin for each in series for member in each.members}
    numbers = {key: number for number, key in enumerate(origins)}
    points, framed = [], _framed(series)
    for number, each in enumerate(series):
        values = columns.rounded(columns.values(each.front))
        errors = columns.rounded(figures(each.front, columns.axes).stderr)
        points += [
            Point(name, number, numbers[id(origin)], row, value, error, is_framed)
            for (name, origin, row), value, error, is_framed in zip(
                each.members, values, errors, framed[number].tolist(), strict=True
            )
        ]
    return points, list(origins.values())
