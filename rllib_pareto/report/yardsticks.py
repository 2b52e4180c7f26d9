"""What trials are measured by and set beside, and whether with discounted returns."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.pareto.outside import Others, as_front, read_others, returns_of
from rllib_pareto.report.trials import Trial


class Yardsticks(NamedTuple):
    """As the user gave them; `compare` describes each."""

    reference_front: Any = None
    discounted: bool | None = None
    others: Mapping[str, Any] | None = None
    weights: Any = None
    count_picking: bool = False


def known_points(given: Any, objectives: Sequence[str], discounted: bool | None) -> np.ndarray | None:
    """From points, a `Front` or a file."""
    if given is None:
        return None
    return returns_of(as_front(given, objectives, "reference_front"), discounted).points


def outside_fronts(trials: Sequence[Trial], known: np.ndarray | None, asked: Yardsticks) -> Others:
    """Bare points do not say whether they are discounted, so where that is in doubt the user must."""
    others = read_others(asked.others, trials[0].front.objectives)
    for name, fronts in others.items():
        bare = [front.points for front in fronts if front.discounted is None]
        if (
            asked.discounted is None
            and bare
            and (
                uses_discounted(trials, known, None)
                or any(trial.front.matches_discounted(points) for trial in trials for points in bare)
            )
        ):
            raise ValueError(
                f"{name} or the known front seems to list discounted returns. Say which kind they all hold, "
                "with discounted=True (--discounted) or discounted=False (--undiscounted)."
            )
    return others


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
