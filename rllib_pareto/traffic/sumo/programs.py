"""A SUMO light's program: which phases are greens, and what it shows between any two of them.

A phase has a letter for each signal: `G` and `g` go, with and without priority, `y` is yellow and `r` red.
"""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from rllib_pareto.traffic.network.records import LONGEST_CLEARANCE

GO = "GgOo"  # the last two are signals that are switched off
_YELLOW = "yY"
_CHANGING = _YELLOW + "u"  # the last is red and yellow together
_USUAL_YELLOW = 3.0  # seconds, for a program without any


class Stage(NamedTuple):
    seconds: float
    letters: str

    @property
    def has_yellow(self) -> bool:
        return any(letter in _YELLOW for letter in self.letters)


class Program:
    def __init__(self, name: str, phases: list[Stage], for_vehicles: Sequence[bool]) -> None:
        """`for_vehicles` has a flag for each signal. The others are mostly pedestrian crossings."""
        self.name, self.phases, self.for_vehicles = name, phases, for_vehicles
        # Of greens that are the same to vehicles, keep the one that lets the most pedestrians cross.
        alike: dict[str, list[int]] = {}
        for index in filter(self._is_green, range(len(phases))):
            alike.setdefault(self._to_vehicles(phases[index]), []).append(index)
        self.greens = sorted(
            max(each, key=lambda index: sum(letter in GO for letter in phases[index].letters))
            for each in alike.values()
        )
        self.phase_of = {phases[index].letters: index for index in [*range(len(phases)), *self.greens]}
        own = {green: self._until_next_green(green) for green in self.greens}
        usable = {green: stages for green, stages in own.items() if any(each.has_yellow for each in stages)}
        self._usual = min(
            usable.values(), key=seconds_in, default=[Stage(_USUAL_YELLOW, "y" * len(for_vehicles))]
        )
        self._endings = usable

    def _to_vehicles(self, stage: Stage) -> str:
        return "".join(letter for letter, flag in zip(stage.letters, self.for_vehicles, strict=True) if flag)

    def _is_green(self, index: int) -> bool:
        """A phase that starts nothing new only clears, if it is short or just stops the pedestrians."""
        phase, before = self.phases[index], self.phases[index - 1]
        shown = self._to_vehicles(phase)
        if any(letter in _CHANGING for letter in shown) or not any(letter in GO for letter in shown):
            return False
        starts = any(new in GO and new != old for old, new in zip(before.letters, phase.letters, strict=True))
        stops_pedestrians = shown == self._to_vehicles(before) and phase.letters != before.letters
        return starts or not (stops_pedestrians or phase.seconds <= LONGEST_CLEARANCE)

    def _until_next_green(self, green: int) -> list[Stage]:
        order = [*range(green + 1, len(self.phases)), *range(green)]
        return [self.phases[index] for index in takewhile(lambda index: not self._is_green(index), order)]

    def ending(self, phase: int) -> list[Stage]:
        """The program's own stages after a green. One that has no yellow takes the light's shortest."""
        return self._endings.get(phase, self._usual)

    def clearance(self, phase: int, shown: str, carried: Sequence[bool], seconds: float) -> list[Stage]:
        """What follows a phase, which showed these letters, while the `carried` signals stay green.

        With time for the program's own ending, the other signals go through its stages: the time for
        pedestrians to clear, the yellow and the all red. With less, the yellow comes first.
        """
        stages = self.ending(phase)
        if seconds < seconds_in(stages) - 1e-6:
            stages = [stage for stage in stages if stage.has_yellow]
        result, is_over = [], False
        for stage in [*stages, Stage(seconds, "r" * len(shown))]:
            ending = "y" if stage.has_yellow else "r" if is_over else None
            is_over |= stage.has_yellow
            is_for_pedestrians = ending == "r" and not any(carried)
            letters = []
            for old, own, is_vehicle, stays in zip(
                shown, stage.letters, self.for_vehicles, carried, strict=True
            ):
                if not is_vehicle:
                    letters.append(own if is_for_pedestrians else "r")
                elif stays:
                    letters.append(old if old in GO else "g")
                else:
                    letters.append((ending or old) if old in GO else "s" if old == "s" else "r")
            result.append(Stage(stage.seconds, "".join(letters)))
        return result


def seconds_in(stages: list[Stage]) -> float:
    return sum(stage.seconds for stage in stages)
