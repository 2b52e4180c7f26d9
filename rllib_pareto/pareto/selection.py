"""Which point of a front best meets a user's request."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.indicators import as_vector, as_weights, ranges
from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.pareto.units import figures, shared_axes

_BOUND_TOLERANCE = 1e-6  # rewards are often float32, so 23.7 comes back as 23.700000762
_SNAP_TO_POINT = 0.1

Utility = Callable[[np.ndarray], float]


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


def _target(front: Front, target: ArrayLike | Mapping[str, float]) -> np.ndarray:
    if isinstance(target, Mapping):
        returns = _as_returns(front, target)
        for key in returns.keys() - set(front.objectives):
            raise unknown_name("objective", key, front.objectives)
        target = [returns.get(key, np.nan) for key in front.objectives]
    return as_vector(target, len(front.objectives), "target")


def _utilities(front: Front, utility: Utility) -> np.ndarray:
    if not callable(utility):
        raise ValueError(
            f"utility must be a function of one return vector, not {utility!r}. "
            "For a weighted sum, give weights."
        )
    values = []
    for point in front.points:
        value = np.asarray(utility(point.copy()))
        if value.size != 1 or value.dtype.kind not in "biuf" or np.isnan(value).any():
            raise ValueError(
                f"utility must give one number, but for the return {point.tolist()} it gave {value}. "
                "To rule a point out, give -inf."
            )
        values.append(float(value.item()))
    if max(values) == -np.inf:
        raise ValueError("utility rules out every point of the front. Relax it.")
    return np.array(values)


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
    utility: Utility | None = None,
    maximize: str | None = None,
    minimize: str | None = None,
    index: int | None = None,
    at_least: Mapping[str, float] | None = None,
    at_most: Mapping[str, float] | None = None,
) -> int:
    """Row of the best point within the bounds. Bounds alone, and ties, take the most balanced point."""
    goals = sum(goal is not None for goal in (target, weights, utility, maximize, minimize, index))
    if goals > 1 or not (goals or at_least or at_most):
        raise ValueError(
            "select takes one of target, weights, utility, maximize, minimize or index, and any bounds."
        )
    _require_plain_names(front, minimize, at_most or {})
    spans = ranges(front.points)
    balance = (front.points / spans).sum(axis=1)
    if target is not None:
        score = -np.linalg.norm((front.points - _target(front, target)) / spans, axis=1)
    elif weights is not None:
        vectors = as_weights(weights, front.objectives)
        if len(vectors) > 1:
            raise ValueError(f"select takes one vector of weights, not {len(vectors)}.")
        score = front.points @ vectors[0]
    elif utility is not None:
        score = _utilities(front, utility)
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
    wanted = (_target(front, target) - front.points[row]) / spans
    lengths = (edges**2).sum(axis=1)
    shares = edges @ wanted / np.where(lengths > 0, lengths, 1.0)
    other = int(np.where(shares > 0, lengths, np.inf).argmin())
    return (other, float(shares[other])) if _SNAP_TO_POINT < shares[other] < 1 else (row, 0.0)
