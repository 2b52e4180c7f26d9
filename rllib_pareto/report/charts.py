"""The report's charts, as Plotly's JSON. A point's `customdata` is its place in the section's choices."""

import html
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.indicators import ranges
from rllib_pareto.pareto.plot import COLOURS
from rllib_pareto.pareto.units import Axis, figures

Chart = dict[str, Any]
_MOST_CURVES = 12
_AXIS = {"gridcolor": "#e8ecf1", "zeroline": False, "automargin": True}
_MARKERS = {
    "learned": {"size": 11, "line": {"color": "white", "width": 1}},
    "baseline": {"size": 12, "symbol": "diamond", "color": "#39424e"},
    "outside": {"size": 10, "symbol": "square-open", "line": {"width": 2}},
    "known": {"size": 19, "symbol": "circle-open", "color": "#8a94a3"},
}


class Series(NamedTuple):
    name: str
    kind: str  # a key of _MARKERS
    front: Front
    choices: Sequence[int] = ()


def _text(name: object) -> str:
    """Plotly reads some HTML tags in every label."""
    return html.escape(str(name), quote=False)


def _layout(x: dict[str, Any], y: dict[str, Any]) -> dict[str, Any]:
    return {
        "xaxis": _AXIS | x,
        "yaxis": _AXIS | y,
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "font": {"family": "system-ui, sans-serif", "size": 13, "color": "#1c2430"},
        "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0},
        "showlegend": True,
        "hovermode": "closest",
    }


def _title(name: str) -> dict[str, Any]:
    return {"title": {"text": _text(name), "standoff": 8}}


def _marker(series: Sequence[Series], one: Series) -> dict[str, Any]:
    coloured = [each.name for each in series if each.kind in ("learned", "outside")]
    colour = COLOURS[coloured.index(one.name) % len(COLOURS)] if one.name in coloured else None
    return {"color": colour} | _MARKERS[one.kind]


def _hover(one: Series, axes: Sequence[Axis]) -> list[str]:
    return [
        "<br>".join(
            [_text(label if one.kind == "baseline" else one.name)]
            + [f"{_text(axis.title)}: {value:.6g}" for axis, value in zip(axes, point, strict=True)]
        )
        for label, point in zip(one.front.labels, figures(one.front, axes).values, strict=True)
    ]


def _focus(series: Sequence[Series], axes: Sequence[Axis], axis: int) -> dict[str, Any]:
    """A range without the points so poor in one objective that they would squeeze the rest into a corner."""
    signs = np.array([each.sign for each in axes])

    def gains(front: Front) -> np.ndarray:
        return signs * figures(front, axes).values

    learned = Front.concatenate([each.front for each in series if each.kind == "learned"])
    above = (learned.points >= learned.ref_point).all(axis=1)
    given = [gains(each.front) for each in series if each.kind in ("known", "outside")]
    shown = np.concatenate([gains(learned)[above if above.any() else slice(None)], *given])
    for baselines in (gains(each.front) for each in series if each.kind == "baseline"):
        reach = np.maximum(np.ptp(shown, axis=0) / 2, np.abs(shown).min(axis=0))
        near = (baselines >= shown.min(axis=0) - reach).all(axis=1)
        shown = np.concatenate([shown, baselines[near if near.any() else slice(None)]])
    values, margin = signs[axis] * shown[:, axis], 0.1 * ranges(shown)[axis]
    return {"range": [values.min() - margin, values.max() + margin]}


def _scatter(series: Sequence[Series], axes: Sequence[Axis], x: int, y: int) -> Chart:
    traces = []
    for one in series:
        values, stderr = figures(one.front, axes)
        trace = {
            "name": _text(one.name),
            "x": values[:, x].tolist(),
            "y": values[:, y].tolist(),
            "mode": "markers",
            "marker": _marker(series, one),
            "customdata": list(one.choices),
            "hovertext": _hover(one, axes),
            "hoverinfo": "skip" if one.kind == "known" else "text",
        }
        if one.kind == "baseline":
            labels = list(map(_text, one.front.labels))
            # Neighbours put their names on opposite sides, so that close ones stay legible.
            places = [
                ("top center", "bottom center")[rank % 2] for rank in values[:, y].argsort()[::-1].argsort()
            ]
            trace |= {"mode": "markers+text", "text": labels, "textposition": places}
        if stderr.any():
            for key, axis in (("error_x", x), ("error_y", y)):
                trace[key] = {"array": stderr[:, axis].tolist(), "thickness": 1, "width": 0}
        traces.append(trace)
    return {
        "data": traces,
        "layout": _layout(*(_title(axes[i].title) | _focus(series, axes, i) for i in (x, y))),
    }


