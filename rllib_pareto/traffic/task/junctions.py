"""Which phases of a light are greens, which ones clear, and which movements they control."""

from collections.abc import Container
from typing import Any, NamedTuple

from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic.files.documents import located
from rllib_pareto.traffic.network.records import LONGEST_CLEARANCE
from rllib_pareto.traffic.network.roads import Link, RoadNetwork
from rllib_pareto.traffic.task.protocols import PROTOCOLS
from rllib_pareto.traffic.task.settings import Settings


class Junction(NamedTuple):
    name: str
    light: int
    greens: list[int]  # positions in `lightphases`; action a is the a-th
    clearances: list[list[int]]  # [old green][new green]: the phase between, listed or in `change_phases`
    movements: list[list[Link]]  # those that some greens serve and others do not
    serves: list[list[bool]]  # [green][movement]
    interrupted: list[list[Link]]  # the movements that every green serves, and some clearance does not
    unserved: list[list[Link]]  # those that no green serves
    own_clearances: list[float]  # the seconds after each green, if the network gives them

    @property
    def is_agent(self) -> bool:
        return len(self.greens) > 1


def plan_junctions(network: RoadNetwork, settings: Settings) -> list[Junction]:
    """One for each light."""
    for choice in (settings.phases, settings.clearance_phase):
        for name in choice if isinstance(choice, dict) else ():
            if name not in network.light_index:
                raise unknown_name("signalised intersection", name, list(network.light_index))
    junctions = []
    for name, light in network.light_index.items():
        with located(f"{network.name}: intersection {name!r}"):
            choices = _for(name, settings.phases), _for(name, settings.clearance_phase)
            junctions.append(_plan(network, light, *choices, PROTOCOLS[settings.protocol].carries_greens))
    return junctions


def starved_movements(
    network: RoadNetwork, junction: Junction, used_tracks: Container[int], settings: Settings
) -> list[list[Link]]:
    """The movements that traffic takes and no green serves. It is an error if the settings are at fault."""
    starved = [links for links in junction.unserved if any(link.track in used_tracks for link in links)]
    node = network.intersections[junction.light]
    listed = {movement for phase in node.traffic_light.lightphases for movement in phase.available_road_links}
    left_out = [links for links in starved if links[0].movement in listed]
    if left_out and _for(junction.name, settings.phases) is not None:
        culprits, remedy = left_out, "Choose `phases` that serve them, or set it to None."
    elif starved and settings.max_red is not None:
        culprits, remedy = starved, "So max_red cannot be kept. Add them to a green, or set max_red to None."
    else:
        return starved
    roads = (node.road_links[links[0].movement] for links in culprits)
    names = ", ".join(f"{movement.start_road} to {movement.end_road}" for movement in roads)
    raise ValueError(
        f"{network.name}: at intersection {junction.name!r}, traffic takes movements that never get green: "
        f"{names}. {remedy}"
    )


def _for(name: str, choice: Any) -> Any:
    return choice.get(name) if isinstance(choice, dict) else choice


def _clearance_phases(times: list[float], served: list[set[int]]) -> list[int]:
    """The short phases that serve only movements of the phase before, and those that serve nothing.

    Some files give every phase the same time. There, a phase clears if all others serve its movements too.
    """
    phases = range(len(served))
    short = [
        phase for phase in phases if times[phase] <= LONGEST_CLEARANCE and served[phase] <= served[phase - 1]
    ]
    if short:
        return [phase for phase in phases if phase in short or not served[phase]]
    common = set.intersection(*served)
    return [phase for phase in phases if served[phase] == common]


def _clearance_after(green: int, clearing: list[int], served: list[set[int]]) -> int:
    """The green's own clearance, else one that fits every green, else all red."""
    if (following := (green + 1) % len(served)) in clearing:
        return following
    common = set.intersection(*served)
    return next((phase for phase in clearing if served[phase] == common), len(served))


def _carrying(
    greens: list[int], own: list[int], served: list[set[int]], change_phases: dict[frozenset[int], int]
) -> list[list[int]]:
    """Between two greens, exactly what both serve stays green.

    A green's own clearance may keep more, for the green that follows it in the file. Before another green,
    those movements would go to red with no clearance at all.
    """

    def between(old: int, new: int, clearance: int) -> int:
        shared = frozenset(served[old] & served[new])
        fits = old == new or (clearance < len(served) and served[clearance] == shared)
        return clearance if fits else change_phases[shared]

    return [[between(old, new, phase) for new in greens] for old, phase in zip(greens, own, strict=True)]


def _plan(
    network: RoadNetwork,
    light: int,
    phases: int | list[int] | None,
    clearance: int | str | None,
    carries_greens: bool,
) -> Junction:
    node = network.intersections[light]
    served = [set(phase.available_road_links) for phase in node.traffic_light.lightphases]
    for phase in [clearance, *(phases if isinstance(phases, list) else ())]:
        if isinstance(phase, int) and phase >= len(served):
            raise ValueError(f"it has phases 0 to {len(served) - 1}, and no phase {phase}")
    if seconds_after := network.own_clearances.get(light, {}):
        # Its yellows only fit the green that follows in its program, so every change gets one of its own.
        clearing, carries_greens = [phase for phase in range(len(served)) if phase not in seconds_after], True
    else:
        clearing = _clearance_phases([phase.time for phase in node.traffic_light.lightphases], served)
    if isinstance(phases, list):
        greens = list(dict.fromkeys(phases))
    else:
        others = [phase for phase in range(len(served)) if phase not in (*clearing, clearance)]
        greens = others[:phases] or [0]
    if clearance is None:
        unused = [phase for phase in clearing if phase not in greens]
        own = [_clearance_after(green, unused, served) for green in greens]
    else:
        own = [clearance if isinstance(clearance, int) else len(served)] * len(greens)
    if carries_greens and clearance is None:
        clearances = _carrying(greens, own, served, network.change_phases[light])
        cleared = []
    else:
        clearances = [[phase] * len(greens) for phase in own]
        cleared = [served[phase] if phase < len(served) else set() for phase in own]
    links: dict[int, list[Link]] = {}
    for link in network.links[light]:
        links.setdefault(link.movement, []).append(link)
    ever, always = (join(*(served[green] for green in greens)) for join in (set.union, set.intersection))
    uninterrupted = always.intersection(*cleared)
    controlled = [movement for movement in links if movement in ever and movement not in always]
    return Junction(
        node.id,
        light,
        greens,
        clearances,
        movements=[links[movement] for movement in controlled],
        serves=[[movement in served[green] for movement in controlled] for green in greens],
        interrupted=[links[movement] for movement in links if movement in always - uninterrupted],
        unserved=[links[movement] for movement in links if movement not in ever],
        own_clearances=[seconds_after.get(green, max(seconds_after.values(), default=0)) for green in greens],
    )
