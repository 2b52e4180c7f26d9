"""The `rllib-pareto` command.

Each command imports what it needs when it runs, so that `--help` is quick and only training loads Ray.
"""

import logging
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import typer

from rllib_pareto.cli import scenario
from rllib_pareto.cli.baselines import baselines
from rllib_pareto.cli.demo import demo
from rllib_pareto.cli.results import compare, front, report
from rllib_pareto.cli.run import run
from rllib_pareto.cli.train import train

_INTERRUPTED = 130

app = typer.Typer(
    help="Train once, get the whole Pareto front, pick a trade-off and run it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (demo, train, front, run, compare, report, baselines):
    app.command()(command)
app.add_typer(scenario.app, name="scenario")


def _say(kind: str, message: object) -> None:
    typer.echo(f"{kind}: {' '.join(str(message).split())}", err=True)


def _show_warning(message: Warning | str, *args: Any, **kwargs: Any) -> None:
    _say("warning", message)


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command and returns the exit status. Set RLLIB_PARETO_DEBUG=1 for tracebacks."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    logging.getLogger("ray").setLevel(logging.ERROR)  # RLlib warns of its own deprecated code
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            return app(arguments or ["--help"], prog_name="rllib-pareto", standalone_mode=False) or 0
        except typer.Abort:
            return _INTERRUPTED
        except typer.TyperException as error:
            _say("error", error.format_message())
            return error.exit_code
        except (ValueError, OSError, ImportError) as error:
            if os.environ.get("RLLIB_PARETO_DEBUG"):
                raise
            _say("error", error)
            return 1
