"""Arguments that several commands share, and their parsing."""

import glob
import math
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.status import Status

Runs = Annotated[list[str], typer.Argument(help="Folders of runs or trials, checkpoints, or saved agents.")]
Out = Annotated[Path | None, typer.Option(dir_okay=False, help="Write to this file instead of printing.")]
Force = Annotated[bool, typer.Option("--force", help="Replace files that exist.")]
AllowImports = Annotated[
    bool,
    typer.Option(
        "--allow-imports", help="Import the env or encoder that an export names. This runs its code."
    ),
]
Discounted = Annotated[
    bool | None,
    typer.Option(
        "--discounted/--undiscounted",
        help="Which returns to use. Default: undiscounted, unless the known front plainly is not.",
    ),
]
ReferenceFront = Annotated[
    Path | None, typer.Option(exists=True, dir_okay=False, help="A known front, as CSV or JSON.")
]
Others = Annotated[
    list[str] | None,
    typer.Option(
        "--other", help="NAME=FILE: a front from elsewhere. Repeat the name, or use *, for several seeds."
    ),
]
Weights = Annotated[
    list[str] | None,
    typer.Option(help="Weights for the utilities, such as 0.8,0.2. Repeatable. Default: an even grid."),
]
CountPicking = Annotated[
    bool, typer.Option("--count-picking", help="Count the steps that picked and scored policies too.")
]


def _number(text: str, option: str) -> float:
    try:
        number = float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{option} needs numbers, but {text.strip()!r} is not one.")
    return number


def named_numbers(items: list[str], option: str) -> dict[str, float]:
    """From items such as `time=-14`."""
    numbers: dict[str, float] = {}
    for item in items:
        name, _, value = (part.strip() for part in item.rpartition("="))
        if not name or name in numbers:
            raise ValueError(f"{option} needs name=number, with each name once, not {item!r}.")
        numbers[name] = _number(value, option)
    return numbers


def numbers(text: str, option: str) -> list[float]:
    """From `50,-14`, also with brackets or spaces."""
    return [_number(item, option) for item in text.strip(" []()").replace(",", " ").split()]


def vector(text: str, option: str) -> list[float] | dict[str, float]:
    """From `50,-14` or `treasure=50,time=-14`."""
    return named_numbers(text.split(","), option) if "=" in text else numbers(text, option)


def weight_vectors(items: list[str] | None) -> list[list[float] | dict[str, float]] | None:
    return [vector(item, "--weights") for item in items] if items else None


def _matching_files(pattern: str) -> list[Path]:
    path = Path(pattern).expanduser()
    return [path] if path.is_file() else sorted(filter(Path.is_file, map(Path, glob.glob(str(path)))))


def named_files(items: list[str] | None) -> dict[str, list[Path]]:
    """From items such as `GPI-LS=gpi/seed*.csv`. A file without a name goes by its stem."""
    files: dict[str, list[Path]] = {}
    for item in items or ():
        # Both a name and a path may hold "=", as Tune's folders and our groups do.
        splits = [("", item), *((item[:i], item[i + 1 :]) for i, letter in enumerate(item) if letter == "=")]
        for name, pattern in splits:
            if found := _matching_files(pattern):
                files.setdefault(name.strip() or Path(pattern).stem, []).extend(found)
                break
        else:
            raise ValueError(f"--other needs NAME=FILE, but {item!r} names no file that exists.")
    return files


def require_new(*paths: Path | None, force: bool) -> None:
    for path in filter(None, paths):
        if not force and path.exists() and not (path.is_dir() and not any(path.iterdir())):
            raise FileExistsError(f"{path} exists. Choose another name, or pass --force.")
        if not path.absolute().parent.is_dir():
            raise FileNotFoundError(f"{path}: there is no folder {path.parent}.")


def spinner(text: str) -> Status:
    """Shows nothing where there is no terminal."""
    return Console(stderr=True).status(text)