def _parallel(series: Sequence[Series], axes: Sequence[Axis]) -> Chart:
    signs = np.array([axis.sign for axis in axes])
    everything = signs * np.concatenate([figures(one.front, axes).values for one in series])
    low, high, size = everything.min(axis=0), everything.max(axis=0), everything.shape[1]
    traces = []
    for one in series:
        colour = _marker(series, one)["color"]
        heights = (signs * figures(one.front, axes).values - low) / ranges(everything)
        traces.append(
            {
                "name": _text(one.name),
                "x": [*range(size), None] * len(heights),  # None lifts the pen between points
                "y": [value for row in heights.tolist() for value in (*row, None)],
                "mode": "lines+markers",
                "line": {"color": colour, "width": 3.5 if one.kind == "known" else 1.2},
                "marker": {"color": colour, "size": 7},
                "opacity": 0.3 if one.kind == "known" else 0.8,
                "customdata": np.repeat(one.choices, size + 1).tolist(),
                "hovertext": np.repeat(_hover(one, axes), size + 1).tolist(),
                "hoverinfo": "skip" if one.kind == "known" else "text",
            }
        )
    names = [axis.title for axis in axes]
    ticks = [
        f"{_text(name)}<br>{a:.4g}<br>to {b:.4g}"
        for name, a, b in zip(names, signs * low, signs * high, strict=True)
    ]
    x = {
        "tickvals": list(range(size)),
        "ticktext": ticks,
        "gridcolor": "#8a94a3",
        "ticklabeloverflow": "allow",
    }
    return {"data": traces, "layout": _layout(x, {"tickvals": [0, 1], "ticktext": ["worst", "best"]})}


def front_charts(series: Sequence[Series], axes: Sequence[Axis]) -> list[Chart]:
    """A scatter for two objectives, one per pair for three, and parallel coordinates otherwise."""
    size = len(axes)
    if size in (2, 3):
        return [_scatter(series, axes, x, y) for x, y in itertools.combinations(range(size), 2)]
    return [_parallel(series, axes)]


def curves_chart(
    curves: pd.DataFrame, levels: dict[str, float], others: dict[str, float], x_title: str, y_title: str
) -> Chart:
    """The best groups' learning curves, with dashed lines: grey for `levels`, and in colour for `others`."""
    best = curves.groupby("group", sort=False)["hypervolume"].last().nlargest(_MOST_CURVES).index
    traces: list[dict[str, Any]] = []
    for (name, rows), colour in zip(
        curves[curves["group"].isin(best)].groupby("group", sort=False), itertools.cycle(COLOURS)
    ):
        steps, mean, half = rows["env_steps"].tolist(), rows["hypervolume"], rows["hypervolume_ci"].fillna(0)
        edge = [*(mean + half), *(mean - half).clip(lower=0)[::-1]]
        line = {"name": _text(name), "legendgroup": _text(name), "line": {"color": colour}}
        band = {
            "fill": "toself",
            "fillcolor": colour,
            "opacity": 0.15,
            "hoverinfo": "skip",
            "showlegend": False,
        }
        traces.append(line | band | {"x": steps + steps[::-1], "y": edge, "mode": "none"})
        traces.append(line | {"x": steps, "y": mean.tolist(), "mode": "lines+markers", "marker": {"size": 5}})
    colours = dict(zip(others, itertools.islice(itertools.cycle(COLOURS), len(best), None), strict=False))
    for name, level in (levels | others).items():
        ends = [0, int(curves["env_steps"].max())]
        dashes = {"color": colours.get(name, "#6b7685"), "dash": "dash", "width": 1.5}
        traces.append({"name": _text(name), "x": ends, "y": [level] * 2, "mode": "lines", "line": dashes})
    return {"data": traces, "layout": _layout(_title(x_title), _title(y_title))}
