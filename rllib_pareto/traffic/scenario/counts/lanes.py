"""The lanes of one approach, from a cell that gives their number or their turns, or from its traffic."""

import math
import re
from collections.abc import Mapping
from itertools import pairwise

from rllib_pareto.traffic.scenario.counts.cells import is_blank
from rllib_pareto.traffic.scenario.counts.records import TURNS, Lanes

_MOST_LANES = 9
_LANE_CAPACITY = 600  # vehicles an hour, with about a third of the time green
_MOST_LANES_ASSUMED = 3  # for one turn


def describe(lanes: Lanes) -> str:
    return " ".join("".join(turn[0].upper() for turn in lane) for lane in lanes)


def _by_number(number: int, rates: Mapping[str, float]) -> Lanes:
    turns = tuple(rates)
    if number == 1:
        return [turns]
    if number < len(turns):
        return list(pairwise(turns))
    own = dict.fromkeys(turns, 1)
    for _ in range(number - len(turns)):
        own[max(own, key=lambda turn: rates[turn] / own[turn])] += 1
    return [(turn,) for turn in turns for _ in range(own[turn])]


def _as_written(cell: str, rates: Mapping[str, float]) -> Lanes:
    words = re.split(r"[\s|,;]+", cell.casefold().strip(" |,;"))
    if len(words) > _MOST_LANES or not all(re.fullmatch("[ltr]+", word) for word in words):
        raise ValueError(
            f"the lanes {cell!r} should be a number from 1 to {_MOST_LANES}, "
            "or each lane's turns from the left, as in 'L T TR'"
        )
    lanes = [tuple(turn for turn in TURNS if turn[0] in word) for word in words]
    if any(TURNS.index(left[-1]) > TURNS.index(right[0]) for left, right in pairwise(lanes)):
        raise ValueError(f"the paths of the lanes {cell!r} cross. List them from the left, as in 'L T TR'")
    for turn in rates:
        if not any(turn in lane for lane in lanes):
            raise ValueError(
                f"there is {turn} traffic, but none of the lanes {cell!r} has {turn[0].upper()}. Add it"
            )
    return [used for lane in lanes if (used := tuple(turn for turn in lane if turn in rates))]


def lanes_of(cell: str, rates: Mapping[str, float]) -> Lanes:
    """`rates` has the peak rate of each turn with traffic, in lane order. Other turns get no lane."""
    if is_blank(cell):
        needed = {
            turn: min(math.ceil(rate / _LANE_CAPACITY), _MOST_LANES_ASSUMED) for turn, rate in rates.items()
        }
        return [(turn,) for turn, number in needed.items() for _ in range(number)]
    if whole := re.fullmatch(r"([1-9])(?:[.,]0*)?", cell):
        return _by_number(int(whole[1]), rates)
    return _as_written(cell, rates)
