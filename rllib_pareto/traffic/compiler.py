"""How the kernels are compiled. Fast-math stays off: a difference in the last bit grows into metres."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numba
import numpy as np

from rllib_pareto.compiled import BORROWING

Record: TypeAlias = Any  # one row of a record array, whose fields a kernel reads as attributes

# numba tests every signed index for wrapping round. These are never negative, and used at every step.
_UNSIGNED = ("track", "kind", "lane", "end_lane", "other_link", "agent")

# Every file with a kernel or a record names this module, as does this one: rllib_pareto.traffic.compiler.
_SOURCES = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
_VERSION = hashlib.sha256(b"".join(text for text in _SOURCES if __name__.encode() in text)).hexdigest()[:8]


def record(reals: str = "", integers: str = "") -> np.dtype:
    """The type of a record array, from the names of its fields."""
    fields = [(name, "f8") for name in reals.split()]
    fields += [(name, "u4" if name in _UNSIGNED else "i4") for name in integers.split()]
    return np.dtype(fields, align=True)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and cache it on disk."""
    # numba only watches the function's own file. A new name makes it notice edits to the callees too.
    function.__qualname__ += f"_{_VERSION}"
    # Kernels call kernels too. Passing every array in a real call would slow a small network by a tenth.
    return numba.njit(cache=True, forceinline=True, **BORROWING)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **BORROWING)(function)
