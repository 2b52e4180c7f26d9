"""A set of trade-offs with what is known about each."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from rllib_pareto.pareto import indicators
from rllib_pareto.pareto.indicators import as_points, as_vector, as_weights
from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.pareto.units import PlainUnit, shared_axes

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_SAME_RETURN = 1e-4  # relative; known fronts are often float32, or printed with few digits
_PLAINLY_NEARER = 0.1
_PER_EPISODE = ("episode_returns", "episode_discounted")
_OPTIONAL = (*_PER_EPISODE, "discounted_ref_point")  # left out of the plain data where they are None


class PointMetrics(list[dict[str, float]]):
    """One dict per point. `metrics["name"]` gives that metric of all points as an array."""

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        if key not in self.names:
            raise unknown_name("metric", key, self.names)
        return np.array([row.get(key, np.nan) for row in self], dtype=float)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for row in self for name in row))


class Front:
    """Mean undiscounted returns of a set of policies, shape (points, objectives), all maximised.

    `discounted` holds the same policies' discounted returns and `stderr` the standard errors of `points`.
    Hypervolumes of the discounted returns use `discounted_ref_point` where there is one.
    `metrics` are the env's own, and `labels` say where each point came from.

    `scored_on` says in words which episodes gave these figures. `validation` holds, row for row, what the
    same policies got on the episodes that picked them. It is None where the two are the same.

    `units` maps an objective to the metric that shows it in plain units, with that metric's unit.
    `plain_stderr` holds the standard errors of those metrics, in the shape of `points`.

    `evaluate` also gives `episode_returns` and `episode_discounted`, of shape (points, episodes, objectives).
    """

    def __init__(
        self,
        points: ArrayLike,
        objectives: Sequence[str] | None = None,
        ref_point: ArrayLike | None = None,
        discounted: ArrayLike | None = None,
        stderr: ArrayLike | None = None,
        metrics: Iterable[Mapping[str, float]] | None = None,
        labels: Iterable[str] | None = None,
        scored_on: str = "",
        validation: "Front | Mapping[str, Any] | None" = None,
        units: Mapping[str, Sequence[str]] | None = None,
        plain_stderr: ArrayLike | None = None,
        episode_returns: ArrayLike | None = None,
        episode_discounted: ArrayLike | None = None,
        discounted_ref_point: ArrayLike | None = None,
    ) -> None:
        self.units = {objective: PlainUnit(*plain) for objective, plain in (units or {}).items()}
        self.scored_on = scored_on
        self.validation: Front | None = Front(**validation) if isinstance(validation, Mapping) else validation
        self.points = as_points(points)
        count, size = self.points.shape
        self.objectives = [f"objective_{i}" for i in range(size)] if objectives is None else list(objectives)
        self.ref_point = None if ref_point is None else as_vector(ref_point, size, "ref_point")
        self.discounted_ref_point = (
            None if discounted_ref_point is None else as_vector(discounted_ref_point, size, "ref_point")
        )
        self.discounted = None if discounted is None else as_points(discounted, "discounted")
        self.stderr = np.zeros_like(self.points) if stderr is None else as_points(stderr, "stderr")
        self.plain_stderr = (
            np.zeros_like(self.points) if plain_stderr is None else as_points(plain_stderr, "plain_stderr")
        )
        self.episode_returns = None if episode_returns is None else np.array(episode_returns, float)
        self.episode_discounted = None if episode_discounted is None else np.array(episode_discounted, float)
        self.metrics = PointMetrics(dict(row) for row in ([{}] * count if metrics is None else metrics))
        self.labels = [""] * count if labels is None else list(labels)
        if len(self.objectives) != size:
            raise ValueError(f"The points have {size} objectives, but the names are {self.objectives}.")
        for name in (
            "discounted",
            "stderr",
            "plain_stderr",
            "metrics",
            "labels",
            "validation",
            *_PER_EPISODE,
        ):
            if (rows := getattr(self, name)) is not None and len(rows) != count:
                raise ValueError(f"There are {count} points, but {name} has {len(rows)} rows.")

    def __len__(self) -> int:
        return len(self.points)

    def __repr__(self) -> str:
        source = f", scored on {self.scored_on}" if self.scored_on else ""
        return f"Front of {len(self)} points{source}\n{self.to_plain_dataframe()}"

    @property
    def for_picking(self) -> "Front":
        """The figures to choose by, so that the choice does not flatter the figures that are reported."""
        return self if self.validation is None else self.validation

    def take(self, rows: Iterable[int]) -> "Front":
        index = list(rows)
        return Front(
            self.points[index],
            self.objectives,
            self.ref_point,
            None if self.discounted is None else self.discounted[index],
            self.stderr[index],
            [self.metrics[row] for row in index],
            [self.labels[row] for row in index],
            self.scored_on,
            None if self.validation is None else self.validation.take(index),
            self.units,
            self.plain_stderr[index],
            discounted_ref_point=self.discounted_ref_point,
            **{name: episodes[index] for name, episodes in self._per_episode().items()},
        )

    def _per_episode(self) -> dict[str, np.ndarray]:
        return {name: episodes for name in _PER_EPISODE if (episodes := getattr(self, name)) is not None}

    def select(self, target: ArrayLike | Mapping[str, float] | None = None, **request: Any) -> int:
        """The row that best meets the request. The arguments are those of `ParetoPolicy.select`."""
        from rllib_pareto.pareto.selection import best_row  # it imports this module

        return best_row(self, target=target, **request)

    @classmethod
    def concatenate(cls, fronts: Sequence["Front"]) -> "Front":
        """All the fronts' points, under the lowest of their reference points."""
        if len(names := {tuple(front.objectives) for front in fronts}) != 1:
            raise ValueError(f"Fronts must share one list of objectives, but these have {sorted(names)}.")
        references = [front.ref_point for front in fronts if front.ref_point is not None]
        for_discounted = [each for front in fronts if (each := front.discounted_ref_point) is not None]
        discounted = [front.discounted for front in fronts if front.discounted is not None]
        is_validated = any(front.validation is not None for front in fronts)
        per_episode = {
            name: np.concatenate([getattr(front, name) for front in fronts])
            for name in fronts[0]._per_episode()
            if len({np.shape(getattr(front, name))[1:] for front in fronts}) == 1
        }
        return cls(
            np.concatenate([front.points for front in fronts]),
            fronts[0].objectives,
            np.min(references, axis=0) if references else None,
            np.concatenate(discounted) if len(discounted) == len(fronts) else None,
            np.concatenate([front.stderr for front in fronts]),
            [row for front in fronts for row in front.metrics],
            [label for front in fronts for label in front.labels],
            "; ".join(
                dict.fromkeys(part for front in fronts for part in front.scored_on.split("; ") if part)
            ),
            cls.concatenate([front.for_picking for front in fronts]) if is_validated else None,
            {objective: plain for front in fronts for objective, plain in front.units.items()},
            np.concatenate([front.plain_stderr for front in fronts]),
            discounted_ref_point=np.min(for_discounted, axis=0) if for_discounted else None,
            **per_episode,
        )

    def best_rows(self) -> np.ndarray:
        """Rows that are distinct and non-dominated in `for_picking`, by rising first objective."""
        rows = np.flatnonzero(indicators.non_dominated_mask(self.for_picking.points))
        return rows[np.lexsort(self.points[rows].T[::-1])]

    def non_dominated(self) -> "Front":
        return self.take(self.best_rows())

    def as_discounted(self) -> "Front":
        """The same policies with their discounted returns as the points, which have no standard errors."""
        if self.discounted is None:
            raise ValueError("This front does not record its discounted returns. Leave out `discounted`.")
        fields: dict[str, Any] = self.to_dict()
        fields.update(points=self.discounted, stderr=None, units=None, plain_stderr=None)
        fields.update(episode_returns=self.episode_discounted)
        fields.update(ref_point=fields.get("discounted_ref_point", self.ref_point))
        return Front(**fields)

    def hypervolume(self, ref_point: ArrayLike | None = None) -> float:
        reference = self.ref_point if ref_point is None else ref_point
        if reference is None:
            raise ValueError("This front has no reference point: pass ref_point.")
        volume = indicators.hypervolume(self.points, reference)
        if volume == 0 and len(self):
            warnings.warn(
                f"The hypervolume is 0: no point is above ref_point {np.asarray(reference).tolist()} "
                f"in all of {self.objectives}. Objectives are maximised, so it belongs below the returns, "
                "in that order.",
                stacklevel=2,
            )
        return volume

    def indicators(
        self,
        reference_front: "Front | ArrayLike | None" = None,
        discounted: bool | None = None,
        weights: Any = None,
    ) -> dict[str, float]:
        """The front's own indicators and, given a known front, its `distances` from that.

        With `discounted=True` all of them are of the discounted returns. `hypervolume_is_approximate` says
        whether the hypervolume is an estimate. The utilities are over `weights`, which is one vector or
        several, and by default an even grid.
        """
        weights = None if weights is None else as_weights(weights, self.objectives)
        shown = self.as_discounted() if discounted else self
        points = shown.points
        values: dict[str, float] = {
            "cardinality": indicators.cardinality(points),
            "sparsity": indicators.sparsity(points),
            "expected_utility": indicators.expected_utility(points, weights),
        }
        if shown.ref_point is not None:
            values["hypervolume"] = indicators.hypervolume(points, shown.ref_point)
            values["hypervolume_is_approximate"] = indicators.hypervolume_is_approximate(
                points, shown.ref_point
            )
        return (
            values
            if reference_front is None
            else values | self.distances(reference_front, discounted, weights)
        )

    def distances(
        self, reference_front: "Front | ArrayLike", discounted: bool | None = None, weights: Any = None
    ) -> dict[str, float]:
        """How far it is from a known front. `distances_are_discounted` says in which returns.

        Left at None, `discounted` is whether the known front `matches_discounted`.
        """
        if discounted is None:
            discounted = self.matches_discounted(reference_front)
        elif discounted and isinstance(reference_front, Front) and reference_front.discounted is not None:
            reference_front = reference_front.as_discounted()
        points = (self.as_discounted() if discounted else self).points
        known = indicators.non_dominated(self._known_points(reference_front))
        weights = None if weights is None else as_weights(weights, self.objectives)
        return {
            "maximum_utility_loss": indicators.maximum_utility_loss(points, known, weights),
            "igd": indicators.igd(points, known),
            "gd": indicators.gd(points, known),
            "spread": indicators.generalised_spread(points, known),
            "rss_igd": indicators.rss_igd(points, known),
            "rss_gd": indicators.rss_gd(points, known),
            "distances_are_discounted": discounted,
        }

    def matches_discounted(self, reference_front: "Front | ArrayLike") -> bool:
        """Whether a known front plainly lists discounted returns, as MO-Gymnasium's and most papers' do.

        It does if more discounted returns than plain ones are among its points, or if they are ten times
        nearer to it by both GD and IGD.
        """
        known = self._known_points(reference_front)
        if self.discounted is None:
            return False
        plain_hits, discounted_hits = (
            sum(np.isclose(point, known, rtol=_SAME_RETURN).all(axis=1).any() for point in points)
            for points in (self.points, self.discounted)
        )
        return bool(discounted_hits > plain_hits) or all(
            distance(self.discounted, known) < _PLAINLY_NEARER * distance(self.points, known)
            for distance in (indicators.gd, indicators.igd)
        )

    def _known_points(self, reference_front: "Front | ArrayLike") -> np.ndarray:
        given = reference_front.points if isinstance(reference_front, Front) else reference_front
        known = as_points(given, "reference_front")
        if known.shape[1] != len(self.objectives):
            raise ValueError(f"reference_front has {known.shape[1]} objectives, not {len(self.objectives)}.")
        return known

    def column(self, name: str) -> np.ndarray:
        """An objective or a metric for every point. A metric named like an objective is `metric_<name>`."""
        if name in self.objectives:
            return self.points[:, self.objectives.index(name)]
        metrics = self._metric_columns()
        if name not in metrics:
            raise unknown_name("objective or metric", name, [*self.objectives, *metrics])
        return metrics[name]

    def metric_column(self, metric: str) -> str:
        return f"metric_{metric}" if metric in self.objectives else metric

    def _metric_columns(self) -> dict[str, np.ndarray]:
        return {self.metric_column(name): self.metrics[name] for name in self.metrics.names}

    def to_dataframe(self) -> "pd.DataFrame":
        """A row per point: objectives, standard errors where there are any, metrics and label."""
        import pandas as pd  # slow to import

        columns: dict[str, Any] = dict(zip(self.objectives, self.points.T, strict=True))
        if self.stderr.any():
            columns |= {f"{name}_stderr": self.stderr[:, i] for i, name in enumerate(self.objectives)}
        columns |= self._metric_columns()
        if any(self.labels):
            columns["label"] = self.labels
        return pd.DataFrame(columns)

    def to_plain_dataframe(self) -> "pd.DataFrame":
        """For reading: `to_dataframe`, with each objective's metric in the place of its return."""
        table, names = self.to_dataframe(), dict[str, str]()
        for index, (objective, axis) in enumerate(zip(self.objectives, shared_axes([self]), strict=True)):
            if axis.is_plain:
                table[objective] = table.pop(axis.column)
                if self.stderr.any():
                    table[f"{objective}_stderr"] = self.plain_stderr[:, index]
                names |= {objective: axis.column, f"{objective}_stderr": f"{axis.column}_stderr"}
        return table.rename(columns=names)

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON; `Front(**data)` reads it back."""
        return {
            "points": self.points.tolist(),
            "objectives": list(self.objectives),
            "ref_point": None if self.ref_point is None else self.ref_point.tolist(),
            "discounted": None if self.discounted is None else self.discounted.tolist(),
            "stderr": self.stderr.tolist(),
            "metrics": [dict(row) for row in self.metrics],
            "labels": list(self.labels),
            "scored_on": self.scored_on,
            "validation": None if self.validation is None else self.validation.to_dict(),
            "units": {objective: list(plain) for objective, plain in self.units.items()},
            "plain_stderr": self.plain_stderr.tolist(),
            **{name: each.tolist() for name in _OPTIONAL if (each := getattr(self, name)) is not None},
        }

    def plot(self, **options: Any) -> "Figure":
        """A figure of the front; `pareto.plot.plot_front` lists the options."""
        from rllib_pareto.pareto.plot import plot_front  # matplotlib is slow to import

        return plot_front(self, **options)
