"""How the kernels are compiled, cached and called."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numba

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_VERSION = hashlib.sha256(_SOURCES).hexdigest()[:8]

# Without reference counting (`_nrt`), handing arrays from function to function costs nothing. In exchange
# a kernel cannot allocate. Fast-math stays off, because a difference in the last bit grows into metres.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and cache it on disk."""
    # numba only watches the function's own file. A new name makes it notice edits to the callees too.
    function.__qualname__ += f"_{_VERSION}"
    return numba.njit(cache=True, **_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def bind(compiled: Any, *arguments: Any, then: tuple[Any, ...] = ()) -> Callable[..., Any]:
    """Fix a kernel's leading arguments, so that a call skips numba's type look-up (microseconds).

    `then` holds an example of each remaining argument. Calls must pass exactly those types.
    """
    signature = tuple(numba.typeof(argument) for argument in (*arguments, *then))
    return partial(compiled.compile(signature), *arguments)
