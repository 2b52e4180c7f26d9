"""The part of an algorithm that learns."""

from typing import Any

import numpy as np

from rllib_pareto.core.fragment import Fragment
from rllib_pareto.core.state import Stateful


class Updater(Stateful):
    """Learns one model from postprocessed fragments. The attributes named in `saved` go into checkpoints."""

    def __init__(self, model: Any, seed: np.random.SeedSequence, device: Any = None) -> None:
        self.model, self.settings = model, model.settings

    def learn(self, fragment: Fragment, env_steps: int) -> None:
        raise NotImplementedError

    def statistics(self) -> dict[str, float]:
        return {}
