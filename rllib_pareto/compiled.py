"""Calling numba's functions from Python at the least cost."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numba
import numpy as np

# Without reference counting (`_nrt`), arrays enter from Python and pass between functions for next to
# nothing. In exchange the function cannot allocate or receive a new array, and neither can
# its callees, unless they are `allocating`.
BORROWING = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
borrowing = numba.njit(cache=True, forceinline=True, **BORROWING)
allocating = numba.njit(cache=True, _nrt=True)


_entry_points: dict[Hashable, Callable[..., Any]] = {}


def _kind(value: Any) -> Any:
    """Equal for values of equal numba type, and far cheaper to find."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    return (type(value), *map(_kind, value)) if isinstance(value, tuple) else type(value)


def bind(compiled: Any, *arguments: Any, then: tuple[Any, ...] = ()) -> Callable[..., Any]:
    """Fix a kernel's leading arguments, so that a call skips numba's type look-up (microseconds).

    The arguments are numbers, arrays and tuples of them. `then` holds an example of each remaining one, and
    calls must pass exactly those types.
    """
    examples = (*arguments, *then)
    if (key := (compiled, _kind(examples))) not in _entry_points:
        _entry_points[key] = compiled.compile(tuple(map(numba.typeof, examples)))
    return partial(_entry_points[key], *arguments)
