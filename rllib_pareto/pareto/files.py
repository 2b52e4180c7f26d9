"""Reading a front that a user wrote: JSON, or a table with a row per point."""

import csv
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rllib_pareto.pareto.indicators import as_points
from rllib_pareto.pareto.text_tables import read_table

MAX_BYTES = 20_000_000


def _json(text: str, objectives: Sequence[str]) -> list[list[float]]:
    data = json.loads(text)
    if isinstance(data, dict):
        names = data.get("objectives", objectives)
        data = [dict(zip(names, row, strict=True)) for row in data["points"]]
    return [[row[name] for name in objectives] if isinstance(row, dict) else row for row in data]


def read_points(path: str | Path, objectives: Sequence[str]) -> np.ndarray:
    """Points in the order of `objectives`. Columns that bear those names are matched by name."""
    file = Path(path).expanduser()
    if file.stat().st_size > MAX_BYTES:
        raise ValueError(f"{file} is larger than the {MAX_BYTES:,} bytes that a front may have.")
    try:
        text = file.read_text(encoding="utf-8-sig")
        is_json = file.suffix.lower() == ".json" or text.lstrip().startswith(("[", "{"))
        points = _json(text, objectives) if is_json else read_table(text, objectives)
        if not points or any(len(point) != len(objectives) for point in points):
            raise ValueError(f"it needs points with the {len(objectives)} objectives {list(objectives)}")
        return as_points(points)
    except UnicodeDecodeError as error:
        raise ValueError(f"Cannot read the front in {file}: save it as UTF-8.") from error
    except KeyError as error:
        raise ValueError(f"Cannot read the front in {file}: it lacks {error}.") from error
    except (ValueError, TypeError, csv.Error) as error:
        raise ValueError(f"Cannot read the front in {file}: {str(error).rstrip('.')}.") from error
