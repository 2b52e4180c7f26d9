"""What an env's config says about files. The base class serves envs that name none."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any


class ConfigFiles:
    inputs: tuple[str, ...] = ()  # the keys that may name files to read
    outputs: tuple[str, ...] = ()  # and to write

    def locate(self, env_config: Mapping[str, Any], folder: Path) -> dict[str, Any]:
        """A copy whose relative paths start from `folder`."""
        return dict(env_config)

    def pack(self, env_config: Mapping[str, Any]) -> dict[str, Any]:
        """A copy that holds the files' content, for a machine that lacks them."""
        return dict(env_config)

    def override(self, env_config: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
        return {**env_config, **changes}

    def without_outputs(self, env_config: Mapping[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in env_config.items() if key not in self.outputs}
