"""Saving an object's attributes as plain data, so that checkpoints never depend on our classes."""

import copy
import random
from typing import Any, ClassVar

import numpy as np


def _plain(value: Any) -> Any:
    if isinstance(value, random.Random):
        return value.getstate()
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    return value.get_state() if isinstance(value, Stateful) else copy.deepcopy(value)


class Stateful:
    """Saves and restores the attributes named in `saved`. One that an older state lacks stays as it is."""

    saved: ClassVar[tuple[str, ...]] = ()

    def get_state(self) -> dict[str, Any]:
        return {name: _plain(getattr(self, name)) for name in self.saved}

    def set_state(self, state: dict[str, Any]) -> None:
        for name in filter(state.__contains__, self.saved):
            current = getattr(self, name)
            if isinstance(current, random.Random):
                current.setstate(state[name])
            elif isinstance(current, np.random.Generator):
                current.bit_generator.state = state[name]
            elif isinstance(current, Stateful):
                current.set_state(state[name])
            else:
                setattr(self, name, copy.deepcopy(state[name]))
