"""Starting Ray so that it talks to this machine alone."""

import contextlib
import logging
import os
from collections.abc import Iterator
from typing import Any

import ray

from rllib_pareto.rllib.runtime import private

_OFFLINE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite the name, 0 means loopback on Linux too
}


@contextlib.contextmanager
def staying_local() -> Iterator[None]:
    """Ray nodes started inside this block listen on loopback and contact no other machine."""
    private.use_loopback_address()
    os.environ.update(_OFFLINE)
    with private.without_dashboard_process():
        yield


def local_ray(address: str | None = None, **options: Any) -> Any:
    """Start Ray on loopback only, or join the cluster that `address` or RAY_ADDRESS names.

    `options` go to `ray.init`. The result shuts Ray down at the end of a `with` block. If Ray is already
    running it is left as it is.
    """
    if ray.is_initialized():
        return contextlib.nullcontext()
    options = {"logging_level": logging.ERROR} | options
    address = address or os.environ.get("RAY_ADDRESS")
    if address and address != "local":
        return ray.init(address=address, **options)
    if options.pop("include_dashboard", False):
        raise ValueError(
            "Ray's dashboard contacts other machines, so local_ray has none. Use ray.init for it."
        )
    with staying_local():
        return ray.init(address="local", include_dashboard=False, **options)
