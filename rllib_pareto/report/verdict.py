"""How a run went, in sentences: beside the best classical rule, and whether it was still improving."""

import contextlib
from collections.abc import Sequence

import numpy as np

from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.indicators import hypervolume
from rllib_pareto.report.duel import run_duel, share_slower
from rllib_pareto.report.merging import headline_row, merge
from rllib_pareto.report.surroundings import Agents, open_env
from rllib_pareto.report.traffic import HEADLINE_METRIC, ranked_rules
from rllib_pareto.report.trials import Trial

_LEAST_GAIN = 0.01  # a smaller share is no improvement


def _progress(trial: Trial, front: Front) -> np.ndarray:
    """The validation hypervolume and any headline metric, signed so that more is better."""
    picking, metric = front.for_picking, trial.headline_metric
    headline = [-picking.metrics[metric].min()] if metric in picking.metrics.names else []
    assert trial.front.ref_point is not None  # every result records one
    return np.array([hypervolume(picking.points, trial.front.ref_point), *headline])


def stalled_since(trial: Trial) -> int | None:
    """The first step whose front is as good as the last one, if that lies in the first half of the run."""
    last = _progress(trial, trial.front)
    for steps, front in trial.history.items():
        if 2 * steps > trial.env_steps:
            break
        if (_progress(trial, front) >= last - _LEAST_GAIN * np.abs(last)).all():
            return steps
    return None


def stalling(trials: Sequence[Trial]) -> list[str]:
    stalled = [(steps, trial) for trial in trials if (steps := stalled_since(trial)) is not None]
    if not stalled:
        return []
    steps, trial = min(stalled, key=lambda pair: pair[0])
    subject = "The run" if len(trials) == 1 else f"{len(stalled)} of {len(trials)} trials"
    first = "" if len(trials) == 1 else f" in {trial.folder.name}"
    return [
        f"{subject} stopped improving: the front of step {trial.env_steps:,}{first} is not "
        f"{_LEAST_GAIN:.0%} better than that of step {steps:,}."
    ]


def compare_times(learned: np.ndarray, rule: np.ndarray) -> str:
    if not (share := share_slower(learned, rule)):
        return "The run did not beat the rule: the difference is within chance."
    return (
        f"The run lost: it is {share:.1%} slower."
        if share > 0
        else f"The run won: it is {-share:.1%} faster."
    )


def jams(subject: str, episodes: Front) -> list[str]:
    """`episodes` has a point for each episode, or one for all."""
    if "gridlocked" not in episodes.metrics.names or not (share := episodes.metrics["gridlocked"].mean()):
        return []
    outside = episodes.metrics["waiting_to_enter"].mean()
    return [
        f"{subject} gridlocked in {share:.0%} of the episodes. "
        f"On average {outside:,.0f} vehicles never entered."
    ]


def beside_best_rule(trials: Sequence[Trial]) -> list[str]:
    """For traffic trials of one task, which the caller trusts. Validation picks the point and the rule.

    Both then run the same evaluation episodes, unless the point has no export to run.
    """
    front, sources = merge(trials)
    row = headline_row(front, HEADLINE_METRIC)
    trial = sources[row].trial
    try:
        env = open_env([trial], allow_imports=True)
    except (ValueError, OSError) as error:
        return [f"The run is not set beside the classical rules, since its env cannot be built: {error}"]
    with contextlib.closing(env):
        if (task := env.attribute("task")) is None:
            return []
        rule = ranked_rules(task)[0]
        learned = Agents(allow_imports=True).of(sources[row]) if trial.saved_front else front.take([row])
        duel = run_duel(env, rule, learned)
    ours, theirs = duel.times
    episodes = f"{len(duel.ruled)} evaluation episodes" if len(duel.ruled) > 1 else "evaluation episode"
    label = f"{rule.name} {rule.settings}".strip()
    return [
        f"Travel time: {ours.mean():.1f} s at the run's fastest point, and {theirs.mean():.1f} s under the "
        f"best tuned rule ({label}), {'on the same' if duel.was_rerun else 'which ran the'} {episodes}.",
        compare_times(ours, theirs),
        *jams("The run's fastest point", duel.learned),
        *jams("The rule", duel.ruled),
    ]
