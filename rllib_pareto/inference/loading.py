"""Opening exports, and running them on an env."""

import contextlib
import dataclasses
import pkgutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rllib_pareto import registry
from rllib_pareto.core.model import Model, ModelSpec
from rllib_pareto.evaluation.solution import Solution
from rllib_pareto.inference import export, pretrained
from rllib_pareto.inference.agent import Agent

IF_TRUSTED = "If you trust the file, pass allow_imports=True (--allow-imports)."


@contextlib.contextmanager
def _local_folder(source: Any) -> Iterator[Path]:
    if source is None:
        raise ValueError(
            "There is no checkpoint. Pass checkpoint_at_end=True, and a metric and mode, to tune.run."
        )
    source = getattr(
        source, "checkpoint", pretrained.resolved(source)
    )  # what algo.save() returns, or a Tune Result
    if not hasattr(source, "filesystem") and "://" not in str(source):
        path = Path(source).expanduser()
        yield path.parent if path.name == export.MANIFEST else path
        return
    from rllib_pareto.core.storage import Location  # pyarrow is slow to import

    location = Location.of(source) if isinstance(source, str) else Location(source.filesystem, source.path)
    if location.is_local:
        yield Path(location.path)
        return
    with tempfile.TemporaryDirectory() as local:
        for file in filter(lambda file: export.is_part(file.name), location.children()):
            Path(local, file.name).write_bytes(file.read())
        yield Path(local)


def read_export(source: Any) -> tuple[Solution, export.Choice | None]:
    """From a folder, a URI or a Tune Checkpoint. To run its policies, use `load_solution`."""
    with _local_folder(source) as folder:
        return export.read(folder)


def own_class(path: str, base: type, allow_imports: bool) -> Any:
    """A user's class that an export names. No other class ever stands in for it."""
    if found := registry.registered_class(path):
        return found
    if not allow_imports:
        raise ValueError(
            f"This policy needs the class {path!r}, and importing it runs code. Import its algorithm "
            f"yourself and pass it to register_algorithm. {IF_TRUSTED}"
        )
    try:
        imported = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(
            f"This policy needs the class {path!r}, which cannot be imported: {error}"
        ) from error
    if not (isinstance(imported, type) and issubclass(imported, base)):
        raise ValueError(f"This policy needs the class {path!r}, but that is not a {base.__name__}.")
    return imported


def _runnable(spec: ModelSpec, allow_imports: bool) -> ModelSpec:
    if (encoder := spec.settings.get("encoder")) and not allow_imports:
        raise ValueError(f"This policy's encoder is {encoder!r}, and importing it runs code. {IF_TRUSTED}")
    if spec.name in registry.MODELS:
        return spec
    return dataclasses.replace(spec, model=own_class(spec.name, Model, allow_imports))


def load_solution(source: Any, allow_imports: bool = False) -> tuple[Solution, export.Choice | None]:
    solution, choice = read_export(source)
    specs = {module_id: _runnable(spec, allow_imports) for module_id, spec in solution.run.specs.items()}
    solution.run = dataclasses.replace(solution.run, specs=specs, is_trusted=allow_imports)
    return solution, choice


def load_agent(source: Any, allow_imports: bool = False) -> Agent:
    """An agent that `Agent.save` wrote. It imports no Ray, and torch only for a network."""
    solution, choice = load_solution(source, allow_imports)
    if choice is None:
        raise ValueError(
            f"{source} holds a whole front, not a chosen trade-off: use load_policy(...).select(...)."
        )
    return Agent(solution, choice)
