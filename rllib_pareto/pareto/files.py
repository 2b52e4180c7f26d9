"""Reading a front that a user wrote: JSON, or a table with a row per point."""

import csv
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.text_tables import read_table

MAX_BYTES = 20_000_000

Points = list[list[float]]


def _json(text: str, objectives: Sequence[str]) -> tuple[Points, Points | None]:
    """The points, and their discounted returns if the file has those too."""
    data = json.loads(text)
    data = data if isinstance(data, dict) else {"points": data}

    def in_order(rows: list[Any]) -> Points:
        if "objectives" in data:
            rows = [dict(zip(data["objectives"], row, strict=True)) for row in rows]
        return [[row[name] for name in objectives] if isinstance(row, dict) else row for row in rows]

    discounted = data.get("discounted")
    return in_order(data["points"]), in_order(discounted) if isinstance(discounted, list) else None


def read_points(path: str | Path, objectives: Sequence[str]) -> np.ndarray:
    return read_front(path, objectives).points


def read_front(path: str | Path, objectives: Sequence[str]) -> Front:
    """Points in the order of `objectives`. Columns that bear those names are matched by name."""
    file = Path(path).expanduser()
    if file.stat().st_size > MAX_BYTES:
        raise ValueError(f"{file} is larger than the {MAX_BYTES:,} bytes that a front may have.")
    try:
        text = file.read_text(encoding="utf-8-sig")
        is_json = file.suffix.lower() == ".json" or text.lstrip().startswith(("[", "{"))
        points, discounted = _json(text, objectives) if is_json else (read_table(text, objectives), None)
        if not points or any(len(point) != len(objectives) for point in points):
            raise ValueError(f"it needs points with the {len(objectives)} objectives {list(objectives)}")
        return Front(points, objectives, discounted=discounted)
    except UnicodeDecodeError as error:
        raise ValueError(f"Cannot read the front in {file}: save it as UTF-8.") from error
    except KeyError as error:
        raise ValueError(f"Cannot read the front in {file}: it lacks {error}.") from error
    except (ValueError, TypeError, csv.Error) as error:
        raise ValueError(f"Cannot read the front in {file}: {str(error).rstrip('.')}.") from error
