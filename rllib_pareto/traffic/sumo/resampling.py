"""Unseen demand at the rates of SUMO's route files."""

from contextlib import suppress
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from rllib_pareto.traffic.files.documents import Document
from rllib_pareto.traffic.network.resampling import resampled_times
from rllib_pareto.traffic.sumo.demand import SumoDemand
from rllib_pareto.traffic.sumo.inputs import roots, seconds_of

_TIMED = ("vehicle", "trip", "flow", "person", "personFlow", "container", "containerFlow", "interval")


def _time(element: Element, key: str) -> float | None:
    """None if it is absent, or a word such as `triggered`."""
    with suppress(ValueError):
        return seconds_of(element.get(key, ""))
    return None


def start_of(element: Element) -> float | None:
    return _time(element, "depart" if "depart" in element.attrib else "begin")


def _keeps_timetable(element: Element) -> bool:
    return "line" in element.attrib or any("until" in stop.attrib for stop in element.iter("stop"))


def _make_poisson(flow: Element, begin: float) -> None:
    """A flow of evenly spaced vehicles gets random gaps with the same mean. SUMO's seed draws them."""
    hourly = flow.get("vehsPerHour", flow.get("perHour"))
    start, end = _time(flow, "begin"), _time(flow, "end")
    span = None if end is None else end - (begin if start is None else start)
    if hourly:
        rate = float(hourly) / 3600
    elif period := _time(flow, "period"):
        rate = 1 / period
    elif span and not flow.attrib.keys() & {"period", "probability"}:
        rate = int(flow.attrib.pop("number", 0)) / span
        flow.attrib |= {} if rate else {"number": "0"}
    else:
        return
    if rate:
        for key in ("vehsPerHour", "perHour"):
            flow.attrib.pop(key, None)
        flow.set("period", f"exp({rate:.12f})")


class ResampledRoutes:
    """Each listed vehicle gets a new time within its own five minutes. Timetables stay as they are."""

    def __init__(self, demand: SumoDemand, begin: float, seconds: int) -> None:
        self._demand, self._begin, self._seconds = demand, begin, seconds
        self._elements: list[Element] = []
        times = []
        for root in roots(demand.document):
            time = begin
            for element in root:
                start = start_of(element)
                time = time if start is None else start
                self._elements.append(element)
                times.append(time if element.tag in _TIMED else -np.inf)  # definitions come first
            for flow in root.iter("flow"):
                if not _keeps_timetable(flow):
                    _make_poisson(flow, begin)
        self._times = np.array(times)
        is_free = [
            each.tag in ("vehicle", "trip") and start_of(each) is not None and not _keeps_timetable(each)
            for each in self._elements
        ]
        is_due = (self._times >= begin) & (self._times < begin + seconds)
        self._moved = np.flatnonzero(np.array(is_free, bool) & is_due)

    def draw(self, random: np.random.Generator) -> SumoDemand:
        times, moved = self._times.copy(), self._moved
        times[moved] = self._begin + resampled_times(
            (times[moved] - self._begin).astype(int), random, self._seconds
        )
        for index, time in zip(moved.tolist(), times[moved].tolist(), strict=True):
            self._elements[index].set("depart", str(time))
        root = Element("routes")
        root.extend([self._elements[index] for index in np.argsort(times, kind="stable")])
        name = f"fresh traffic from {self._demand.name}"
        return self._demand.with_routes(Document(name, ElementTree.tostring(root)))
