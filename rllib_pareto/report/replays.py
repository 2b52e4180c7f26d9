"""A few minutes of a traffic episode, packed for the report's player."""

import base64
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from rllib_pareto.traffic import SignalControl
from rllib_pareto.traffic.engines.interface import Simulation
from rllib_pareto.traffic.network.records import STANDING_SPEED
from rllib_pareto.traffic.render import drawing

_CLIP_SECONDS = 300
_MOST_POSES = 60_000  # in one clip, which keeps it near 200 kB
_FEWEST_FRAMES = 20


def record_clip(task: SignalControl, run_episode: Callable[[], object]) -> dict[str, Any]:
    """The middle of the episode that `run_episode` plays on `task`, at about a frame a second."""
    frames: list[drawing.Frame] = []
    start, poses = max(0.0, (task.settings.episode_seconds - _CLIP_SECONDS) / 2), 0

    def watch(simulation: Simulation) -> None:
        nonlocal poses
        is_due = simulation.time >= (frames[-1].time + 0.999 if frames else start)
        has_room = poses < _MOST_POSES or len(frames) < _FEWEST_FRAMES
        if is_due and has_room and simulation.time <= start + _CLIP_SECONDS:
            frames.append(drawing.frame(simulation))
            poses += len(frames[-1].vehicles)

    task.watchers.append(watch)
    try:
        run_episode()
    finally:
        task.watchers.remove(watch)
    return _pack(frames)


def _pack(frames: list[drawing.Frame]) -> dict[str, Any]:
    """Deflated int32 columns: vehicle; x, y, length and width in decimetres; degrees; standing."""
    rows = np.concatenate(
        [
            np.column_stack(
                [
                    each.vehicles,
                    10 * each.poses[:, :2],
                    10 * each.sizes,
                    np.degrees(each.poses[:, 2]),
                    each.speeds < STANDING_SPEED,
                ]
            )
            for each in frames
        ]
    )
    return {
        "times": [float(each.time) for each in frames],
        "counts": [len(each.vehicles) for each in frames],
        "vehicles": _deflated(rows.T.round().astype("<i4")),
        "green": _deflated(np.array([each.green for each in frames], np.uint8)),
    }


def _deflated(array: np.ndarray) -> str:
    return base64.b64encode(zlib.compress(array.tobytes())).decode()
