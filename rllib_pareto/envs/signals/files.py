"""The parts of a traffic `env_config` that name files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rllib_pareto.envs.config_files import ConfigFiles
from rllib_pareto.traffic import scenario


class ScenarioFiles(ConfigFiles):
    inputs = ("scenario", *scenario.FLOW_KEYS)
    outputs = ("replay",)

    def locate(self, env_config: Mapping[str, Any], folder: Path) -> dict[str, Any]:
        return scenario.absolute(env_config, folder)

    def pack(self, env_config: Mapping[str, Any]) -> dict[str, Any]:
        return scenario.pack(env_config)

    def override(self, env_config: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
        """New traffic replaces all the old, or the old evaluation flows would run in its place.

        New `flows` are run exactly, and not drawn from.
        """
        dropped = scenario.FLOW_KEYS if changes.keys() & {"scenario", "flows"} else ()
        scored = {"evaluation_flows": changes["flows"]} if "flows" in changes else {}
        return (
            {key: value for key, value in env_config.items() if key not in dropped} | scored | dict(changes)
        )
