"""Exploring near a good episode: its actions, with a few stretches dropped, added or replaced."""

import numpy as np

_EDITS_STOP = 0.6  # the chance that an edit is the last
_HOLDING_TIMES = (1, 4, 12)  # means, in steps


def _random_stretch(length: int, n_actions: int, rng: np.random.Generator) -> np.ndarray:
    changes = rng.random(length) * rng.choice(_HOLDING_TIMES) < 1
    return rng.integers(n_actions, size=length + 1)[changes.cumsum()]


def mutated(actions: np.ndarray, n_actions: int, rng: np.random.Generator) -> np.ndarray:
    """Most edits are a step or two long, and a few are as long as the episode."""
    for _ in range(rng.geometric(_EDITS_STOP)):
        if not len(actions):
            break
        place, length = int(rng.integers(len(actions))), int(len(actions) ** (rng.random() ** 2))
        before, rest, stretch = actions[:place], actions[place:], _random_stretch(length, n_actions, rng)
        edits = (
            (before, rest[length:]),
            (before, stretch, rest),
            (before, stretch, rest[length:]),
            (before, np.repeat(rest[0], length), rest),
            (actions[:-length],),
        )
        actions = np.concatenate(edits[rng.integers(len(edits))])
    return actions
