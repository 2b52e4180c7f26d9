"""Which point of a front best meets a user's request."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.indicators import as_vector, ranges
from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.pareto.units import figures, shared_axes

_BOUND_TOLERANCE = 1e-6  # rewards are often float32, so 23.7 comes back as 23.700000762
_SNAP_TO_POINT = 0.1


def _as_returns(front: Front, target: Mapping[str, float]) -> dict[str, float]:
    """A target may be in plain units. It becomes the return of the points that have about that figure."""
    returns = dict(target)
    for objective, axis in zip(front.objectives, shared_axes([front]), strict=True):
        if axis.is_plain and axis.column in returns and objective not in returns:
            plain = front.column(axis.column)
            order = plain.argsort()
            returns[objective] = float(
                np.interp(returns.pop(axis.column), plain[order], front.column(objective)[order])
            )
    return returns


def _require_plain_names(front: Front, minimize: str | None, at_most: Mapping[str, float]) -> None:
    """An objective with a plain unit is a negated cost, and people mistake its name for the cost."""
    for objective, axis in zip(front.objectives, shared_axes([front]), strict=True):
        if objective not in front.units:
            continue
        explanation = f"{objective!r} is a return, which is the cost negated"
        if minimize == objective:
            plain = f"minimize={axis.column!r}, or " if axis.is_plain else ""
            raise ValueError(
                f"minimize={objective!r} would pick the worst point: {explanation}. "
                f"Use {plain}maximize={objective!r}."
            )
        if axis.is_plain and at_most.get(objective, 0) > 0 > front.column(objective).max():
            raise ValueError(f"at_most would bound nothing: {explanation}. Bound {axis.column!r} instead.")


def _per_objective(front: Front, values: ArrayLike | Mapping[str, float], name: str) -> np.ndarray:
    if isinstance(values, Mapping):
        values = _as_returns(front, values) if name == "target" else values
        for key in values.keys() - set(front.objectives):
            raise unknown_name("objective", key, front.objectives)
        values = [values.get(key, 0.0 if name == "weights" else np.nan) for key in front.objectives]
    return as_vector(values, len(front.objectives), name)


def _within_bounds(front: Front, at_least: Mapping[str, float], at_most: Mapping[str, float]) -> np.ndarray:
    shortfall = np.zeros(len(front))
    for sign, bounds in ((1, at_least), (-1, at_most)):
        for name, bound in bounds.items():
            values = front.column(name)
            missed = sign * (bound - values) - _BOUND_TOLERANCE * abs(bound)
            shortfall += np.maximum(np.nan_to_num(missed, nan=np.inf), 0) / ranges(values[:, None])
    if shortfall.min() > 0:
        nearest = {name: float(front.column(name)[shortfall.argmin()]) for name in {**at_least, **at_most}}
        shown = figures(front, shared_axes([front]))
        raise ValueError(
            f"No point of the front meets at_least={dict(at_least)}, at_most={dict(at_most)}. "
            f"The nearest, {shown.values[shortfall.argmin()].tolist()}, has {nearest}."
        )
    return shortfall == 0


def best_row(
    front: Front,
    *,
    target: ArrayLike | Mapping[str, float] | None = None,
    weights: ArrayLike | Mapping[str, float] | None = None,
    maximize: str | None = None,
    minimize: str | None = None,
    index: int | None = None,
    at_least: Mapping[str, float] | None = None,
    at_most: Mapping[str, float] | None = None,
) -> int:
    """Row of the best point within the bounds. Bounds alone, and ties, take the most balanced point."""
    goals = sum(goal is not None for goal in (target, weights, maximize, minimize, index))
    if goals > 1 or not (goals or at_least or at_most):
        raise ValueError("select takes one of target, weights, maximize, minimize or index, and any bounds.")
    _require_plain_names(front, minimize, at_most or {})
    spans = ranges(front.points)
    balance = (front.points / spans).sum(axis=1)
    if target is not None:
        score = -np.linalg.norm((front.points - _per_objective(front, target, "target")) / spans, axis=1)
    elif weights is not None:
        vector = _per_objective(front, weights, "weights")
        if (vector < 0).any() or not vector.any():
            raise ValueError(
                f"weights must be at least 0 and not all 0 (objectives are maximised): {weights}."
            )
        score = front.points @ vector
    elif maximize is not None:
        score = front.column(maximize)
    elif minimize is not None:
        score = -front.column(minimize)
    elif index is not None:
        if not -len(front) <= index < len(front):
            raise ValueError(f"index {index} is outside the front's {len(front)} points.")
        score = (np.arange(len(front)) == index % len(front)).astype(float)
    else:
        score = balance
    allowed = _within_bounds(front, at_least or {}, at_most or {})
    return int(np.lexsort((balance, np.nan_to_num(score, nan=-np.inf), allowed))[-1])


def blend(front: Front, row: int, target: ArrayLike | Mapping[str, float]) -> tuple[int, float]:
    """The neighbour of `row` towards which `target` lies, and how far along (0 if it is at `row`)."""
    spans = ranges(front.points)
    edges = (front.points - front.points[row]) / spans
    wanted = (_per_objective(front, target, "target") - front.points[row]) / spans
    lengths = (edges**2).sum(axis=1)
    shares = edges @ wanted / np.where(lengths > 0, lengths, 1.0)
    other = int(np.where(shares > 0, lengths, np.inf).argmin())
    return (other, float(shares[other])) if _SNAP_TO_POINT < shares[other] < 1 else (row, 0.0)
