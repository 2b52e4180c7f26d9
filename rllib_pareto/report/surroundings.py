"""What a report shows beside a front: the env it ran on, its agents, and any known front."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rllib_pareto.envs import catalogue
from rllib_pareto.envs.adapters import EnvAdapter
from rllib_pareto.envs.creation import make_adapter
from rllib_pareto.evaluation.solution import Solution
from rllib_pareto.inference.agent import Agent, choose
from rllib_pareto.inference.loading import load_solution
from rllib_pareto.inference.scoring import own_env
from rllib_pareto.report.merging import Source
from rllib_pareto.report.trials import Trial
from rllib_pareto.report.yardsticks import known_points


def open_env(trials: Sequence[Trial], allow_imports: bool) -> EnvAdapter:
    """The env on which the trials' fronts were scored."""
    for trial in trials:
        if trial.checkpoint and trial.saved_front:
            return own_env(load_solution(trial.checkpoint, allow_imports)[0].run)
    trial = trials[0]
    if trial.env not in catalogue.builtin_names():
        raise ValueError(f"No checkpoint says how to build the env {trial.env!r}.")
    env = make_adapter(trial.env, catalogue.config_files(trial.env).without_outputs(trial.env_config))
    env.use_stream("evaluation")
    return env


class Agents:
    """Those of merged points. Each export is read once."""

    def __init__(self, allow_imports: bool) -> None:
        self._allow_imports = allow_imports
        self._solutions: dict[str, Solution] = {}

    def of(self, source: Source) -> Agent:
        if (key := str(source.trial.checkpoint)) not in self._solutions:
            self._solutions[key] = load_solution(source.trial.checkpoint, self._allow_imports)[0]
        return Agent(self._solutions[key], choose(self._solutions[key], index=source.row))


def known_front(
    trials: Sequence[Trial], env: EnvAdapter | None, given: Any, discounted: bool | None
) -> np.ndarray | None:
    """The one given, else the one in a trial's config, else the one that the env lists."""
    if given is None:
        listed = (trial.config.get("reference_front") for trial in trials)
        given = next((points for points in listed if isinstance(points, list)), None)
    if given is None and env and callable(own := env.attribute("pareto_front")):
        given = own(gamma=trials[0].gamma if discounted else 1.0)
    return known_points(given, trials[0].front.objectives, discounted)
