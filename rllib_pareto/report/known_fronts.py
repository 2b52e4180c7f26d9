"""A known front beside trials, and whether to measure from it with discounted returns."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from rllib_pareto.pareto.files import read_points
from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.indicators import as_points
from rllib_pareto.report.trials import Trial


def known_points(given: Any, objectives: Sequence[str], discounted: bool | None) -> np.ndarray | None:
    """From points, a `Front` or a file."""
    if isinstance(given, str | os.PathLike):
        return read_points(os.fspath(given), objectives)
    if isinstance(given, Front):
        return given.discounted if discounted and given.discounted is not None else given.points
    return None if given is None else as_points(given, "reference_front")


def uses_discounted(trials: Sequence[Trial], known: np.ndarray | None, discounted: bool | None) -> bool:
    """One answer for all the trials, so that no mean mixes the two kinds of return."""
    if discounted is None:
        discounted = known is not None and any(trial.front.matches_discounted(known) for trial in trials)
        reason = "The known front lists discounted returns"
    else:
        reason = "Discounted returns were asked for"
    if not discounted:
        return False
    remedy = "Give other trials, or use the plain returns with discounted=False (--undiscounted)."
    if lacking := [trial for trial in trials if trial.front.discounted is None]:
        raise ValueError(f"{reason}, but {lacking[0].folder} does not record them. {remedy}")
    if len(gammas := sorted({trial.gamma for trial in trials})) > 1:
        raise ValueError(f"{reason}, but those of the gammas {gammas} do not compare. {remedy}")
    return True
