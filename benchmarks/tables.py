"""Timing, and printing the results as Markdown tables."""

import importlib.util
import os
import platform
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rllib_pareto.traffic.sumo import worker

HAS_CITYFLOW = importlib.util.find_spec("cityflow") is not None
Row = list[str]


def print_table(title: str, rows: Iterator[Row]) -> None:
    header = next(rows)
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def print_versions() -> None:
    versions = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "pymoo"))
    peer = "installed" if HAS_CITYFLOW else "not installed"
    print(f"Python {platform.python_version()}, {versions}, {platform.machine()}; cityflow is {peer}.")


def spread(values: list[float], digits: int = 0) -> str:
    """The median, then the range."""
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def cpu_time() -> float:
    """Seconds in this process, in its ended children, and on Linux in its running SUMO processes."""
    times = os.times()
    seconds = time.process_time() + times.children_user + times.children_system
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            fields = (process / "stat").read_text().rpartition(")")[2].split()
            if int(fields[1]) == os.getpid() and worker.__file__ in (process / "cmdline").read_text():
                seconds += (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return seconds


def cpu_milliseconds(run: Callable[[], Any]) -> float:
    start = time.process_time()
    run()
    return (time.process_time() - start) * 1000


def mean_and_range(values: Sequence[float], digits: int = 0) -> str:
    mean, low, high = (
        f"{value:,.{digits}f}" for value in (statistics.mean(values), min(values), max(values))
    )
    return mean if low == high else f"{mean} ({low} to {high})"
