"""The tracks just before a short lane at a stop line.

A network from a map may end an approach with a lane of a metre, on which no vehicle ever stands. The
detectors and the signal rules therefore count the vehicles on these tracks as being on that lane too.
"""

from collections import defaultdict
from itertools import chain

import numpy as np

from rllib_pareto.traffic.network.records import STRAIGHT
from rllib_pareto.traffic.network.roads import Link, RoadNetwork
from rllib_pareto.traffic.task.records import FEED

SHORTEST_APPROACH = 50.0  # metres


def find_feeds(network: RoadNetwork, has_agent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`Control.feeds` and `Control.feed_starts`. `has_agent` flags the lanes that end at an agent."""
    arriving: dict[int, list[Link]] = defaultdict(list)
    for link in chain(*network.links) if network.splits_roads else ():
        if link.track not in network.turnarounds:
            arriving[link.end_lane].append(link)
    rows = sorted(
        (track, metres, lane)
        for lane in np.flatnonzero(has_agent).tolist()
        for track, metres in _feeders(lane, arriving, network.tracks["length"], has_agent).items()
    )
    starts = np.searchsorted([row[0] for row in rows], np.arange(len(network.tracks) + 1))
    return np.array([row[1:] for row in rows], FEED), starts


def _feeders(
    lane: int, arriving: dict[int, list[Link]], lengths: np.ndarray, has_agent: np.ndarray
) -> dict[int, float]:
    """Each with the metres from its end to the stop line. They follow the street, up to another stop line."""
    found: dict[int, float] = {}
    reached = [(lane, lengths[lane])]
    while reached:
        end_lane, metres = reached.pop()
        links = arriving[end_lane] if metres < SHORTEST_APPROACH else []
        for link in [link for link in links if link.rank == STRAIGHT] or links:
            found[link.track] = metres
            if not has_agent[link.lane] and link.lane not in found:
                found[link.lane] = metres + lengths[link.track]
                reached.append((link.lane, found[link.lane] + lengths[link.lane]))
    return found
