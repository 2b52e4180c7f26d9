"""`rllib-pareto front`, `compare` and `report`: what a run found. None of them starts Ray."""

import io
import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from rllib_pareto import report as reports
from rllib_pareto.cli import options
from rllib_pareto.cli.sweep import import_from
from rllib_pareto.core.storage import Location
from rllib_pareto.pareto.files import read_points
from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.tables import write_csv
from rllib_pareto.report.comparison import figure_text

Plot = Annotated[Path | None, typer.Option(dir_okay=False, help="Also draw it, as PDF, PNG or SVG.")]
Format = typer.Option("--format", help="Default: from the suffix of --out, else a table.")
_TRAFFIC_METRICS = ("travel_time", "longest_wait", "finished")


def _deliver(text: str, out: Path | None) -> None:
    if out is None:
        typer.echo(text.rstrip("\n"))
    else:
        Location.of(out).write(f"{text.rstrip()}\n".encode())
        typer.echo(f"Wrote {out}", err=True)


def _front_table(merged: Front) -> str:
    """The CSV has every metric; a terminal has room for a few."""
    table = merged.to_dataframe().rename(columns={"label": "checkpoint"})
    if "travel_time" in merged.metrics.names:
        hidden = [name for name in merged.metrics.names if name not in _TRAFFIC_METRICS]
        table = table.drop(
            columns=[f"metric_{name}" if name in merged.objectives else name for name in hidden]
        )
    source = f"From {merged.labels[0]}\n" if len(set(merged.labels)) == 1 else ""
    table = table.drop(columns="checkpoint") if source else table
    return f"{table.rename_axis(columns='index').to_string(float_format=figure_text)}\n{source}"


def front(
    runs: options.Runs,
    form: Annotated[Literal["table", "csv", "json"] | None, Format] = None,
    out: options.Out = None,
    plot: Plot = None,
    reference_front: options.ReferenceFront = None,
    force: options.Force = False,
) -> None:
    """Show the front across all trials, with each point's checkpoint."""
    options.require_new(out, plot, force=force)
    merged = reports.merge_fronts(runs)
    known = None if reference_front is None else read_points(reference_front, merged.objectives)
    indicators = merged.indicators(known)
    chosen = form or (out and out.suffix.lower()[1:])
    if chosen == "json":
        text = json.dumps(merged.to_dict() | {"indicators": indicators}, indent=1)
    elif chosen == "csv":
        buffer = io.StringIO()
        write_csv(merged.to_dataframe().rename(columns={"label": "checkpoint"}), buffer)
        text = buffer.getvalue()
    else:
        figures = ", ".join(f"{name} {figure_text(value)}" for name, value in indicators.items())
        text = f"{_front_table(merged)}{figures}; reference point {merged.to_dict()['ref_point']}"
    if plot:
        merged.plot(reference_front=known, path=plot)
    _deliver(text, out)


def compare(
    runs: options.Runs,
    by: Annotated[
        list[str] | None, typer.Option(help="Group by algorithm or a config key. Repeatable.")
    ] = None,
    ref_point: Annotated[str | None, typer.Option(help="Such as 0,-25. Default: the trials' lowest.")] = None,
    reference_front: options.ReferenceFront = None,
    form: Annotated[Literal["table", "csv", "latex"] | None, Format] = None,
    out: options.Out = None,
    plot: Plot = None,
    force: options.Force = False,
) -> None:
    """Tabulate indicators as means and intervals over seeds, and draw the learning curves."""
    options.require_new(out, plot, force=force)
    reference = None if ref_point is None else options.numbers(ref_point, "--ref-point")
    comparison = reports.compare(runs, by, reference, reference_front)
    chosen = form or (out and out.suffix.lower()[1:])
    if chosen == "csv":
        buffer = io.StringIO()
        comparison.to_csv(buffer)
        text = buffer.getvalue()
    else:
        text = comparison.to_latex() if chosen in ("latex", "tex") else repr(comparison)
    if plot:
        comparison.plot().savefig(plot)
    _deliver(text, out)


def report(
    runs: options.Runs,
    out: Annotated[Path, typer.Option(dir_okay=False, help="It replaces only an earlier report.")] = Path(
        "report.html"
    ),
    title: str = "Pareto fronts",
    reference_front: options.ReferenceFront = None,
    replays: Annotated[int, typer.Option(min=0, help="Traffic points that get a replay.")] = 24,
    allow_imports: options.AllowImports = False,
) -> None:
    """Write one HTML page, which works offline, to explore the fronts and pick a trade-off."""
    from rllib_pareto.report.page import write_report  # matplotlib and Plotly are slow to import

    if allow_imports:
        import_from(Path.cwd())
    with options.spinner("Writing the report"):
        write_report(runs, out, title, reference_front, replays, allow_imports)
    typer.echo(f"Wrote {out}")
