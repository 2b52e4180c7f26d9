"""Which phases of a light are greens, which ones clear, and which movements they control."""

from typing import Any, NamedTuple

from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic.files.documents import located
from rllib_pareto.traffic.network.roads import Link, RoadNetwork
from rllib_pareto.traffic.task.settings import Settings

LONGEST_CLEARANCE = 5  # seconds


class Junction(NamedTuple):
    name: str
    light: int
    greens: list[int]  # positions in `lightphases`; action a is the a-th
    clearances: list[int]  # the phase after each green; one past the last position stands for all red
    movements: list[list[Link]]  # those that some greens serve and others do not
    serves: list[list[bool]]  # [green][movement]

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
            junctions.append(
                _plan(network, light, _for(name, settings.phases), _for(name, settings.clearance_phase))
            )
    return junctions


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


def _plan(
    network: RoadNetwork, light: int, phases: int | list[int] | None, clearance: int | str | None
) -> Junction:
    node = network.intersections[light]
    served = [set(phase.available_road_links) for phase in node.traffic_light.lightphases]
    for phase in [clearance, *(phases if isinstance(phases, list) else ())]:
        if isinstance(phase, int) and phase >= len(served):
            raise ValueError(f"it has phases 0 to {len(served) - 1}, and no phase {phase}")
    clearing = _clearance_phases([phase.time for phase in node.traffic_light.lightphases], served)
    if isinstance(phases, list):
        greens = list(dict.fromkeys(phases))
    else:
        others = [phase for phase in range(len(served)) if phase not in (*clearing, clearance)]
        greens = others[:phases] or [0]
    if clearance is None:
        unused = [phase for phase in clearing if phase not in greens]
        clearances = [_clearance_after(green, unused, served) for green in greens]
    else:
        clearances = [clearance if isinstance(clearance, int) else len(served)] * len(greens)
    links: dict[int, list[Link]] = {}
    for link in network.links[light]:
        if 0 < sum(link.movement in served[green] for green in greens) < len(greens):
            links.setdefault(link.movement, []).append(link)
    serves = [[movement in served[green] for movement in links] for green in greens]
    return Junction(node.id, light, greens, clearances, list(links.values()), serves)
