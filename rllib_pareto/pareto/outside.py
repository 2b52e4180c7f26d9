"""Fronts from elsewhere, such as another library's results, in the forms that users have them."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rllib_pareto.pareto.files import read_front
from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.indicators import as_points

Others = dict[str, list[Front]]  # by name, a front for each seed


def _is_one_front(given: Any) -> bool:
    """As opposed to one point of a front."""
    if isinstance(given, list | tuple):
        return not given or np.ndim(given[0]) > 0
    return isinstance(given, Front | str | os.PathLike) or np.ndim(given) == 2


def as_front(given: Any, objectives: Sequence[str], name: str) -> Front:
    """From a `Front`, a file, a DataFrame or an array. Without our objectives' names, the order counts."""
    if isinstance(given, str | os.PathLike):
        return read_front(os.fspath(given), objectives)
    if set(objectives) <= set(getattr(given, "columns", ())):
        given = given[list(objectives)]
    front = given if isinstance(given, Front) else Front(as_points(given, name))
    if len(front.objectives) != len(objectives):
        raise ValueError(
            f"{name} has {len(front.objectives)} objectives, but it needs a column for each of "
            f"{list(objectives)}."
        )
    if any(
        theirs != ours and theirs in objectives
        for theirs, ours in zip(front.objectives, objectives, strict=True)
    ):
        raise ValueError(
            f"{name} has the objectives {front.objectives}. Give them in the order {list(objectives)}."
        )
    if not len(front):
        raise ValueError(f"A front of {name} has no points. Leave it out.")
    renamed = front.take(range(len(front)))  # a copy, so that the user's own stays as it is
    renamed.objectives, renamed.for_picking.objectives = list(objectives), list(objectives)
    return renamed


def read_others(others: Mapping[str, Any] | None, objectives: Sequence[str]) -> Others:
    """Each name has what `as_front` takes, or a list of those for several seeds."""
    if not isinstance(others, Mapping | None):
        raise ValueError("others needs a name for each entry, as in others={'GPI-LS': fronts}.")
    named = {}
    for name, given in (others or {}).items():
        has_seeds = (
            isinstance(given, list | tuple | np.ndarray)
            and np.iterable(given)
            and any(map(_is_one_front, given))
        )
        named[str(name)] = [
            as_front(each, objectives, str(name)) for each in (given if has_seeds else [given])
        ]
    return named


def returns_of(front: Front, discounted: bool | None) -> Front:
    """A front with only one kind of return is taken to hold the kind that is asked for."""
    return front.as_discounted() if discounted and front.discounted is not None else front
