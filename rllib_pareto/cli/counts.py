"""`rllib-pareto scenario from-counts`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

if TYPE_CHECKING:
    from rllib_pareto.traffic.scenario.counts.records import Counts

_EXPERIMENT_FILE = "train.yaml"
_EXPERIMENT = """\
# Trades delay against stops at the counted junction. A longer run finds a better front.
run: ParetoES
stop: {{time_total_s: 60}}
config:
  env: CityFlowSingle
  env_config:
    scenario: .
    episode_seconds: {seconds}
  initial_policy: pretrained:signals
  seed: 0
"""


def _summary(counts: "Counts", seconds: int) -> str:
    """What was read, so that a misread sheet shows before any training."""
    from rllib_pareto.traffic.scenario.counts.lanes import describe
    from rllib_pareto.traffic.scenario.counts.records import TURNS, Movement

    lines = [f"{'from':<6}{''.join(f'{turn:>9}' for turn in TURNS)}  lanes"]
    for side, lanes in counts.lanes.items():
        totals = [
            sum(period.rates.get(Movement(side, turn), 0) * period.seconds for period in counts.periods)
            for turn in TURNS
        ]
        lines.append(f"{side:<6}{''.join(f'{total / seconds:>9.0f}' for total in totals)}  {describe(lanes)}")
    labels = ", ".join(period.label for period in counts.periods if period.label)
    return "\n".join([*lines, f"Vehicles an hour, over {seconds // 60} minutes{labels and f': {labels}'}."])


def from_counts(
    file: Annotated[Path, typer.Argument(help="A CSV with the columns approach, left, through and right.")],
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder to write the scenario in.")],
    periods: Annotated[
        list[str] | None,
        typer.Option("--period", help="A period to keep, as the sheet names it. Repeatable."),
    ] = None,
    per_period: Annotated[
        bool, typer.Option("--per-period", help="The numbers are vehicles in each period, not in an hour.")
    ] = False,
    length: Annotated[float | None, typer.Option(help="Metres of each arm. Default: 300.")] = None,
    speed_limit: Annotated[float | None, typer.Option(help="Metres a second. Default: 11.11.")] = None,
) -> None:
    """Turn a sheet of one junction's turning counts into a scenario and an experiment file."""
    from rllib_pareto.traffic.files.options import read_options
    from rllib_pareto.traffic.scenario.counts.building import Arms, build_flow, build_roadnet
    from rllib_pareto.traffic.scenario.counts.reading import read_counts
    from rllib_pareto.traffic.scenario.generator import write_files

    given = {"length": length, "speed_limit": speed_limit}
    arms = read_options(
        {name: value for name, value in given.items() if value is not None}, Arms, "from-counts"
    )
    counts = read_counts(file, per_period, periods or ())
    seconds = sum(period.seconds for period in counts.periods)
    roadnet, flow = map(msgspec.json.encode, (build_roadnet(counts.lanes, arms), build_flow(counts, arms)))
    write_files(out, roadnet, flow, {_EXPERIMENT_FILE: _EXPERIMENT.format(seconds=seconds).encode()})
    typer.echo(_summary(counts, seconds))
    experiment, run = (shlex.quote(str(out / name)) for name in (_EXPERIMENT_FILE, "run"))
    typer.echo(
        f"Wrote {out}. Its episodes need episode_seconds: {seconds}, which {_EXPERIMENT_FILE} sets. Next:"
    )
    typer.echo(f"  rllib-pareto train {experiment} --out {run}\n  rllib-pareto report {run}")
