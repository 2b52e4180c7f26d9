"""Independent random streams from one seed. RLlib's seed + worker index would share them between trials."""

import enum
import secrets

import numpy as np

# Leaves room to count upwards within the signed 32 bits that simulators take.
_ENV_SEEDS = 2**30


class Purpose(enum.IntEnum):
    WEIGHTS = 0
    LEARN = 1
    SAMPLE = 2
    PICK = 3
    EVALUATE = 4
    SCORE = 5
    ACT = 6
    SEARCH = 7


def root_seed(given: int | None) -> int:
    return secrets.randbits(128) if given is None else int(given)


def seed_sequence(seed: int, purpose: Purpose, *numbers: int) -> np.random.SeedSequence:
    return np.random.SeedSequence(seed, spawn_key=(purpose, *numbers))


def env_seed(sequence: np.random.SeedSequence) -> int:
    return int(sequence.generate_state(1)[0]) % _ENV_SEEDS
