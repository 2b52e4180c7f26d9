"""Everything that the report says about one task, as plain data for the page."""

import base64
import functools
import io
import json
import shlex
from collections.abc import Sequence
from typing import Any

import numpy as np

from rllib_pareto.core.process import one_torch_thread
from rllib_pareto.envs.adapters import Columns
from rllib_pareto.evaluation.rollouts import play
from rllib_pareto.inference.loading import load_policy, own_env
from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.indicators import hypervolume
from rllib_pareto.pareto.selection import best_row
from rllib_pareto.report import charts
from rllib_pareto.report.action_map import has_action_map, plot_action_map
from rllib_pareto.report.comparison import compare_trials, error_text, figure_text
from rllib_pareto.report.merging import Source, merge
from rllib_pareto.report.replays import record_clip
from rllib_pareto.report.surroundings import known_front, open_env
from rllib_pareto.report.trials import Trial, as_checkpoint
from rllib_pareto.rllib.policy import ParetoPolicy
from rllib_pareto.traffic import baselines
from rllib_pareto.traffic.controllers import make_controller

_YARDSTICK = "max_pressure"
_UNITS = {"travel_time": "s", "longest_wait": "s", "p95_wait": "s", "approach_time": "s", "fuel": "l"}
_TRAFFIC_METRICS = ("travel_time", "longest_wait", "mean_queue", "stops_per_trip", "finished", "fuel")


