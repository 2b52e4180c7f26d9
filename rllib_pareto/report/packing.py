"""Arrays as short text. assets/clips.js reads them back."""

import base64
import zlib

import numpy as np


def _deflated(array: np.ndarray) -> str:
    return base64.b64encode(zlib.compress(array.tobytes())).decode()


def pack_flags(flags: np.ndarray) -> str:
    """A byte for each flag, in row-major order."""
    return _deflated(flags.astype(np.uint8))


def pack_smooth(numbers: np.ndarray) -> str:
    """Rounded numbers, in row-major order, of which each mostly continues the line through the two before.

    Their second differences are then near 0. Folding the sign into the lowest bit and storing each of the
    four bytes apart leaves long runs of zeros, which deflate to almost nothing.
    """
    steps = np.diff(numbers.ravel().round().astype(np.int64), n=2, prepend=[0, 0]).astype("<i4")
    folded = (steps << 1) ^ (steps >> 31)
    return _deflated(folded.view(np.uint8).reshape(-1, 4).T)
