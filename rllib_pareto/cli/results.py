"""`rllib-pareto front`, `compare` and `report`: what a run found. None of them starts Ray."""

import io
from pathlib import Path
from typing import Annotated, Literal

import typer

from rllib_pareto.cli import options
from rllib_pareto.cli.imports import import_from
from rllib_pareto.cli.output import choose_format, deliver

Plot = Annotated[Path | None, typer.Option(dir_okay=False, help="Also draw it, as PDF, PNG or SVG.")]
Format = typer.Option("--format", help="Default: from the suffix of --out, else a table.")


def front(
    runs: options.Runs,
    form: Annotated[Literal["table", "csv", "json"] | None, Format] = None,
    out: options.Out = None,
    plot: Plot = None,
    reference_front: options.ReferenceFront = None,
    discounted: options.Discounted = None,
    others: options.Others = None,
    weights: options.Weights = None,
    force: options.Force = False,
) -> None:
    """Show the front across all trials, with each point's checkpoint."""
    from rllib_pareto.cli import front_text
    from rllib_pareto.pareto.outside import returns_of
    from rllib_pareto.report.merging import merge
    from rllib_pareto.report.reading import read_trials
    from rllib_pareto.report.text import discount_note, weights_note
    from rllib_pareto.report.yardsticks import Yardsticks, known_points, outside_fronts, uses_discounted

    options.require_new(out, plot, force=force)
    chosen = choose_format(form, out, {".csv": "csv", ".json": "json"})
    if others and not plot:
        raise ValueError(
            "`front` only draws --other, so add --plot. For a table of indicators, use `compare`."
        )
    asked = Yardsticks(
        reference_front, discounted, options.named_files(others), options.weight_vectors(weights)
    )
    trials = read_trials(runs)
    merged, sources = merge(trials)
    known = known_points(reference_front, merged.objectives, discounted)
    known_is_discounted = uses_discounted(trials, known, discounted)
    shown = merged.as_discounted() if discounted else merged
    indicators = shown.indicators(weights=asked.weights)
    if known is not None:
        indicators |= merged.distances(known, known_is_discounted, asked.weights)
    if plot:
        drawn, title = (
            (merged.as_discounted(), "discounted returns") if known_is_discounted else (merged, None)
        )
        beside = {
            name: [returns_of(each, known_is_discounted) for each in fronts]
            for name, fronts in outside_fronts(trials, known, asked).items()
        }
        drawn.plot(others=beside, reference_front=known, title=title, path=plot)
    if chosen == "json":
        deliver(front_text.as_json(shown, indicators), out)
    elif chosen == "csv":
        deliver(front_text.as_csv(shown, sources), out)
    else:
        note = discount_note(discounted, known_is_discounted) + weights_note(asked.weights)
        deliver(front_text.as_table(shown, sources, indicators, note), out)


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
    discounted: options.Discounted = None,
    others: options.Others = None,
    weights: options.Weights = None,
    count_picking: options.CountPicking = False,
    indicators: Annotated[
        list[str] | None,
        typer.Option("--indicator", help="A column of the LaTeX table. Repeatable. Default: all."),
    ] = None,
    caption: Annotated[
        bool, typer.Option("--caption", help="Put the LaTeX table in a captioned float.")
    ] = False,
    force: options.Force = False,
) -> None:
    """Tabulate indicators as means and intervals over seeds, and draw the learning curves."""
    from rllib_pareto import report as reports

    options.require_new(out, plot, force=force)
    chosen = choose_format(form, out, {".csv": "csv", ".tex": "latex", ".latex": "latex"})
    reference = None if ref_point is None else options.numbers(ref_point, "--ref-point")
    if (indicators or caption) and chosen != "latex":
        raise ValueError("--indicator and --caption shape the LaTeX table. Add --format latex.")
    comparison = reports.compare(
        runs,
        by,
        reference,
        reference_front,
        discounted,
        others=options.named_files(others),
        weights=options.weight_vectors(weights),
        count_picking=count_picking,
    )
    if chosen == "csv":
        buffer = io.StringIO()
        comparison.to_csv(buffer)
        text = buffer.getvalue()
    else:
        text = comparison.to_latex(indicators, caption) if chosen == "latex" else repr(comparison)
    if plot:
        comparison.plot().savefig(plot)
    deliver(text, out)


def report(
    runs: options.Runs,
    out: Annotated[Path, typer.Option(dir_okay=False, help="It replaces only an earlier report.")] = Path(
        "report.html"
    ),
    title: str = "Pareto fronts",
    reference_front: options.ReferenceFront = None,
    replays: Annotated[int, typer.Option(min=0, help="Traffic points that get a replay.")] = 24,
    rules: Annotated[bool, typer.Option(help="On traffic, tune the classical rules and show them.")] = True,
    allow_imports: options.AllowImports = False,
    discounted: options.Discounted = None,
    others: options.Others = None,
    weights: options.Weights = None,
    count_picking: options.CountPicking = False,
) -> None:
    """Write one HTML page, which works offline, to explore the fronts and pick a trade-off."""
    from rllib_pareto.report.page import write_report

    if allow_imports:
        import_from(Path.cwd())
    with options.spinner("Writing the report"):
        write_report(
            runs,
            out,
            title,
            reference_front,
            replays,
            allow_imports,
            discounted,
            others=options.named_files(others),
            weights=options.weight_vectors(weights),
            count_picking=count_picking,
            rules=rules,
        )
    typer.echo(f"Wrote {out}")
