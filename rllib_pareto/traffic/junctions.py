"""Which phases of a light are greens, which one clears, and which movements they control."""

from typing import Any, NamedTuple

from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.traffic.documents import located
from rllib_pareto.traffic.network import Link, Network
from rllib_pareto.traffic.settings import Settings


class Junction(NamedTuple):
    name: str
    light: int
    greens: list[int]  # positions in `lightphases`; action a is the a-th
    clearance: int  # one past the last position stands for all red
    movements: list[list[Link]]  # those that some greens serve and others do not
    serves: list[list[bool]]  # [green][movement]

    @property
    def is_agent(self) -> bool:
        return len(self.greens) > 1


def plan_junctions(network: Network, settings: Settings) -> list[Junction]:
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


def _plan(
    network: Network, light: int, phases: int | list[int] | None, clearance: int | str | None
) -> Junction:
    node = network.intersections[light]
    served = [set(phase.available_road_links) for phase in node.traffic_light.lightphases]
    for phase in [clearance, *(phases if isinstance(phases, list) else ())]:
        if isinstance(phase, int) and phase >= len(served):
            raise ValueError(f"it has phases 0 to {len(served) - 1}, and no phase {phase}")
    common = set.intersection(*served)
    clearing = [phase for phase, movements in enumerate(served) if movements == common]
    if isinstance(phases, list):
        greens = list(dict.fromkeys(phases))
    else:
        greens = [phase for phase in range(len(served)) if phase not in (*clearing, clearance)][:phases] or [
            0
        ]
    if not isinstance(clearance, int):
        unused = [phase for phase in clearing if phase not in greens]
        clearance = unused[0] if unused and clearance is None else len(served)
    links: dict[int, list[Link]] = {}
    for link in network.links[light]:
        if 0 < sum(link.movement in served[green] for green in greens) < len(greens):
            links.setdefault(link.movement, []).append(link)
    serves = [[movement in served[green] for movement in links] for green in greens]
    return Junction(node.id, light, greens, clearance, list(links.values()), serves)
