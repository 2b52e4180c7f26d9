"""The green phases of a junction, from its lanes."""

from collections.abc import Mapping

from rllib_pareto.traffic.scenario.counts.records import Lanes, Movement, opposite

Green = frozenset[Movement]


def _lane_groups(side: str, lanes: Lanes) -> list[Green]:
    """Movements that share a lane get green together, or one would block the other."""
    groups: list[Green] = []
    for lane in lanes:
        movements = frozenset(Movement(side, turn) for turn in lane)
        groups.append(groups.pop() | movements if groups and groups[-1] & movements else movements)
    return groups


def _turns(group: Green) -> set[str]:
    return {movement.turn for movement in group}


def free_rights(lanes: Mapping[str, Lanes]) -> Green:
    """A right turn with lanes of its own is always green, as in the public data sets."""
    groups = (group for side in lanes for group in _lane_groups(side, lanes[side]))
    return frozenset().union(*(group for group in groups if _turns(group) == {"right"}))


def _crosses(first: Green, second: Green) -> bool:
    """For the movements of two opposite approaches."""
    return any(
        "left" in _turns(one) and "through" in _turns(other)
        for one, other in ((first, second), (second, first))
    )


def plan_greens(lanes: Mapping[str, Lanes]) -> list[Green]:
    """Each street's through traffic, then its left turns, then each approach alone; no free rights."""
    free = free_rights(lanes)
    groups = {
        side: [group for group in _lane_groups(side, lanes[side]) if not group <= free] for side in lanes
    }

    def serving(side: str, *turns: str) -> Green:
        return frozenset().union(*(group for group in groups.get(side, ()) if _turns(group) & set(turns)))

    permitted, protected = [], []
    for turn in ("through", "left"):
        for side in ("east", "north"):
            ours, theirs = serving(side, turn), serving(opposite(side), turn)
            if not _crosses(ours, theirs):
                protected.append(ours | theirs)
            elif turn == "through":  # a left turn shares its lane, so it waits for gaps
                permitted.append(
                    serving(side, "left", "through") | serving(opposite(side), "left", "through")
                )
    protected += [serving(side, "left", "through") for side in lanes]
    greens = [
        *permitted,
        *(green for green in protected if green and not any(green < other for other in protected)),
    ]
    if len(greens := list(dict.fromkeys(greens))) < 2:
        raise ValueError(
            "No two of the counted movements cross, so a signal has nothing to decide. "
            "Add the counts of the left turns and of the side street."
        )
    return greens
