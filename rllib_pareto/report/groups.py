"""Which trials make one run, and which runs make one row of a comparison."""

from collections import Counter
from collections.abc import Mapping, Sequence

from rllib_pareto.core.nested import flatten
from rllib_pareto.pareto.names import unknown_name
from rllib_pareto.report.trials import Trial

_WEIGHTS = "env_config/reward_weights"

Run = list[Trial]  # one trial, or those that differ only in their reward weights


def _settings(trial: Trial) -> dict[str, str]:
    flat = flatten(trial.config) | {"algorithm": trial.algorithm}
    return {key: f"{value:.6g}" if isinstance(value, float) else str(value) for key, value in flat.items()}


def _varied(settings: Sequence[Mapping[str, str]]) -> list[str]:
    keys = dict.fromkeys(key for each in settings for key in each if key not in ("seed", _WEIGHTS))
    return [key for key in keys if len({each.get(key) for each in settings}) > 1]


def group_runs(trials: Sequence[Trial], by: str | Sequence[str] | None) -> dict[str, list[Run]]:
    settings = [_settings(trial) for trial in trials]
    chosen = [key.replace(".", "/") for key in ([by] if isinstance(by, str) else by or ())]
    known = {key for each in settings for key in each}
    for key in set(chosen) - known:
        raise unknown_name("setting to compare by", key, sorted(known))
    own_keys = {
        name: ["algorithm", *_varied([each for each in settings if each["algorithm"] == name])]
        for name in {trial.algorithm for trial in trials}
    }
    groups: dict[str, dict[tuple[frozenset, int], Run]] = {}
    repeats: Counter[frozenset] = Counter()  # a repeat of the same settings is a run of its own
    for trial, own in zip(trials, settings, strict=True):
        keys = [key for key in chosen or own_keys[trial.algorithm] if key in own] or ["algorithm"]
        name = " ".join(own[key] if key == "algorithm" else f"{key}={own[key]}" for key in keys)
        repeats[whole := frozenset(own.items())] += 1
        run = frozenset(pair for pair in whole if pair[0] != _WEIGHTS), repeats[whole]
        groups.setdefault(name, {}).setdefault(run, []).append(trial)
    return {name: list(runs.values()) for name, runs in groups.items()}
