"""Seeded estimates of the hypervolume, for sets whose exact one would take too long."""

import math

import moocore
import numpy as np

# The most points whose exact hypervolume takes about a tenth of a second, by number of objectives.
_MOST_EXACT_POINTS = {5: 2_000, 6: 400, 7: 128, 8: 64, 9: 40, 10: 32, 11: 20, 12: 20}
_ALWAYS_EXACT_POINTS = 12
_ALWAYS_EXACT_OBJECTIVES = 4
_MOST_OBJECTIVES_BY_RAYS = 9
_RAYS = 200_000
_SAMPLES = 20_000
_SAMPLES_AT_ONCE = 1_000


def most_exact_points(objectives: int) -> float:
    if objectives <= _ALWAYS_EXACT_OBJECTIVES:
        return math.inf
    return _MOST_EXACT_POINTS.get(objectives, _ALWAYS_EXACT_POINTS)


def _share_by_boxes(corners: np.ndarray) -> float:
    """Karp and Luby's estimate of a union: a sample from within k of the boxes counts 1/k."""
    rng = np.random.default_rng(0)
    volumes = corners.prod(axis=1)
    boxes = rng.choice(len(corners), _SAMPLES, p=volumes / volumes.sum())
    samples = corners[boxes] * rng.random((_SAMPLES, corners.shape[1]))
    total = 0.0
    for part in np.split(samples, _SAMPLES // _SAMPLES_AT_ONCE):
        is_inside = np.ones((len(part), len(corners)), bool)
        for values, limits in zip(part.T, corners.T.copy(), strict=True):
            is_inside &= values[:, None] <= limits
        total += (1 / is_inside.sum(axis=1)).sum()
    return float(volumes.sum() * total / _SAMPLES)


def estimate_volume(corners: np.ndarray) -> float:
    """Volume of the boxes from the origin to these positive corners, in time proportional to their size."""
    scale = corners.max(axis=0)
    # Scaled and sorted, so that neither the objectives' units nor the rows' order changes the error.
    unit = np.unique(corners / scale, axis=0)
    if len(scale) > _MOST_OBJECTIVES_BY_RAYS:  # at 20 objectives moocore's rays can be off by a factor of 2
        share = _share_by_boxes(unit)
    else:
        origin = np.zeros(len(scale))
        share = moocore.hv_approx(unit, ref=origin, maximise=True, nsamples=_RAYS, seed=0, method="DZ2019-MC")
    return float(share * scale.prod())
