"""The stretch of road that feeds each movement.

Real networks cut an approach into many short lanes, so the lanes at the stop line alone show little of it.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from rllib_pareto.traffic.compiler import record
from rllib_pareto.traffic.network.roads import RoadNetwork
from rllib_pareto.traffic.task.records import Control

SHARE = record("share", "track")
_LONGEST_ZONE = 400.0  # metres
_NEIGHBOUR_FADE = 150.0  # metres over which a neighbour's traffic counts e times less


class Shares(NamedTuple):
    """For movement i of all agents' in turn, `rows[starts[i]:starts[i + 1]]`."""

    starts: np.ndarray
    rows: np.ndarray  # of SHARE


class Zones(NamedTuple):
    """Detectors cannot tell where a vehicle will turn, so a lane's traffic is split evenly over its links."""

    offsets: np.ndarray  # (lanes,): metres from a lane's end to the next stop line of an agent
    lanes: Shares  # the lanes of each movement's zone
    neighbours: Shares  # the links through which other agents let traffic into it


def _shares(matrix: sparse.csr_array) -> Shares:
    matrix.sort_indices()
    rows = np.zeros(matrix.nnz, SHARE)
    rows["share"], rows["track"] = matrix.data, matrix.indices
    return Shares(matrix.indptr.astype(np.int64), rows)


def _start_lanes(control: Control) -> sparse.csr_array:
    """(movements, lanes). Movements that start from the same lane share it."""
    movements = control.movements.ravel()
    ends = movements[["first_lane", "first_exit"]].tolist()
    lanes = np.concatenate([control.movement_lanes[first:end] for first, end in ends])
    rows = np.repeat(np.arange(len(movements)), movements["first_exit"] - movements["first_lane"])
    shape = len(movements), len(control.meters)
    return sparse.csr_array((1 / np.bincount(lanes)[lanes], (rows, lanes)), shape)


def build_zones(network: RoadNetwork, control: Control) -> Zones:
    count, tracks = network.lane_count, network.tracks
    links = np.setdiff1d(np.arange(count, len(tracks)), list(network.turnarounds))  # few vehicles turn round
    starts, ends = (tracks[field][links].astype(int) for field in ("lane", "end_lane"))
    shares = 1 / np.bincount(starts)[starts]
    has_agent = control.meters["agent"] < len(control.greens)

    is_open = ~has_agent[starts]
    lengths = tracks["length"][links] + tracks["length"][ends]
    upstream = sparse.csr_array((lengths[is_open], (ends[is_open], starts[is_open])), (count, count))
    offsets = dijkstra(upstream, indices=np.flatnonzero(has_agent), min_only=True, limit=_LONGEST_ZONE)

    # Each step leads farther from a stop line, so a loop in the network cannot be followed for ever.
    is_step = is_open & (offsets[starts] > offsets[ends]) & np.isfinite(offsets[starts])
    step = sparse.csr_array((shares[is_step], (ends[is_step], starts[is_step])), (count, count))
    zones = reached = _start_lanes(control)
    while (reached := reached @ step).nnz:
        zones = zones + reached

    distances = offsets[ends] + tracks["length"][ends]
    is_gate = ~is_open & (distances <= _LONGEST_ZONE)
    weights = shares[is_gate] * np.exp(-distances[is_gate] / _NEIGHBOUR_FADE)
    gates = sparse.csr_array((weights, (ends[is_gate], links[is_gate])), (count, len(tracks)))
    return Zones(offsets, _shares(zones), _shares(zones @ gates))
