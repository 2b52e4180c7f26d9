"""Where the lane links of an intersection cross. Points are complex numbers."""

import math

import numpy as np

from rllib_pareto.traffic.compiler import inlined, kernel

EPSILON = 1e-8


@inlined
def _cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


@inlined
def _norm(a: complex) -> float:
    return math.sqrt(a.real * a.real + a.imag * a.imag)


@inlined
def _lies_on(point: complex, start: complex, end: complex) -> bool:
    to_start, to_end = point - start, point - end
    between = to_start.real * to_end.real + to_start.imag * to_end.imag < EPSILON
    return between and abs(_cross(end - start, to_start)) < EPSILON


@inlined
def _first_crossing(one: np.ndarray, other: np.ndarray) -> tuple[float, float]:
    """The distance along each polyline to their first common point, or -1."""
    along_one = 0.0
    for i in range(len(one) - 1):
        direction = one[i + 1] - one[i]
        along_other = 0.0
        for j in range(len(other) - 1):
            other_direction = other[j + 1] - other[j]
            sine = _cross(direction, other_direction)
            if abs(sine) < EPSILON:
                continue  # CityFlow leaves a parallel segment out of `along_other` too
            point = one[i] + direction * (_cross(other[j] - one[i], other_direction) / sine)
            if _lies_on(point, one[i], one[i + 1]) and _lies_on(point, other[j], other[j + 1]):
                return along_one + _norm(point - one[i]), along_other + _norm(point - other[j])
            along_other += _norm(other_direction)
        along_one += _norm(direction)
    return -1.0, -1.0


@kernel
def find_crossings(points: np.ndarray, bounds: np.ndarray, first_link: int, conflicts: np.ndarray) -> int:
    """Write two conflicts for each pair of links that meet, and return how many there are."""
    count = 0
    for i in range(len(bounds) - 1):
        for j in range(i + 1, len(bounds) - 1):
            on_i, on_j = _first_crossing(points[bounds[i] : bounds[i + 1]], points[bounds[j] : bounds[j + 1]])
            if on_i >= 0:
                one, other = conflicts[count], conflicts[count + 1]
                one.link = other.other_link = first_link + i
                other.link = one.other_link = first_link + j
                one.position = other.other_position = on_i
                other.position = one.other_position = on_j
                count += 2
    return count


@inlined
def _median_index(keys: np.ndarray, order: np.ndarray, a: int, b: int, c: int) -> int:
    key_a, key_b, key_c = keys[order[a]], keys[order[b]], keys[order[c]]
    if key_a < key_b:
        return b if key_b < key_c else c if key_a < key_c else a
    return a if key_a < key_c else c if key_b < key_c else b


@inlined
def _partition(keys: np.ndarray, order: np.ndarray, first: int, end: int) -> int:
    median = _median_index(keys, order, first + 1, first + (end - first) // 2, end - 1)
    order[first], order[median] = order[median], order[first]
    pivot, low, high = keys[order[first]], first + 1, end - 1
    while True:
        while keys[order[low]] < pivot:
            low += 1
        while pivot < keys[order[high]]:
            high -= 1
        if low >= high:
            return low
        order[low], order[high] = order[high], order[low]
        low, high = low + 1, high - 1


@kernel
def shuffle_like_gcc(keys: np.ndarray, order: np.ndarray, is_cut: np.ndarray) -> None:
    """Partition each run of `order` as GCC's `std::sort` does before its final, stable pass.

    That fixes the order of equal keys, which decides who yields to whom. `is_cut` marks the runs' ends.
    """
    first = 0
    while first < len(order):
        end = first + 1
        while not is_cut[end]:
            end += 1
        if end - first > 16:
            is_cut[_partition(keys, order, first, end)] = True
        else:
            first = end
