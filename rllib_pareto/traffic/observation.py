"""The public names for reading a `lanes` observation."""

from rllib_pareto.traffic.task.observations import SECONDS_PER_UNIT, VEHICLES_PER_UNIT, Layout, Parts, split

__all__ = ["SECONDS_PER_UNIT", "VEHICLES_PER_UNIT", "Layout", "Parts", "split"]
