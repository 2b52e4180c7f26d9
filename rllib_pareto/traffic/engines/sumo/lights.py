"""Between the phases in a `State` and the letters that SUMO's lights show."""

import numpy as np

from rllib_pareto.compiled import bind
from rllib_pareto.traffic.engines.lights import show_phase
from rllib_pareto.traffic.engines.state import State
from rllib_pareto.traffic.engines.sumo.wiring import Light
from rllib_pareto.traffic.network.records import NONE
from rllib_pareto.traffic.sumo.programs import GO

Change = tuple[int, str, str]  # a step, a light, and the letters that it shows from then on


class Lights:
    def __init__(self, lights: list[Light], state: State, interval: float) -> None:
        self._set_phase = bind(show_phase, state, then=(0, 0))
        self._lights, self._numbers = lights, np.array([light.number for light in lights], int)
        self._interval, self._green = interval, state.tracks["green"]
        self._phases, self._next, self._remaining = (
            state.lights[key] for key in ("phase", "next_phase", "remaining")
        )
        self._clearances: dict[tuple[int, int, int, int], list[tuple[int, str]]] = {}
        self.reset()

    def reset(self) -> None:
        self._remaining[:] = 0
        # The last phase that each light was told to show, and the step from which it does.
        self._told = [(NONE, 0)] * len(self._lights)
        self._seen = [""] * len(self._lights)

    def changes(self, step: int) -> list[Change]:
        """What the lights that were set since the last call show, now and to the end of their clearances."""
        changes: list[Change] = []
        for index, phase in enumerate(self._phases[self._numbers].tolist()):
            light, (old, since) = self._lights[index], self._told[index]
            if phase == old or step < since:
                continue
            steps = round(self._remaining[light.number] / self._interval)
            self._remaining[light.number] = 0
            name, listed = light.program.name, light.program.phases
            if steps or phase >= len(listed):
                changes += [
                    (step + later, name, letters)
                    for later, letters in self._clearance(light, old, phase, steps)
                ]
            if steps:
                phase = int(self._next[light.number])
            if phase < len(listed):
                changes.append((step + steps, name, listed[phase].letters))
            self._told[index] = phase, step + steps
        return changes

    def _clearance(self, light: Light, old: int, phase: int, steps: int) -> list[tuple[int, str]]:
        """Its letters, each with the steps after which they show."""
        if (key := (light.number, old, phase, steps)) not in self._clearances:
            listed = light.program.phases
            shown = listed[old].letters if 0 <= old < len(listed) else "r" * len(light.links)
            carried = [bool(self._green[links].any()) for links in light.links]
            stages = light.program.clearance(old, shown, carried, steps * self._interval)
            seconds = np.cumsum([0, *(stage.seconds for stage in stages[:-1])])
            starts = np.ceil(seconds / self._interval - 1e-9).astype(int).tolist()
            self._clearances[key] = [
                (start, stage.letters)
                for start, stage in zip(starts, stages, strict=True)
                if start < max(steps, 1)
            ]
        return self._clearances[key]

    def copy(self, shown: list[str]) -> None:
        """Bring the state up to date with the letters that SUMO's own programs show."""
        before, self._seen = self._seen, shown
        for light, old, letters in zip(self._lights, before, shown, strict=True):
            if letters == old:
                continue
            if letters in light.program.phase_of:
                self._set_phase(light.number, light.program.phase_of[letters])
            else:  # a later program's, or two phases of a NEMA controller at once
                self._phases[light.number] = len(light.program.phases)
                for links, letter in zip(light.links, letters, strict=False):
                    self._green[links] = letter in GO
