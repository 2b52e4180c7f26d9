"""Everything that the report says about one task, as plain data for the page."""

import base64
import io
import json
import shlex
from collections.abc import Sequence
from typing import Any

import numpy as np

from rllib_pareto.envs.adapters import EnvAdapter
from rllib_pareto.evaluation.solution import Solution
from rllib_pareto.inference.agent import Agent, choose
from rllib_pareto.inference.loading import load_solution
from rllib_pareto.inference.scoring import evaluate, own_env
from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.indicators import hypervolume, hypervolume_is_approximate, non_dominated
from rllib_pareto.pareto.selection import best_row
from rllib_pareto.pareto.units import figures, shared_axes
from rllib_pareto.report import charts, traffic
from rllib_pareto.report.action_map import has_action_map, has_sea_map, plot_action_map
from rllib_pareto.report.comparison import compare_trials
from rllib_pareto.report.merging import Source, headline_row, merge
from rllib_pareto.report.surroundings import known_front, open_env
from rllib_pareto.report.text import figure_text, hypervolume_name, measure_text, scored_on, steps_name
from rllib_pareto.report.trials import Trial
from rllib_pareto.report.yardsticks import Yardsticks, outside_fronts, uses_discounted


class Section:
    """A "choice" is a point that can be clicked: each algorithm's merged front, then the baselines."""

    def __init__(self, trials: Sequence[Trial], asked: Yardsticks, replays: int, allow_imports: bool) -> None:
        self.trials, self.allow_imports = trials, allow_imports
        self.notes = [note for trial in trials for note in trial.notes]
        self._solutions: dict[str, Solution] = {}
        self.env: EnvAdapter | None = None
        try:
            self.env = open_env(trials, allow_imports)
        except (ValueError, OSError) as error:
            self.notes.append(
                f"Baselines, replays and maps are left out, since the env cannot be built: {error}"
            )
        self.task = self.env.attribute("task") if self.env and trials[0].is_traffic else None
        known = known_front(trials, self.env, asked.reference_front, asked.discounted)
        # One chart holds the learned and the known points, so all of the section uses one kind of return.
        self.discounted = uses_discounted(trials, known, asked.discounted)
        self.known = None if known is None else non_dominated(known)
        others = outside_fronts(trials, known, asked)
        settled = asked._replace(reference_front=known, discounted=self.discounted, others=others)
        self.comparison = compare_trials(trials, asked=settled)
        self.merged = {
            name: self._merge([trial for trial in trials if trial.algorithm == name])
            for name in dict.fromkeys(trial.algorithm for trial in trials)
        }
        self.learned = Front.concatenate([front for front, _ in self.merged.values()])
        self.sources = [source for _, sources in self.merged.values() for source in sources]
        if self.discounted:
            cause = "" if asked.discounted else ", as the known front's are"
            omitted = " The classical controllers have no discount, and are left out." if self.task else ""
            self.notes.append(f"Returns are discounted by {trials[0].gamma:g}{cause}.{omitted}")
        self.rules = traffic.baselines(self.task) if self.task and not self.discounted else None
        self.baselines = self.rules.front if self.rules else None
        self.axes = shared_axes([each.front for each in self._series()])
        metric = trials[0].headline_metric
        self.metric = metric if metric in self.learned.metrics.names else None
        self.first = headline_row(self.learned, self.metric) if self.metric else self._most_balanced()
        self.clips = self._clips(replays) if self.task and replays else {}

    def _merge(self, trials: Sequence[Trial]) -> tuple[Front, list[Source]]:
        front, sources = merge(trials)
        return front.as_discounted() if self.discounted else front, sources

    def _most_balanced(self) -> int:
        front = self.learned.for_picking
        return best_row(front, target=front.points.max(axis=0))

    def _solution(self, trial: Trial) -> Solution:
        assert trial.checkpoint is not None
        if (key := str(trial.checkpoint)) not in self._solutions:
            self._solutions[key] = load_solution(trial.checkpoint, self.allow_imports)[0]
        return self._solutions[key]

    def _clip(self, source: Source) -> dict[str, Any]:
        solution = self._solution(source.trial)
        agent = Agent(solution, choose(solution, index=source.row))
        env = own_env(solution.run)  # trials may observe the same task differently
        return traffic.clip(env.attribute("task"), lambda: evaluate(agent, env, episodes=1))

    def _clips(self, most: int) -> dict[int, dict[str, Any]]:
        runnable = [i for i, source in enumerate(self.sources) if source.trial.saved_front]
        spread = [runnable[round(i)] for i in np.linspace(0, len(runnable) - 1, min(most, len(runnable)))]
        chosen = list(dict.fromkeys([self.first, *spread] if self.first in runnable else spread))[:most]
        clips = {i: self._clip(self.sources[i]) for i in chosen}
        assert self.task is not None
        for i, rule in enumerate(self.rules.controllers.values() if self.rules else (), len(self.sources)):
            clips[i] = traffic.baseline_clip(self.task, rule)
        return clips

    def _values(self, front: Front, row: int) -> list[list[str]]:
        shown = figures(front.take([row]), self.axes)
        values = [
            [axis.column, measure_text(value, error, axis.unit)]
            for axis, value, error in zip(self.axes, shown.values[0], shown.stderr[0], strict=True)
        ]
        is_traffic, listed = self.trials[0].is_traffic, {axis.column for axis in self.axes}
        for name, value in front.metrics[row].items():
            if front.metric_column(name) not in listed and (not is_traffic or name in traffic.PAGE_METRICS):
                unit = traffic.UNITS.get(name, "") if is_traffic else ""
                values.append([name, measure_text(value, 0, unit)])
        return values

    def _choices(self) -> list[dict[str, Any]]:
        choices: list[dict[str, Any]] = []
        for i, (trial, row) in enumerate(self.sources):
            choice = {"name": f"{trial.algorithm}, point {row}", "values": self._values(self.learned, i)}
            path = self.learned.labels[i]
            if trial.saved_front:
                choice["python"] = f"agent = rllib_pareto.load_policy({path!r}).select(index={row})"
                choice["shell"] = f"rllib-pareto run {shlex.quote(path)} --index {row}"
            elif trial.checkpoint:
                choice["python"] = f"algorithm = Algorithm.from_checkpoint({path!r})"
            choices.append(choice)
        if self.baselines:
            for row, name in enumerate(self.baselines.labels):
                choices.append({"name": name, "values": self._values(self.baselines, row)})
        return [choice | {"clip": self.clips.get(i)} for i, choice in enumerate(choices)]

    def _series(self) -> list[charts.Series]:
        series, count = [], 0
        if self.known is not None:
            series.append(charts.Series("known front", "known", Front(self.known, self.learned.objectives)))
        named = [(name, "learned", front) for name, (front, _) in self.merged.items()]
        for name, kind, front in named + (
            [("classical", "baseline", self.baselines)] if self.baselines else []
        ):
            series.append(charts.Series(name, kind, front, range(count, count + len(front))))
            count += len(front)
        for name in self.comparison.others:
            merged = Front.concatenate(self.comparison.fronts[name]).non_dominated()
            series.append(charts.Series(name, "outside", merged))
        return series

    def _hypervolume(self, points: np.ndarray) -> tuple[float, bool]:
        """With whether it is an estimate."""
        reference = self.comparison.ref_point
        return hypervolume(points, reference), hypervolume_is_approximate(points, reference)

    def _levels(self) -> dict[str, float]:
        name, points = (
            ("classical, together", self.baselines.points) if self.baselines else ("known front", self.known)
        )
        if points is None:
            return {}
        volume, is_approximate = self._hypervolume(points)
        return {f"{name} (approximate)" if is_approximate else name: volume}

    def _headlines(self) -> list[tuple[str, str]]:
        best, _ = self._merge(self.trials)
        volume, is_approximate = self._hypervolume(best.points)
        headlines = [
            (str(len(best)), "trade-offs on the front"),
            (figure_text(volume), f"{hypervolume_name(is_approximate)} of all runs together"),
        ]
        if self.known is not None:
            reached = (best.points[:, None] >= self.known - 1e-5 * np.abs(self.known)).all(axis=2).any(axis=0)
            headlines.append((f"{reached.sum()} of {len(reached)}", "known points reached"))
        if self.metric is None:
            return headlines
        # The metric is no objective, so its best point may be one that another algorithm's dominates.
        figure = self.learned.metrics[self.metric][self.first]
        if self.baselines:
            return headlines + traffic.headlines(best, figure, self.baselines)
        return [*headlines, (figure_text(figure), f"best {self.metric}")]

    def _protocol(self) -> list[tuple[str, str]]:
        def listed(values: Any) -> str:
            return ", ".join(dict.fromkeys(map(str, values)))

        first, episodes = self.trials[0], sorted({trial.episodes for trial in self.trials if trial.episodes})
        reference = zip(self.learned.objectives, self.comparison.ref_point, strict=True)
        kind = "discounted" if self.discounted else "undiscounted"
        plain = [
            f"{name} as {axis.column}"
            for name, axis in zip(self.learned.objectives, self.axes, strict=True)
            if axis.is_plain
        ]
        units = f" They are shown in plain units, where less is better: {', '.join(plain)}." if plain else ""
        protocol = [
            ("Points", f"Mean {kind} returns of greedy episodes. Every objective is maximised.{units}"),
            ("Scored on", scored_on(self.learned)),
            ("Episodes per point", listed(episodes) or "not recorded"),
            (
                "Reference point" + ", in returns" * bool(plain),
                ", ".join(f"{name} {figure_text(value)}" for name, value in reference),
            ),
            ("Training gamma", listed(trial.gamma for trial in self.trials)),
            ("Seeds", listed(trial.config.get("seed", "not recorded") for trial in self.trials)),
        ]
        if first.is_traffic:
            protocol.append(traffic.protocol(first.env_config))
        if first.env_config:
            protocol.append(("env_config", json.dumps(first.env_config, ensure_ascii=False)[:1_000]))
        return protocol

    def _action_maps(self) -> list[dict[str, str]]:
        maps = []
        for name, (_, sources) in self.merged.items():
            trial = sources[0].trial
            if not (self.env and trial.saved_front and has_sea_map(self.env.env)):
                continue
            if has_action_map(model := next(iter(self._solution(trial).models(0).values()))):
                image = io.BytesIO()
                plot_action_map(model, self.env.env).savefig(image, format="svg")
                maps.append({"name": name, "svg": base64.b64encode(image.getvalue()).decode()})
        return maps

    def to_data(self) -> dict[str, Any]:
        summary = self.comparison.summary()
        x_title = steps_name(self.comparison.counts_picking)
        y_title = hypervolume_name(self.comparison.hypervolume_is_approximate)
        return {
            "title": self.trials[0].env,
            "subtitle": f"{', '.join(self.merged)} on {', '.join(self.learned.objectives)}",
            "notes": self.notes,
            "headlines": self._headlines(),
            "scored_on": scored_on(self.learned),
            "indicators": {"columns": list(summary), "rows": summary.to_numpy().tolist()},
            "caption": self.comparison.caption,
            "protocol": self._protocol(),
            "action_maps": self._action_maps(),
            "interactive": {
                "fronts": charts.front_charts(self._series(), self.axes),
                "curves": charts.curves_chart(
                    self.comparison.curves, self._levels(), self.comparison.levels, x_title, y_title
                ),
                "choices": self._choices(),
                "first": self.first,
                "map": self.task.geometry() if self.task and self.clips else None,
            },
        }
