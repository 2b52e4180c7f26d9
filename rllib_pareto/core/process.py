"""Process-wide settings that training changes for a moment."""

import contextlib
import gc
from collections.abc import Iterator

import torch


@contextlib.contextmanager
def one_torch_thread() -> Iterator[None]:
    """Small networks run faster on one thread, and their results then repeat on any number of cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextlib.contextmanager
def paused_collector() -> Iterator[None]:
    """A fragment's short-lived lists would trigger full collections, which walk all of Ray and torch."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextlib.contextmanager
def flushed_denormals() -> Iterator[None]:
    """Adam's moments for idle units shrink into numbers that the processor handles a hundred times slower."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
