"""A preference picks one of the many policies that a model holds."""

import dataclasses
from typing import Any, TypeAlias

import numpy as np


@dataclasses.dataclass(frozen=True, eq=False)
class Weights:
    """Maximise this weighted sum of the rewards. Shape (objectives,), or a row for each observation."""

    vector: np.ndarray


@dataclasses.dataclass(frozen=True, eq=False)
class TargetReturn:
    """Collect this discounted return from here on. Shape (objectives,), or a row for each observation."""

    vector: np.ndarray


@dataclasses.dataclass(frozen=True, eq=False)
class GreedyTable:
    """Act greedily on one of the model's tables."""

    index: int
    paths: np.ndarray | None = None  # for each observation, what HBMORL has chosen earlier in the episode


@dataclasses.dataclass(frozen=True, eq=False)
class FixedRoute:
    """Take these actions from the start of an episode, and then aim at the rest of `vector`."""

    actions: np.ndarray
    vector: np.ndarray


Preference: TypeAlias = Weights | TargetReturn | GreedyTable | FixedRoute


def preference_to_data(preference: Preference) -> dict[str, Any]:
    if isinstance(preference, GreedyTable):
        return {"table": preference.index}
    if isinstance(preference, FixedRoute):
        return {"route": preference.actions.tolist(), "return": preference.vector.tolist()}
    return {"weights" if isinstance(preference, Weights) else "target": preference.vector.tolist()}


def preference_from_data(data: dict[str, Any]) -> Preference:
    match data:
        case {"weights": vector}:
            return Weights(np.array(vector, float))
        case {"target": vector}:
            return TargetReturn(np.array(vector, float))
        case {"table": int(index)}:
            return GreedyTable(index)
        case {"route": actions, "return": vector}:
            return FixedRoute(np.array(actions, np.int64), np.array(vector, float))
    raise ValueError(f"{data} does not describe a preference.")
