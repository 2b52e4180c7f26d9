"""How the kernels are compiled. Fast-math stays off: a difference in the last bit grows into metres."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from rllib_pareto.compiled import BORROWING

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_VERSION = hashlib.sha256(_SOURCES).hexdigest()[:8]


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and cache it on disk."""
    # numba only watches the function's own file. A new name makes it notice edits to the callees too.
    function.__qualname__ += f"_{_VERSION}"
    return numba.njit(cache=True, **BORROWING)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **BORROWING)(function)
