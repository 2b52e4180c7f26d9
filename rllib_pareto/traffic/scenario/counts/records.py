"""What a sheet of turning counts says."""

from typing import NamedTuple

SIDES = ("north", "east", "south", "west")  # clockwise
TURNS = ("left", "through", "right")  # in lane order, from the middle of the road
HOUR = 3600


def side_after(side: str, quarter_turns: int) -> str:
    """Clockwise."""
    return SIDES[(SIDES.index(side) + quarter_turns) % len(SIDES)]


def opposite(side: str) -> str:
    return side_after(side, 2)


class Movement(NamedTuple):
    approach: str  # the side that traffic comes from
    turn: str

    @property
    def exit(self) -> str:
        return side_after(self.approach, 1 + TURNS.index(self.turn))


Lanes = list[tuple[str, ...]]  # the turns of each lane of an approach, from the left


class Period(NamedTuple):
    label: str
    seconds: int
    rates: dict[Movement, float]  # vehicles an hour


class Counts(NamedTuple):
    periods: list[Period]
    lanes: dict[str, Lanes]  # of each approach that has traffic
