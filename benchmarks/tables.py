"""Timing, and printing the results as Markdown tables."""

import importlib.util
import platform
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version
from typing import Any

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


def cpu_milliseconds(run: Callable[[], Any]) -> float:
    start = time.process_time()
    run()
    return (time.process_time() - start) * 1000


def mean_and_range(values: Sequence[float], digits: int = 0) -> str:
    mean, low, high = (
        f"{value:,.{digits}f}" for value in (statistics.mean(values), min(values), max(values))
    )
    return mean if low == high else f"{mean} ({low} to {high})"
