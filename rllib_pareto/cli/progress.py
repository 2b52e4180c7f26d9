"""A progress bar for a Tune run, or a line now and then where there is no terminal."""

import time
from typing import Any

from ray import tune
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from rllib_pareto.cli.experiments import STEPS, Experiment
from rllib_pareto.cli.resuming import folder_of
from rllib_pareto.cli.run_folder import write_failure
from rllib_pareto.cli.search import count_trials
from rllib_pareto.core.nested import flatten
from rllib_pareto.report.text import figure_text, hypervolume_name

_SECONDS_BETWEEN_LINES = 10
_NEARLY_DONE = 0.99  # until every trial has ended well and is saved


class ProgressBar(tune.Callback):
    """Tune pickles its callbacks before the run, so the display is made in `setup`."""

    def __init__(self, experiment: Experiment) -> None:
        self.name, self.stop, self.total = experiment.run, experiment.stop, count_trials(experiment)

    def setup(self, **info: Any) -> None:
        console = Console(stderr=True, markup=False, highlight=False)
        self._bar = Progress(
            TextColumn(self.name, markup=False),
            BarColumn(bar_width=10),  # leaves room for the hypervolume in 80 columns
            TaskProgressColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False),
            console=console,
            refresh_per_second=2,
            redirect_stdout=False,
            disable=not console.is_terminal,
        )
        self._task, self._last_line = self._bar.add_task("starting", total=1), -float("inf")
        self._bar.start()

    def _share_done(self, trial: Any, result: dict[str, Any]) -> float:
        if trial.status == trial.TERMINATED:
            return 1
        flat = flatten({key: value for key, value in result.items() if key != "config"})
        return min(
            1, max((flat.get(key, 0) / goal for key, goal in self.stop.items() if goal > 0), default=0)
        )

    def _show(self, results: dict[Any, dict[str, Any]], is_finished: bool = False) -> None:
        share = sum(self._share_done(trial, result) for trial, result in results.items()) / self.total
        share = 1 if is_finished else min(share, _NEARLY_DONE)
        best = max(
            (result.get("pareto", {}) for result in results.values()),
            key=lambda values: values.get("validation_hypervolume", values.get("hypervolume", 0)),
        )
        text = f"{sum(result.get(STEPS, 0) for result in results.values()):,.0f} steps"
        if self.total > 1:
            text += f", {sum(trial.is_finished() for trial in results)}/{self.total} trials"
        text += (
            f", {'best ' if self.total > 1 else ''}{hypervolume_name(best.get('hypervolume_is_approximate'))}"
        )
        text += f" {figure_text(best.get('hypervolume', 0))}"
        self._bar.update(self._task, completed=share, description=text)
        if self._bar.disable and time.monotonic() > self._last_line + _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            self._bar.console.print(f"{self.name} {share:4.0%}  {text}")

    def on_trial_result(self, iteration: int, trials: list, trial: Any, result: dict, **info: Any) -> None:
        self._show({each: result if each is trial else each.last_result for each in trials})

    def on_experiment_end(self, trials: list, **info: Any) -> None:
        self._last_line = -float("inf")
        if trials:
            ended = sum(trial.status == trial.TERMINATED for trial in trials)
            is_finished = ended >= self.total and not write_failure(folder_of(trials[0]))
            self._show({trial: trial.last_result for trial in trials}, is_finished)
        if not self._bar.disable:
            self._bar.stop()
