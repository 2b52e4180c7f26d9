"""The front across trials as a table, CSV or JSON."""

import io
from collections.abc import Mapping, Sequence

from rllib_pareto.cli.output import json_text
from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.tables import write_csv
from rllib_pareto.pareto.units import shared_axes
from rllib_pareto.report import traffic
from rllib_pareto.report.merging import Source
from rllib_pareto.report.text import figure_text, hypervolume_name, scored_on


def as_json(front: Front, indicators: Mapping[str, float]) -> str:
    return json_text(front.to_dict() | {"indicators": indicators})


def as_csv(front: Front, sources: Sequence[Source]) -> str:
    table, buffer = front.to_dataframe().rename(columns={"label": "checkpoint"}), io.StringIO()
    table["scored_on"] = [scored_on(trial.saved_front or trial.front) for trial, _ in sources]
    write_csv(table, buffer)
    return buffer.getvalue()


def _indicator_line(indicators: Mapping[str, float]) -> str:
    names = {"hypervolume": hypervolume_name(indicators.get("hypervolume_is_approximate"))}
    figures = {
        names.get(name, name): value for name, value in indicators.items() if not isinstance(value, bool)
    }
    return ", ".join(f"{name} {figure_text(value)}" for name, value in figures.items())


def as_table(front: Front, sources: Sequence[Source], indicators: Mapping[str, float], note: str) -> str:
    """The CSV has every metric; a terminal has room for a few."""
    table = front.to_plain_dataframe().rename(columns={"label": "checkpoint"})
    plain = [axis.column for axis in shared_axes([front]) if axis.is_plain]
    if sources[0].trial.is_traffic:
        hidden = [
            front.metric_column(name) for name in front.metrics.names if name not in traffic.TERMINAL_METRICS
        ]
        table = table.drop(columns=[column for column in hidden if column not in plain])
    reference = front.to_dict()["ref_point"]
    if plain and reference:
        reference = f"[{', '.join(f'{value:.5g}' for value in reference)}], in returns"
    source = f"From {front.labels[0]}\n" if len(set(front.labels)) == 1 else ""
    table = table.drop(columns="checkpoint") if source else table
    return (
        f"{table.rename_axis(columns='index').to_string(float_format=figure_text)}\n{source}"
        f"{_indicator_line(indicators)}; reference point {reference}\n"
        f"Scored on {scored_on(front)}.{note}"
    )