class Section:
    """A "choice" is a point that can be clicked: each algorithm's merged front, then the baselines."""

    def __init__(
        self, trials: Sequence[Trial], reference_front: Any, replays: int, allow_imports: bool
    ) -> None:
        self.trials, self.allow_imports = trials, allow_imports
        self.notes: list[str] = []
        self._policies: dict[str, ParetoPolicy] = {}
        self.env: Columns | None = None
        try:
            self.env = open_env(trials, allow_imports)
        except (ValueError, OSError) as error:
            self.notes.append(
                f"Baselines, replays and maps are left out, since the env cannot be built: {error}"
            )
        self.task = self.env.task if self.env else None
        self.known = known_front(trials, self.env, reference_front)
        self.comparison = compare_trials(trials, reference_front=self.known)
        self.merged = {
            name: merge([trial for trial in trials if trial.algorithm == name])
            for name in dict.fromkeys(trial.algorithm for trial in trials)
        }
        self.learned = Front.concatenate([front for front, _ in self.merged.values()])
        self.sources = [source for _, sources in self.merged.values() for source in sources]
        self.baselines = baselines.evaluate_controllers(self.task) if self.task else None
        self.first = best_row(self.learned, minimize="travel_time") if self.task else self._most_balanced()
        self.clips = self._clips(replays) if self.task and replays else {}

    def _most_balanced(self) -> int:
        return best_row(self.learned, target=self.learned.points.max(axis=0))

    def _policy(self, trial: Trial) -> ParetoPolicy:
        assert trial.checkpoint is not None
        if (key := str(trial.checkpoint)) not in self._policies:
            self._policies[key] = load_policy(as_checkpoint(trial.checkpoint), self.allow_imports)
        return self._policies[key]

    def _clip(self, source: Source) -> dict[str, Any]:
        solution = self._policy(source.trial).solution
        env = own_env(solution.origin)  # trials may observe the same task differently
        crew = solution.crew(source.row, env.agents)
        with one_torch_thread():
            return record_clip(env.task, lambda: play(env, crew, 0, source.trial.gamma))

    def _clips(self, most: int) -> dict[int, dict[str, Any]]:
        runnable = [i for i, source in enumerate(self.sources) if source.trial.saved_front]
        spread = [runnable[round(i)] for i in np.linspace(0, len(runnable) - 1, min(most, len(runnable)))]
        chosen = list(dict.fromkeys([self.first, *spread] if self.first in runnable else spread))[:most]
        clips = {i: self._clip(self.sources[i]) for i in chosen}
        assert self.task is not None and self.baselines is not None
        for i, name in enumerate(self.baselines.labels, len(self.sources)):
            episode = functools.partial(baselines.run_episode, self.task, make_controller(name))
            clips[i] = record_clip(self.task, episode)
        return clips

    def _values(self, front: Front, row: int) -> list[list[str]]:
        values = [
            [name, figure_text(value) + (f" ± {error_text(error)}" if error else "")]
            for name, value, error in zip(front.objectives, front.points[row], front.stderr[row], strict=True)
        ]
        for name, value in front.metrics[row].items():
            if not self.task or name in _TRAFFIC_METRICS:
                values.append(
                    [name, f"{figure_text(value)} {_UNITS.get(name, '') if self.task else ''}".strip()]
                )
        return values

    def _choices(self) -> list[dict[str, Any]]:
        choices: list[dict[str, Any]] = []
        for i, (trial, row) in enumerate(self.sources):
            choice = {"name": f"{trial.algorithm}, point {row}", "values": self._values(self.learned, i)}
            path = self.learned.labels[i]
            if trial.saved_front:
                choice["python"] = f"agent = rllib_pareto.load_policy({json.dumps(path)}).select(index={row})"
                choice["shell"] = f"rllib-pareto run {shlex.quote(path)} --index {row}"
            elif trial.checkpoint:
                choice["python"] = f"algorithm = Algorithm.from_checkpoint({json.dumps(path)})"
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
        return series

    def _levels(self) -> dict[str, float]:
        if self.baselines:
            return {"classical, together": hypervolume(self.baselines.points, self.comparison.ref_point)}
        return (
            {} if self.known is None else {"known front": hypervolume(self.known, self.comparison.ref_point)}
        )

    def _headlines(self) -> list[tuple[str, str]]:
        best = self.learned.non_dominated()
        headlines = [
            (str(len(best)), "trade-offs on the front"),
            (
                figure_text(hypervolume(best.points, self.comparison.ref_point)),
                "hypervolume of all runs together",
            ),
        ]
        if self.known is not None:
            reached = (best.points[:, None] >= self.known - 1e-5 * np.abs(self.known)).all(axis=2).any(axis=0)
            headlines.append((f"{reached.sum()} of {len(reached)}", "known points reached"))
        if self.baselines:
            rule = self.baselines.take([self.baselines.labels.index(_YARDSTICK)])
            better = (best.points >= rule.points).all(axis=1) & (best.points > rule.points).any(axis=1)
            ours, theirs = np.nanmin(best.metrics["travel_time"]), rule.metrics["travel_time"][0]
            headlines.append((f"{better.sum()} of {len(best)}", f"points dominate {_YARDSTICK}"))
            headlines.append(
                (f"{ours:.1f} s", f"best travel time; {_YARDSTICK} has {theirs:.1f}\N{NO-BREAK SPACE}s")
            )
        return headlines

    def _protocol(self) -> list[tuple[str, str]]:
        def listed(values: Any) -> str:
            return ", ".join(dict.fromkeys(map(str, values)))

        first, episodes = self.trials[0], sorted({trial.episodes for trial in self.trials if trial.episodes})
        reference = zip(self.learned.objectives, self.comparison.ref_point, strict=True)
        protocol = [
            (
                "Points",
                "Mean undiscounted returns of executed greedy episodes. Every objective is maximised.",
            ),
            ("Episodes per point", listed(episodes) or "not recorded"),
            ("Reference point", ", ".join(f"{name} {figure_text(value)}" for name, value in reference)),
            ("Training gamma", listed(trial.gamma for trial in self.trials)),
            ("Seeds", listed(trial.config.get("seed", "not recorded") for trial in self.trials)),
        ]
        if self.task:
            scored, trained = (first.env_config.get(key) for key in ("evaluation_flows", "flows"))
            scored, trained = (
                each if isinstance(each, list) else [each] for each in (scored or trained, trained)
            )
            is_held_out = not any(flow in trained for flow in scored)
            traffic = "flows that were not trained on" if is_held_out else "traffic that was also trained on"
            protocol.append(("Scored on", f"{traffic}; the same episodes chose the points"))
        if first.env_config:
            protocol.append(("env_config", json.dumps(first.env_config, ensure_ascii=False)[:1_000]))
        return protocol

    def _action_maps(self) -> list[dict[str, str]]:
        maps = []
        for name, (_, sources) in self.merged.items():
            trial = sources[0].trial
            if self.env and trial.saved_front and has_action_map(self._policy(trial).module, self.env.env):
                image = io.BytesIO()
                plot_action_map(self._policy(trial).module, self.env.env).savefig(image, format="svg")
                maps.append({"name": name, "svg": base64.b64encode(image.getvalue()).decode()})
        return maps

    def to_data(self) -> dict[str, Any]:
        summary = self.comparison.summary()
        return {
            "title": self.trials[0].env,
            "subtitle": f"{', '.join(self.merged)} on {', '.join(self.learned.objectives)}",
            "notes": self.notes,
            "headlines": self._headlines(),
            "indicators": {"columns": list(summary), "rows": summary.to_numpy().tolist()},
            "caption": self.comparison.caption,
            "protocol": self._protocol(),
            "action_maps": self._action_maps(),
            "interactive": {
                "fronts": charts.front_charts(self._series()),
                "curves": charts.curves_chart(self.comparison.curves, self._levels()),
                "choices": self._choices(),
                "first": self.first,
                "map": self.task.geometry() if self.task and self.clips else None,
            },
        }
