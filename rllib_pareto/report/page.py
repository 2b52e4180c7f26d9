"""The report: one HTML file that needs no network."""

import os
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
import msgspec

from rllib_pareto.core.storage import Location
from rllib_pareto.report.reading import read_trials
from rllib_pareto.report.sections import Options, Section, build_section
from rllib_pareto.report.trials import by_task
from rllib_pareto.report.yardsticks import Yardsticks

_SIGNATURE = b'<meta name="generator" content="rllib-pareto">'


def require_free(path: Path) -> None:
    if path.exists():
        with path.open("rb") as existing:
            if _SIGNATURE not in existing.read(500):
                raise FileExistsError(f"{path} exists and is not a report. Choose another file.")


def _render(title: str, sections: list[Section]) -> str:
    files = sorted((resources.files(__package__) / "assets").iterdir(), key=lambda file: file.name)
    assets = {file.name: file.read_text("utf-8") for file in files}
    templates = jinja2.Environment(loader=jinja2.DictLoader(assets), autoescape=True, trim_blocks=True)
    templates.policies["json.dumps_function"] = lambda data, **_: msgspec.json.encode(data).decode()
    scripts = [text for name, text in assets.items() if name.endswith(".js")]
    return templates.get_template("report.html").render(
        title=title, sections=sections, style=assets["report.css"], scripts=scripts
    )


def write_report(
    results: Any,
    path: str | os.PathLike[str],
    title: str = "Pareto fronts",
    reference_front: Any = None,
    replays: int = 24,
    allow_imports: bool = False,
    discounted: bool | None = None,
    *,
    others: Mapping[str, Any] | None = None,
    weights: Any = None,
    count_picking: bool = False,
    rules: bool = True,
) -> Path:
    """Write a section for each task in `results` (as for `merge_fronts`). It replaces only an earlier report.

    On traffic, at most `replays` points of each section get a clip, as do the classical rules.
    Without `rules` those are left out, which saves tuning them.
    `discounted` shows discounted returns; left at None, a section does if its known front lists them.
    `others`, `weights` and `count_picking` are as for `compare`.
    """
    path = Path(path).expanduser()
    if path.suffix.lower() not in ("", ".html", ".htm"):
        raise ValueError(f"The report is a web page, so its name should end in .html, not {path.suffix}.")
    require_free(path)
    tasks = by_task(read_trials(results))
    if (reference_front is not None or others) and len(tasks) > 1:
        raise ValueError(
            f"A reference or outside front belongs to one task, but these results have {len(tasks)}. "
            "Give the runs of that task alone."
        )
    asked = Yardsticks(reference_front, discounted, others, weights, count_picking)
    sections = [build_section(trials, asked, Options(replays, rules, allow_imports)) for trials in tasks]
    Location.of(path).write(_render(title, sections).encode())
    return path
