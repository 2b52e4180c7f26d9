"""Making an `env_config` work from another folder, or on another machine."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rllib_pareto.traffic.scenario import datasets
from rllib_pareto.traffic.scenario.base import as_list, as_path
from rllib_pareto.traffic.scenario.loading import load_scenario

FLOW_KEYS = ("flows", "validation_flows", "evaluation_flows")
_FILE_KEYS = ("roadnet", "flow", "additional")


def pack(env_config: Mapping[str, Any]) -> dict[str, Any]:
    """A copy with every file inlined as compressed text, for a machine that does not have them."""
    scenario, packed = load_scenario(env_config.get("scenario")), dict(env_config)

    def pack_flow(flow: Any) -> Any:
        if isinstance(flow, Mapping):
            return {**flow, "flow": pack_flow(flow["flow"])} if "flow" in flow else dict(flow)
        return None if flow is None else scenario.flow_document(flow).pack()

    if scenario.grid is None:
        packed["scenario"] = scenario.packed_files()
    return packed | {key: list(map(pack_flow, as_list(packed[key]))) for key in FLOW_KEYS if packed.get(key)}


def absolute(env_config: Mapping[str, Any], base_dir: str | os.PathLike[str]) -> dict[str, Any]:
    """A copy whose relative paths start from `base_dir`. Names that are not found there stay as they are."""
    base = Path(base_dir).absolute()

    def resolve(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: resolve(item) if key in _FILE_KEYS else item for key, item in value.items()}
        if isinstance(value, list | tuple):
            return list(map(resolve, value))
        if not isinstance(value, str | os.PathLike) or value in datasets.DATASETS:
            return value
        if isinstance(value, str) and "," in value and not (base / as_path(value)).exists():
            return ",".join(resolve(name) for name in value.split(",") if name)  # SUMO's route files
        return str(base / as_path(value) if (base / as_path(value)).exists() else value)

    resolved = {key: resolve(env_config[key]) for key in ("scenario", *FLOW_KEYS) if key in env_config}
    if env_config.get("replay"):
        resolved["replay"] = str(base / as_path(env_config["replay"]))
    return {**env_config, **resolved}
