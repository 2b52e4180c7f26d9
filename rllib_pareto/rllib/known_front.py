"""The `reference_front` of a config. It serves the indicators, and no learner sees it."""

from typing import Any, NamedTuple

import numpy as np

from rllib_pareto.core.env_info import EnvInfo
from rllib_pareto.envs.adapters import EnvAdapter
from rllib_pareto.pareto.files import read_points
from rllib_pareto.pareto.indicators import as_points
from rllib_pareto.rllib.broadcast import base_folder

_USUAL_GAMMAS = (0.9, 0.95, 0.96, 0.98, 0.99, 0.995, 0.999)


class KnownFront(NamedTuple):
    points: list[list[float]]
    is_discounted: bool | None  # None if only the front that is found can tell


def reference_points(given: Any, objectives: list[str]) -> list[list[float]] | None:
    if given is None:
        return None
    points = read_points(base_folder() / given, objectives) if isinstance(given, str) else given
    points = as_points(points, "reference_front")
    if points.shape[1] != len(objectives):
        raise ValueError(f"reference_front has {points.shape[1]} objectives, but the env has {objectives}.")
    return points.tolist()


def known_front(given: Any, env: EnvAdapter, info: EnvInfo) -> KnownFront | None:
    """MO-Gymnasium's `pareto_front(gamma)` is discounted, and a front's points are not."""
    if (points := reference_points(given, info.objectives)) is None:
        return None
    if not callable(listed := env.attribute("pareto_front")):
        return KnownFront(points, None)
    for gamma in dict.fromkeys((1.0, info.gamma, *_USUAL_GAMMAS)):
        own = np.array(listed(gamma=gamma), float)
        if (
            own.ndim == 2
            and np.isclose(np.array(points)[:, None], own, rtol=1e-5).all(axis=2).any(axis=1).all()
        ):
            if gamma not in (1, info.gamma):
                raise ValueError(
                    f"reference_front is the env's front discounted by {gamma}, but the run's gamma is "
                    f"{info.gamma}. Give pareto_front(gamma=1), or set gamma to {gamma}."
                )
            return KnownFront(points, gamma != 1)
    return KnownFront(points, None)
