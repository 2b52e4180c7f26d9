"""The few large figures at the top of a section."""

from typing import NamedTuple

import numpy as np

from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.indicators import hypervolume, hypervolume_is_approximate
from rllib_pareto.report.duel import Duel, share_slower
from rllib_pareto.report.text import figure_text, hypervolume_name


class Headline(NamedTuple):
    figure: str
    meaning: str


def against_rule(duel: Duel, point: str, rule: str, traffic: str) -> Headline:
    """`traffic` says what the episodes had to do with picking the two."""
    ours, theirs = duel.times
    share, count = share_slower(ours, theirs), len(duel.ruled)
    figure = f"{abs(share):.1%} {'slower' if share > 0 else 'faster'}" if share else "No clear difference"
    episodes = f"{count} episodes" if count > 1 else "episode"
    where = f"on the same {episodes}" if duel.was_rerun else f"as logged, and on the rule's {episodes}"
    return Headline(
        figure,
        f"{'than' if share else 'from'} {rule}, the best tuned rule. A trip takes {ours.mean():.1f} s under "
        f"{point} and {theirs.mean():.1f} s under the rule, {where} of {traffic}.",
    )


def of_front(front: Front, ref_point: list[float]) -> list[Headline]:
    name = hypervolume_name(hypervolume_is_approximate(front.points, ref_point))
    return [
        Headline(str(len(front)), "trade-offs on the front"),
        Headline(figure_text(hypervolume(front.points, ref_point)), f"{name} of all runs together"),
    ]


def known_reached(front: Front, known: np.ndarray) -> Headline:
    reached = (front.points[:, None] >= known - 1e-5 * np.abs(known)).all(axis=2).any(axis=0)
    return Headline(f"{reached.sum()} of {len(reached)}", "known points reached")


def dominating(front: Front, rule: str, returns: np.ndarray) -> Headline:
    better = (front.points >= returns).all(axis=1) & (front.points > returns).any(axis=1)
    return Headline(f"{better.sum()} of {len(front)}", f"points dominate {rule}")
