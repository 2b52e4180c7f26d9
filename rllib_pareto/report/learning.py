"""The learning curves, and the levels that they are set beside, as the page gets them."""

from collections.abc import Mapping

import msgspec

from rllib_pareto.report.comparison import Comparison
from rllib_pareto.report.text import hypervolume_name, steps_name

_MOST_CURVES = 12


class Curve(msgspec.Struct):
    name: str
    steps: list[int]
    means: list[float]
    margins: list[float]  # half of each 95% interval, or 0 for one run


class Learning(msgspec.Struct, rename="camel"):
    curves: list[Curve]
    levels: list[tuple[str, float]]
    steps_title: str
    volume_title: str


def learning_of(comparison: Comparison, levels: Mapping[str, float]) -> Learning:
    """The best groups' curves. The comparison's outside fronts join the `levels`."""
    groups = comparison.curves.fillna(0).groupby("group", sort=False)
    best = groups["hypervolume"].last().nlargest(_MOST_CURVES).index
    curves = [
        Curve(str(name), *(rows[key].tolist() for key in ("env_steps", "hypervolume", "hypervolume_ci")))
        for name, rows in groups
        if name in best
    ]
    return Learning(
        curves,
        [*levels.items(), *comparison.levels.items()],
        steps_name(comparison.counts_picking),
        hypervolume_name(comparison.hypervolume_is_approximate),
    )
