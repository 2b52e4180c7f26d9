"""How a section's figures came about, as named lines of text."""

import json
from collections.abc import Iterable, Sequence

from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.units import Axis
from rllib_pareto.report import traffic
from rllib_pareto.report.text import figure_text, scored_on
from rllib_pareto.report.trials import Trial

_LONGEST_CONFIG = 1_000  # characters


def _listed(values: Iterable[object]) -> str:
    return ", ".join(dict.fromkeys(map(str, values)))


def protocol_of(
    trials: Sequence[Trial],
    learned: Front,
    ruled: Front | None,
    axes: Sequence[Axis],
    ref_point: Sequence[float],
    discounted: bool,
) -> list[tuple[str, str]]:
    first, episodes = trials[0], sorted({trial.episodes for trial in trials if trial.episodes})
    reference = zip(learned.objectives, ref_point, strict=True)
    kind = "discounted" if discounted else "undiscounted"
    plain = [
        f"{name} as {axis.column}"
        for name, axis in zip(learned.objectives, axes, strict=True)
        if axis.is_plain
    ]
    units = f" They are shown in plain units, where less is better: {', '.join(plain)}." if plain else ""
    lines = [
        ("Points", f"Mean {kind} returns of greedy episodes. Every objective is maximised.{units}"),
        ("Scored on", scored_on(learned)),
        ("Episodes per point", _listed(episodes) or "not recorded"),
        (
            "Reference point" + ", in returns" * bool(plain),
            ", ".join(f"{name} {figure_text(value)}" for name, value in reference),
        ),
        ("Training gamma", _listed(figure_text(trial.gamma) for trial in trials)),
        ("Seeds", _listed(trial.config.get("seed", "not recorded") for trial in trials)),
    ]
    if first.is_traffic:
        lines.append(traffic.protocol(first.env_config))
    if ruled:
        lines.append(("Classical rules", f"tuned on the validation traffic, and scored on {ruled.scored_on}"))
    if first.env_config:
        config = json.dumps(first.env_config, ensure_ascii=False)
        lines.append(("env_config", config[:_LONGEST_CONFIG] + "…" * (len(config) > _LONGEST_CONFIG)))
    return lines
