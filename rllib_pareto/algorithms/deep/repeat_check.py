"""Noticing randomness that random play before training did not reach."""

from rllib_pareto.core.fragment import Fragment
from rllib_pareto.core.state import Stateful

_MOST_HISTORIES = 50_000


class RepeatCheck(Stateful):
    """Notices when the same actions from the start of an episode give another reward or ending."""

    saved = ("histories", "results")

    def __init__(self) -> None:
        self.histories: dict[int, int] = {}  # per stream, a hash of the episode's actions so far
        self.results: dict[int, int] = {}  # per history, a hash of what its last step gave

    def contradicts(self, fragment: Fragment) -> bool:
        if len(self.results) > _MOST_HISTORIES:
            self.results.clear()
        columns = fragment.streams, fragment.times, fragment.actions, fragment.rewards, fragment.terminated
        for stream, time, action, reward, terminated in zip(
            *(each.tolist() for each in columns), strict=True
        ):
            if time == 0 or stream in self.histories:
                history = self.histories[stream] = hash((self.histories[stream] if time else 0, time, action))
                result = hash((*reward, terminated))
                if self.results.setdefault(history, result) != result:
                    return True
        return False
