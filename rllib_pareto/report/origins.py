"""Where a point came from: what to call it, and the lines that run it."""

import shlex
from collections.abc import Sequence

import msgspec

from rllib_pareto.report.trials import Trial

_EXPORT_TO_ONNX = ("PDQN", "DeepMOSARSA", "ParetoES", "ParetoActorCritic", "Envelope")


class Origin(msgspec.Struct):
    """Shared by a trial's points. A snippet is a list of parts, between which a point's row goes."""

    description: str
    snippets: dict[str, list[str]] = {}


def trial_names(trials: Sequence[Trial]) -> list[str]:
    """For trials of one algorithm. Their seeds tell them apart if they can, and else their order does."""
    algorithm, seeds = trials[0].algorithm, [trial.config.get("seed") for trial in trials]
    if len(trials) == 1:
        return [algorithm]
    if None not in seeds and len(set(map(str, seeds))) == len(trials):
        return [f"{algorithm} seed {seed}" for seed in seeds]
    return [f"{algorithm} trial {number}" for number in range(1, len(trials) + 1)]


def trial_origin(trial: Trial) -> Origin:
    path, snippets = str(trial.checkpoint), {}
    if trial.saved_front:
        command = f"rllib-pareto run {shlex.quote(path)} --index "
        snippets["Python"] = [f"agent = rllib_pareto.load_policy({path!r}).select(index=", ")"]
        snippets["Shell"] = [command, ""]
        if trial.algorithm in _EXPORT_TO_ONNX:
            snippets["ONNX"] = [command, " --onnx policy.onnx"]
    elif trial.checkpoint:
        snippets["Python"] = [f"algorithm = Algorithm.from_checkpoint({path!r})"]
    return Origin(f"Learned in {trial.env_steps:,} env steps, in {trial.folder.name}.", snippets)
