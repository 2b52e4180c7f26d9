"""The same few minutes of a traffic episode under several controllers, packed for the report's player."""

import contextlib
from collections.abc import Callable

import msgspec
import numpy as np

from rllib_pareto.report.layout import Layout, layout_of, movement_tracks
from rllib_pareto.report.packing import pack_flags, pack_smooth
from rllib_pareto.traffic import SignalControl
from rllib_pareto.traffic.engines.interface import Simulation
from rllib_pareto.traffic.network.records import STANDING_SPEED
from rllib_pareto.traffic.render import drawing

_CLIP_SECONDS = 300
_MOST_POSES = 100_000  # in the first clip, which keeps each near 100 kB
_FEWEST_FRAMES = 30


class Clip(msgspec.Struct):
    poses: str  # the columns of `_poses`
    lanes: str  # (frames, lanes): whether each is green
    movements: str  # (movements, steps): the same, for the timing diagram


class Replays(msgspec.Struct, rename="camel"):
    layout: Layout
    step_times: list[float]  # the end of each step of the timing diagrams
    frame_times: list[float]
    clips: dict[int, Clip]  # by point


class _ClipIsOver(Exception):
    """Ends an episode whose rest nobody will see."""


def _poses(frames: list[drawing.Frame]) -> np.ndarray:
    """Columns: vehicle; frame; x, y, length and width in decimetres; degrees; standing.

    The rows follow one vehicle after another, so that each differs little from the last.
    """
    rows = np.concatenate(
        [
            np.column_stack(
                [
                    frame.vehicles,
                    np.full(len(frame.vehicles), number),
                    10 * frame.poses[:, :2],
                    10 * frame.sizes,
                    np.degrees(frame.poses[:, 2]),
                    frame.speeds < STANDING_SPEED,
                ]
            )
            for number, frame in enumerate(frames)
        ]
    )
    return rows[np.argsort(rows[:, 0], kind="stable")].T


class Recorder:
    """Records the middle of an episode. The first clip settles how many frames they all have."""

    def __init__(self, task: SignalControl, decisions: int) -> None:
        interval = task.scenario.interval
        steps = min(task.episode_steps, decisions * task.decision_steps)
        length = min(steps, max(1, round(_CLIP_SECONDS / interval)))
        self._first_step = (steps - length) // 2 + 1
        self._steps_per_frame = max(1, round(1 / interval))
        self._tracks = np.array(movement_tracks(task), int)
        times = interval * (self._first_step + np.arange(length))
        self.replays = Replays(layout_of(task), times.round(3).tolist(), [], {})

    def _has_room(self, frames: list[drawing.Frame]) -> bool:
        if self.replays.clips:
            return len(frames) < len(self.replays.frame_times)
        return len(frames) < _FEWEST_FRAMES or sum(len(frame.vehicles) for frame in frames) < _MOST_POSES

    def record(self, point: int, task: SignalControl, run_episode: Callable[[], object]) -> None:
        """Add the clip of the episode that `run_episode` plays on `task`."""
        frames: list[drawing.Frame] = []
        greens: list[np.ndarray] = []

        def watch(simulation: Simulation) -> None:
            if simulation.status["step"] < self._first_step:
                return
            if len(greens) % self._steps_per_frame == 0 and self._has_room(frames):
                frames.append(drawing.frame(simulation))
            greens.append(simulation.state.tracks["green"][self._tracks] != 0)
            if len(greens) == len(self.replays.step_times):
                raise _ClipIsOver

        task.watchers.append(watch)
        try:
            with contextlib.suppress(_ClipIsOver):
                run_episode()
        finally:
            task.watchers.remove(watch)
        if len(greens) < len(self.replays.step_times):
            return  # a user's wrapper ended the episode early
        self.replays.frame_times = self.replays.step_times[:: self._steps_per_frame][: len(frames)]
        self.replays.clips[point] = Clip(
            pack_smooth(_poses(frames)),
            pack_flags(np.array([frame.green for frame in frames])),
            pack_flags(np.array(greens).T),
        )
