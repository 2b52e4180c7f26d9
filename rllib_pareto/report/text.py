"""Figures in words, the same in the commands and on the page."""

from collections.abc import Sequence

from rllib_pareto.pareto.front import Front

# Files from before fronts said which episodes scored them.
UNKNOWN_EPISODES = "episodes that may also have picked the points"


def figure_text(value: float) -> str:
    return f"{value:,.0f}" if 10_000 <= abs(value) < 1e12 else f"{value:.5g}"


def error_text(value: float) -> str:
    return figure_text(float(f"{value:.2g}"))


def measure_text(value: float, error: float, unit: str) -> str:
    return f"{figure_text(value)}{f' ± {error_text(error)}' if error else ''} {unit}".strip()


def scored_on(front: Front) -> str:
    return " ".join(front.scored_on.split()) or UNKNOWN_EPISODES


def hypervolume_name(is_approximate: object) -> str:
    return "approximate hypervolume" if is_approximate else "hypervolume"


def steps_name(counts_picking: bool) -> str:
    return f"env steps {'with' if counts_picking else 'without'} those that picked policies"


def weights_note(weights: Sequence[object] | None) -> str:
    """A sentence with a space before it, or nothing for the default grid."""
    if not weights:
        return ""
    given = f"the weights {weights[0]}" if len(weights) == 1 else f"{len(weights)} given vectors of weights"
    return f" Utilities are for {given}."


def discount_note(discounted: bool | None, distances_are_discounted: object) -> str:
    """A sentence with a space before it, or nothing where all returns are undiscounted."""
    if discounted:
        return " Returns are discounted."
    if distances_are_discounted:
        return " The known front lists discounted returns, so the distances use discounted returns too."
    return ""
