"""Process-wide state that is changed for a moment and then put back."""

import contextlib
import gc
import random
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np


@contextlib.contextmanager
def one_torch_thread() -> Iterator[None]:
    """Small networks run faster on one thread, and their results then repeat on any number of cores."""
    if (torch := sys.modules.get("torch")) is None:  # no network has been built
        yield
        return
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextlib.contextmanager
def paused_collector() -> Iterator[None]:
    """Making many small objects would trigger full collections, which walk all of Ray and torch."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def seed_global_generators(seed: int) -> None:
    """Many envs draw from `np.random` or `random` and ignore the seed that `reset` is given."""
    np.random.seed(seed % 2**32)
    random.seed(seed)


class GlobalGenerators:
    """Gives each block that it guards its own `np.random` and `random`, which carry on from the last block.

    The caller's generators are left as they were, and cannot change what happens inside.
    """

    def __init__(self) -> None:
        self._numpy: np.random.BitGenerator = np.random.MT19937(0)
        self._python = random.Random(0).getstate()

    def _swap(self) -> None:
        outer = np.random.get_bit_generator(), random.getstate()  # type: ignore[attr-defined]
        np.random.set_bit_generator(self._numpy)  # type: ignore[attr-defined]
        random.setstate(self._python)
        self._numpy, self._python = outer

    def __enter__(self) -> None:
        self._swap()

    def __exit__(self, *exception: Any) -> None:
        self._swap()
