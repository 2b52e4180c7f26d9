"""The shapes of lanes and links. Points are complex numbers; operations are in CityFlow's order."""

import math
from itertools import pairwise

from rllib_pareto.traffic.files.formats import Point

Polyline = list[complex]
Pose = tuple[complex, complex]  # a point and a unit direction


def polyline(points: list[Point]) -> Polyline:
    return [complex(point.x, point.y) for point in points]


def _norm(vector: complex) -> float:
    return math.sqrt(vector.real * vector.real + vector.imag * vector.imag)  # abs() rounds differently


def unit(vector: complex) -> complex:
    if not _norm(vector):
        raise ValueError("two of its points coincide, or it doubles back on itself")
    return vector / _norm(vector)


def length(line: Polyline) -> float:
    total = 0.0
    for start, end in pairwise(line):  # sum() compensates for rounding from Python 3.12 on
        total += _norm(end - start)
    return total


def trimmed(line: Polyline, at_start: float, at_end: float) -> Polyline:
    line = list(line)
    line[0] += unit(line[1] - line[0]) * at_start
    line[-1] -= unit(line[-1] - line[-2]) * at_end
    return line


def lane_lines(road: Polyline, widths: list[float]) -> list[Polyline]:
    """The centre line of each lane, counted from the road's left edge."""
    directions = [unit(end - start) for start, end in pairwise(road)]
    tangents = [
        directions[0],
        *(unit(after + before) for before, after in pairwise(directions)),
        directions[-1],
    ]
    lines, left = [], 0.0
    for width in widths:
        offset = (left + (left + width)) / 2
        lines.append([point + tangent * -1j * offset for point, tangent in zip(road, tangents, strict=True)])
        left += width
    return lines


def pose_at(line: Polyline, distance: float) -> Pose:
    distance = max(distance, 0.0)
    for start, end in pairwise(line):
        span = _norm(end - start)
        if distance <= span and span:
            return start + (end - start) * (distance / span), unit(end - start)
        distance -= span
    return line[-1], unit(line[-1] - line[-2])


def default_link(lane_end: Pose, lane_start: Pose, width: float) -> Polyline:
    """The Bézier curve that joins two lanes when the file gives no points."""
    (start, leaving), (end, arriving) = lane_end, lane_start
    reach = _norm(end - start) / 2
    if reach < 5 <= width:
        second, third = start + leaving * 5, end + arriving * 5  # the sign is CityFlow's
    else:
        second, third = start + leaving * reach, end - arriving * reach
    return [_bezier(start, second, third, end, step / 10) for step in range(11)]


def _bezier(a: complex, b: complex, c: complex, d: complex, t: float) -> complex:
    a, b, c = (b - a) * t + a, (c - b) * t + b, (d - c) * t + c
    a, b = (b - a) * t + a, (c - b) * t + b
    return (b - a) * t + a
