"""An audit of the signal rules from the lights and the vehicles alone. It uses none of the task's meters."""

import math
from itertools import pairwise

import numpy as np


class Audit:
    """A watcher. It keeps, for each step, every light's phase, every track's green and the lanes' queues."""

    def __init__(self, task):
        self.task, self.dt, self.steps = task, task.scenario.interval, []
        task.watchers.append(self)

    def __call__(self, simulation):
        green = simulation.state.tracks["green"] > 0
        self.steps.append((simulation.phases, green, simulation.lane_counts(queued_only=True) > 0))

    def of(self, junction):
        """The phases (steps,), and for the light's movements their greens and their waits (steps, M)."""
        phases, greens, queues = map(np.array, zip(*self.steps, strict=True))
        movements = {}
        for link in self.task.network.links[junction.light]:
            movements.setdefault(link.movement, []).append(link)
        listed = self.task.network.intersections[junction.light].traffic_light.lightphases
        serves = np.array(
            [[m in listed[green].available_road_links for m in movements] for green in junction.greens]
        )
        served = [links for links, ever in zip(movements.values(), serves.any(axis=0), strict=True) if ever]
        is_green = greens[:, [links[0].track for links in served]]
        waits = np.zeros((len(phases) + 1, len(served)), int)
        has_queue = np.array([queues[:, [link.lane for link in links]].any(axis=1) for links in served]).T
        for step in range(len(phases) if served else 0):
            waits[step + 1] = (waits[step] + 1) * (~is_green[step] & (has_queue[step] | (waits[step] > 0)))
        return phases[:, junction.light], is_green, waits[1:], serves[:, serves.any(axis=0)]

    def check(self):
        """Assert every rule of the task's settings. Returns the longest red and the shortest green."""
        reds, greens = zip(*map(self._check, self.task.junctions), strict=True)
        return max(reds), min(greens)

    def _check(self, junction):
        settings, dt = self.task.settings, self.dt
        phases, is_green, waits, serves = self.of(junction)
        starts = np.flatnonzero(np.diff(phases, prepend=-1))
        runs = zip(starts, [*starts[1:], len(phases)], strict=True)
        runs = [
            (junction.greens.index(phases[start]), start, end)
            for start, end in runs
            if phases[start] in junction.greens
        ]
        longest_red = waits.max(initial=0) * dt
        shortest = min(((end - start) * dt for _, start, end in runs if end < len(phases)), default=math.inf)
        assert longest_red <= (settings.max_red or math.inf)
        assert shortest >= (settings.min_green or 0)
        for _, start, end in runs if settings.max_green else ():
            overtime = start + int(settings.max_green / dt)
            assert not waits[overtime - 1 : end - 1].any()  # no further step is shown once somebody waits
        for (old, _, end), (new, start, _) in pairwise(runs):
            assert (start - end) * dt == settings.clearance
            if settings.protocol == "field":
                assert (is_green[end:start] == (serves[old] & serves[new])).all()
            if settings.phase_order == "ring":
                order = np.roll(np.arange(len(serves)), -old - 1)
                assert new == next(green for green in order if waits[end - 1, serves[green]].any())
        return longest_red, shortest
