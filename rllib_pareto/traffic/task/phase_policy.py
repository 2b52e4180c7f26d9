"""A small policy over `profile` observations that fits any intersection, in compiled code.

Each movement is scored from its own features, by a linear function plus one hidden layer. A green's score is
the sum over the movements that it serves. A movement has three outputs: one that always counts, one that is
added if it is green now, and one that is added if the green in question is the current one.

The parameters are one float32 matrix. It has a row for the bias, for each input and for each hidden unit, and
a column for each of the three outputs and then for each hidden unit's input.
"""

from typing import NamedTuple

import numpy as np

from rllib_pareto.traffic.compiler import inlined, kernel
from rllib_pareto.traffic.task.profile import MARKS, PROFILE
from rllib_pareto.traffic.task.records import COUNTS

OUTPUTS = 3
_ALWAYS, _IF_GREEN, _IF_KEPT = range(OUTPUTS)
_GREEN = COUNTS.index("green")
_RULE_REACH, _RULE_FADE = 5.0, 4.0  # seconds
_KEPT_SHARE, _KEPT_BONUS = 0.6, 0.1


class Workspace(NamedTuple):
    units: np.ndarray  # (OUTPUTS + hidden units,)
    scores: np.ndarray  # (rows, greens)


def new_workspace(parameters: np.ndarray, rows: int, greens: int) -> Workspace:
    return Workspace(np.zeros(parameters.shape[-1], np.float32), np.zeros((rows, greens), np.float32))


def rule_weights(decision_seconds: float) -> np.ndarray:
    """(1 + PROFILE, OUTPUTS): serve the most vehicles that stand or arrive before the next decision.

    The current green's count gains a share, since a change wastes time. It is much like the `demand` rule.
    """
    weights, marks = np.zeros((1 + len(PROFILE), OUTPUTS)), len(MARKS)
    weights[1 : 1 + marks, _ALWAYS] = 1
    reach = max(decision_seconds, _RULE_REACH)
    weights[1 + marks : 1 + 2 * marks, _ALWAYS] = -np.clip((MARKS - reach) / _RULE_FADE, 0, 1)
    weights[:, _IF_KEPT] = _KEPT_SHARE * weights[:, _ALWAYS]
    weights[0, _IF_KEPT] = _KEPT_BONUS
    return weights


@inlined
def _score_movement(features: np.ndarray, parameters: np.ndarray, units: np.ndarray) -> None:
    """The inputs are the last features. Most are zero, and skipping those halves the time."""
    hidden = len(units) - OUTPUTS
    inputs = len(parameters) - hidden - 1
    for unit in range(len(units)):
        units[unit] = parameters[0, unit]
    for row in range(1, inputs + 1):
        value = features[len(features) - 1 - inputs + row]
        if value != 0:
            for unit in range(len(units)):
                units[unit] += value * parameters[row, unit]
    for unit in range(hidden):
        activation = units[OUTPUTS + unit]
        if activation > 0:
            for output in range(OUTPUTS):
                units[output] += activation * parameters[1 + inputs + unit, output]


@inlined
def score_row(row: np.ndarray, parameters: np.ndarray, units: np.ndarray, scores: np.ndarray) -> None:
    """Fill `scores` for one observation. `observations.split` describes its parts."""
    movements, greens = int(row[-2]), len(scores)
    serves = len(row) - 2 - greens - greens * movements
    width, current = serves // movements, greens
    for green in range(greens - 1, -1, -1):
        scores[green], is_current = 0, True
        for index in range(movements):
            is_current &= row[serves + green * movements + index] == row[index * width + _GREEN]
        current = green if is_current else current
    for index in range(movements):
        _score_movement(row[index * width : (index + 1) * width], parameters, units)
        value = units[_ALWAYS] + row[index * width + _GREEN] * units[_IF_GREEN]
        for green in range(greens):
            if row[serves + green * movements + index]:
                scores[green] += value + units[_IF_KEPT] if green == current else value


@kernel
def score_greens(rows: np.ndarray, parameters: np.ndarray, workspace: Workspace) -> None:
    for number in range(len(rows)):
        score_row(rows[number], parameters, workspace.units, workspace.scores[number])
