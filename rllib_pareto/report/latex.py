"""A comparison as a table for a paper."""

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.report.statistics import SIGNIFICANCE, direction
from rllib_pareto.report.text import error_text, figure_text

if TYPE_CHECKING:
    from rllib_pareto.report.comparison import Comparison

# Braces stop the line break before a row from reading "[" or "*" as its own argument.
_ESCAPES = str.maketrans(
    {symbol: f"\\{symbol}" for symbol in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
)
_HEADERS = {
    "group": "Method",
    "maximum_utility_loss": "Max.\\ utility loss",
    "igd": "IGD",
    "gd": "GD",
    "rss_igd": "RSS IGD",
    "rss_gd": "RSS GD",
}
_ARROWS = {1: r" $\uparrow$", -1: r" $\downarrow$", 0: ""}
_DAGGER = r"$^\dagger$"


def _escaped(text: str) -> str:
    return " ".join(text.split()).translate(_ESCAPES)


def _header(column: str) -> str:
    return _HEADERS.get(column) or _escaped(column[0].upper() + column[1:].replace("_", " "))


def _cell(mean: float, half: float, is_best: bool, p_value: float) -> str:
    if math.isnan(mean):
        return "--"
    if half > 0:  # digits below the interval's second would be noise
        mean = round(mean, 1 - math.floor(math.log10(half))) + 0.0
    text = figure_text(mean) + ("" if math.isnan(half) else rf" $\pm$ {error_text(half)}")
    text = re.sub(r"e\+?(-?)0*(\d+)", r"$\\times 10^{\1\2}$", re.sub("^-", "$-$", text))
    if is_best:
        return rf"\textbf{{\boldmath {text}}}" if "times" in text else rf"\textbf{{{text}}}"
    return text + _DAGGER * bool(p_value < SIGNIFICANCE)


def _legend(comparison: "Comparison") -> str:
    if len(comparison.table) < 2:
        return ""
    return (
        f" The best mean of each column is bold. {_DAGGER} marks a mean that is worse at "
        f"$p < {SIGNIFICANCE}$ by Welch's $t$-test with Holm's correction. "
        "A method with one run is not tested."
    )


def table(comparison: "Comparison", indicators: Sequence[str] | None, caption: bool) -> str:
    rows, p_values = comparison.table, comparison.p_values
    text = rows[["group", "runs"]].rename(columns=_header)
    text[_header("group")] = rows["group"].map(_escaped)
    for name in indicators or comparison.indicators:
        if name not in comparison.indicators:
            raise unknown_name("indicator", name, comparison.indicators)
        best = comparison.best(name)
        text[_header(name) + _ARROWS[direction(name)]] = [
            _cell(mean, half, group in best, p_values[name][group])
            for group, mean, half in rows[["group", name, f"{name}_ci"]].to_numpy()
        ]
    note = _escaped(comparison.caption) + _legend(comparison)
    tabular = text.style.hide().to_latex(hrules=True, column_format="l" + "r" * (text.shape[1] - 1))
    if caption:
        return f"\\begin{{table}}\n\\centering\n\\caption{{{note}}}\n\\medskip\n{tabular}\\end{{table}}\n"
    return f"% {note}\n{tabular}"
