"""Figures for papers. They use no pyplot, so they need no display and leave no global state."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from numpy.typing import ArrayLike

from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.indicators import ranges
from rllib_pareto.pareto.outside import as_front, read_others
from rllib_pareto.pareto.units import Axis, figures, shared_axes

if TYPE_CHECKING:
    import pandas as pd

COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#6f4e9c",
    "#7f7f7f",
)  # Okabe-Ito
_MARKERS = "osD^vPX*"
_PANEL = (4.6, 3.4)
_MOST_LABELS = 8


def _save(figure: Figure, target: Any, **options: Any) -> None:
    """With TrueType fonts, since publishers refuse Matplotlib's default of Type 3."""
    # PdfPages embeds its fonts when it closes, so its pages must be drawn under the user's own setting.
    is_page = isinstance(target, PdfPages)
    with matplotlib.rc_context(None if is_page else {"pdf.fonttype": 42, "ps.fonttype": 42}):
        Figure.savefig(figure, target, **options)


class PaperFigure(Figure):
    """A figure that saves without Type 3 fonts."""

    def __init__(self, figsize: tuple[float, float]) -> None:
        super().__init__(figsize=figsize, dpi=150, layout="constrained")

    def savefig(self, fname: Any, **options: Any) -> None:  # type: ignore[override]
        _save(self, fname, **options)


def plain(text: object) -> str:
    """Matplotlib reads text between dollar signs as mathematics."""
    return str(text).replace("$", r"\$")


def axes_of(ax: Any, size: tuple[float, float] = _PANEL) -> tuple[Figure, Any]:
    """The given axes, or new ones, in the house style."""
    ax = PaperFigure(size).subplots() if ax is None else ax
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25, linewidth=0.6)
    ax.set_axisbelow(True)
    return ax.figure, ax


def _style(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number % len(COLOURS)], "marker": _MARKERS[number % len(_MARKERS)]}


def _scatter(
    ax: Any, series: Mapping[str, Front], axes: Sequence[Axis], known: np.ndarray | None, x: int, y: int
) -> None:
    if known is not None:
        ax.scatter(*known[:, [x, y]].T, s=110, facecolors="none", edgecolors="0.45", label="known front")
    for number, (name, front) in enumerate(series.items()):
        values, stderr = figures(front, axes)
        errors = {"xerr": stderr[:, x], "yerr": stderr[:, y]} if stderr.any() else {}
        ax.errorbar(*values[:, [x, y]].T, **errors, ls="", ms=5, label=plain(name), **_style(number))
        if number and len(front) <= _MOST_LABELS:
            for label, point in zip(front.labels, values[:, [x, y]], strict=True):
                if "/" not in label:  # a checkpoint's path is too long to print
                    ax.annotate(
                        plain(label), point, xytext=(-5, -11), textcoords="offset points", size=8, ha="center"
                    )
    ax.set(xlabel=plain(axes[x].title), ylabel=plain(axes[y].title))


def _parallel(ax: Any, series: Mapping[str, Front], axes: Sequence[Axis], known: np.ndarray | None) -> None:
    """Each objective has its own axis, from its worst value at the bottom to its best at the top."""
    signs = np.array([axis.sign for axis in axes])
    lines = [
        (plain(name), signs * figures(front, axes).values, _style(i)["color"])
        for i, (name, front) in enumerate(series.items())
    ]
    lines = [("known front", known, "0.75"), *lines] if known is not None else lines
    everything = np.concatenate([points for _, points, _ in lines])
    low, high = everything.min(axis=0), everything.max(axis=0)
    for name, points, colour in lines:
        drawn = ax.plot(((points - low) / ranges(everything)).T, color=colour, alpha=0.6, lw=1, marker=".")
        drawn[0].set_label(name)
    for i in range(len(low)):
        ax.axvline(i, color="0.3", linewidth=0.8)
        for height, value in ((-0.06, low[i]), (1.06, high[i])):
            ax.text(
                i,
                height,
                f"{signs[i] * value:.4g}",
                ha="center",
                va="center",
                size=8,
                backgroundcolor="white",
            )
    ax.set_xticks(range(len(low)), [plain(axis.title) for axis in axes])
    ax.set(yticks=[], ylim=(-0.13, 1.13))
    ax.spines[:].set_visible(False)


def plot_front(
    front: Front,
    *,
    label: str = "front",
    others: Mapping[str, Any] | None = None,
    reference_front: Front | ArrayLike | Path | None = None,
    title: str | None = None,
    ax: Any = None,
    path: str | Path | None = None,
) -> Figure:
    """A scatter for two objectives, one per pair for three, and parallel coordinates otherwise.

    `others` are named fronts to draw beside it: each is a `Front`, points or a file, or a list with one per
    seed. `ax` is the axes to draw on, or three of them for three objectives. With `path` the figure is also
    saved, in the format of its suffix.
    An objective is drawn in plain units if all the fronts have its metric.
    """
    size = len(front.objectives)
    series = {label: front}
    for name, seeds in read_others(others, front.objectives).items():
        if name == label:
            raise ValueError(f"{name!r} names both the front and one of the others. Give another label.")
        series[name] = Front.concatenate(seeds)
    known = (
        None
        if reference_front is None
        else as_front(reference_front, front.objectives, "reference_front").points
    )
    # A known front has only returns.
    axes = shared_axes([*series.values(), *([] if known is None else [Front(known)])])
    pairs = list(itertools.combinations(range(size), 2)) if size in (2, 3) else []
    panels: Sequence[Any]
    if ax is None:
        width = {2: _PANEL[0], 3: 9.6}.get(size, max(_PANEL[0], 1.1 * size))
        figure: Figure = PaperFigure((width, _PANEL[1]))
        panels = figure.subplots(1, max(len(pairs), 1), squeeze=False)[0].tolist()
    else:
        panels = np.ravel(ax).tolist()
    if len(panels) != max(len(pairs), 1):
        raise ValueError(f"A front of {size} objectives needs {max(len(pairs), 1)} axes, not {len(panels)}.")
    for panel in panels:
        figure, _ = axes_of(panel)
    for panel, (x, y) in zip(panels, pairs, strict=False):
        _scatter(panel, series, axes, known, x, y)
    if not pairs:
        _parallel(panels[0], series, axes, known)
    if len(series) > 1 or known is not None:
        panels[0].legend(fontsize=8, **({} if pairs else {"loc": "upper left", "bbox_to_anchor": (1, 1)}))
    if title:
        panels[len(panels) // 2].set_title(plain(title))
    if path:
        _save(figure, path)
    return figure


def plot_curves(
    curves: "pd.DataFrame",
    ax: Any = None,
    ylabel: str = "hypervolume",
    xlabel: str = "env steps",
    levels: Mapping[str, float] | None = None,
) -> Figure:
    """Learning curves, from the columns group, env_steps, hypervolume and hypervolume_ci.

    Each of the named `levels` is a dashed line.
    """
    figure, ax = axes_of(ax)
    for number, (name, rows) in enumerate(curves.groupby("group", sort=False)):
        steps, mean, half = rows["env_steps"], rows["hypervolume"], rows["hypervolume_ci"].fillna(0)
        ax.plot(steps, mean, label=plain(name), markevery=[-1], ms=4, **_style(number))
        ax.fill_between(
            steps, (mean - half).clip(lower=0), mean + half, color=_style(number)["color"], alpha=0.18, lw=0
        )
    for number, (name, level) in enumerate((levels or {}).items(), curves["group"].nunique()):
        ax.axhline(level, label=plain(name), color=_style(number)["color"], linestyle="--", linewidth=1.2)
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.legend(fontsize=8)
    return figure
