"""Everything that the report says about one task."""

import contextlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from rllib_pareto.envs.adapters import EnvAdapter
from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.indicators import hypervolume, hypervolume_is_approximate, non_dominated
from rllib_pareto.pareto.selection import best_row
from rllib_pareto.report import headlines
from rllib_pareto.report.action_map import action_map_image, has_action_map, has_sea_map
from rllib_pareto.report.columns import Column, Columns
from rllib_pareto.report.comparison import Comparison, compare_trials
from rllib_pareto.report.headlines import Headline
from rllib_pareto.report.learning import Learning, learning_of
from rllib_pareto.report.merging import headline_row, merge
from rllib_pareto.report.origins import Origin
from rllib_pareto.report.points import Point, Series, given_series, learned_series, points_of, rule_series
from rllib_pareto.report.protocol import protocol_of
from rllib_pareto.report.surroundings import Agents, known_front, open_env
from rllib_pareto.report.text import figure_text, scored_on
from rllib_pareto.report.trials import Trial
from rllib_pareto.report.yardsticks import Yardsticks, outside_fronts, uses_discounted

if TYPE_CHECKING:
    from rllib_pareto.report.replays import Replays
    from rllib_pareto.report.traffic_runs import TrafficRuns


class Options(NamedTuple):
    """`write_report` describes each."""

    replays: int
    rules: bool
    allow_imports: bool


class PageData(msgspec.Struct):
    """What the page's scripts get. Points are numbered in order: the learned ones, then the rules."""

    columns: list[Column]
    series: list[dict[str, str]]
    origins: list[Origin]
    points: list[Point]
    first: int  # the point that is chosen when the page opens
    learning: Learning
    replays: "Replays | None"


class Section(NamedTuple):
    """What the page's template gets."""

    title: str
    subtitle: str
    notes: list[str]
    verdict: Headline | None
    headlines: list[Headline]
    scored_on: str
    protocol: list[tuple[str, str]]
    comparison: Comparison
    action_maps: dict[str, str]  # an image by algorithm
    data: PageData


def build_section(trials: Sequence[Trial], asked: Yardsticks, options: Options) -> Section:
    with contextlib.ExitStack() as open_envs:
        return _Builder(trials, asked, options, open_envs).section()


class _Builder:
    def __init__(
        self, trials: Sequence[Trial], asked: Yardsticks, options: Options, open_envs: contextlib.ExitStack
    ) -> None:
        self.trials, self.options = trials, options
        self.notes = [note for trial in trials for note in trial.notes]
        self.agents = Agents(options.allow_imports)
        names = dict.fromkeys(trial.algorithm for trial in trials)
        groups = [[trial for trial in trials if trial.algorithm == name] for name in names]
        merged = list(map(merge, groups))
        self.learned = Front.concatenate([front for front, _ in merged])
        self.sources = [source for _, sources in merged for source in sources]
        metric = trials[0].headline_metric
        self.metric = metric if metric in self.learned.metrics.names else None
        self.first = self._first_point()
        self.env = self._open_env(open_envs)

        known = known_front(trials, self.env, asked.reference_front, asked.discounted)
        # One chart holds the learned and the known points, so all of the section uses one kind of return.
        self.discounted = uses_discounted(trials, known, asked.discounted)
        if self.discounted:
            cause = "" if asked.discounted else ", as the known front's are"
            self.notes.append(f"Returns are discounted by {trials[0].gamma:g}{cause}.")
        self.known = None if known is None else non_dominated(known)
        others = outside_fronts(trials, known, asked)
        settled = asked._replace(reference_front=known, discounted=self.discounted, others=others)
        self.comparison = compare_trials(trials, asked=settled)
        self.learned_series = [
            learned_series(group, self._shown(front), sources)
            for group, (front, sources) in zip(groups, merged, strict=True)
        ]
        self.traffic = self._traffic_runs()
        self.ruled = self.traffic.ruled if self.traffic else None

    def _shown(self, front: Front) -> Front:
        return front.as_discounted() if self.discounted else front

    def _first_point(self) -> int:
        """The best in the headline metric, else the most balanced, as validation found them."""
        if self.metric:
            return headline_row(self.learned, self.metric)
        front = self.learned.for_picking
        return best_row(front, target=front.points.max(axis=0))

    def _open_env(self, open_envs: contextlib.ExitStack) -> EnvAdapter | None:
        """That of the first point if it can be run, since it is the one that meets the best rule."""
        try:
            env = open_env([self.sources[self.first].trial, *self.trials], self.options.allow_imports)
        except (ValueError, OSError) as error:
            self.notes.append(
                f"Baselines, replays and maps are left out, since the env cannot be built: {error}"
            )
            return None
        open_envs.callback(env.close)
        return env

    def _traffic_runs(self) -> "TrafficRuns | None":
        if not (self.env and self.trials[0].is_traffic and self.env.attribute("task")):
            return None
        from rllib_pareto.report.traffic_runs import TrafficRuns  # it imports the simulator

        runs = TrafficRuns(self.env, self.sources, self.first, self.agents)
        if self.options.rules:
            runs.add_rules(self.discounted)
        return runs

    def _series(self) -> list[Series]:
        series = list(self.learned_series)
        if self.traffic and self.ruled:
            series.append(rule_series(self.traffic.rules, self.ruled))
        for name in self.comparison.others:
            front = Front.concatenate(self.comparison.fronts[name]).non_dominated()
            series.append(given_series(name, "outside", front))
        if self.known is not None:
            series.append(given_series("known front", "known", Front(self.known, self.learned.objectives)))
        return series

    def _levels(self) -> dict[str, float]:
        name, points = (
            ("classical, together", self.ruled.points) if self.ruled else ("known front", self.known)
        )
        if points is None:
            return {}
        reference = self.comparison.ref_point
        label = f"{name} (approximate)" if hypervolume_is_approximate(points, reference) else name
        return {label: hypervolume(points, reference)}

    def _headlines(self, has_verdict: bool) -> list[Headline]:
        best = self._shown(merge(self.trials)[0])
        found = headlines.of_front(best, self.comparison.ref_point)
        if self.known is not None:
            found.append(headlines.known_reached(best, self.known))
        if self.ruled:
            found.append(headlines.dominating(best, self.ruled.labels[0], self.ruled.points[0]))
        if self.metric and not has_verdict:
            # The metric is no objective, so its best point may be one that another algorithm's dominates.
            found.append(
                Headline(figure_text(self.learned.metrics[self.metric][self.first]), f"best {self.metric}")
            )
        return found

    def _action_maps(self) -> dict[str, str]:
        maps: dict[str, str] = {}
        if self.env and has_sea_map(self.env.env):
            sources = {source.trial.algorithm: source for source in self.sources if source.trial.saved_front}
            for name, source in sources.items():
                if has_action_map(model := next(iter(self.agents.of(source).solution.models(0).values()))):
                    maps[name] = action_map_image(model, self.env.env)
        return maps

    def section(self) -> Section:
        series = self._series()
        columns = Columns([each.front for each in series], self.trials[0].is_traffic)
        points, origins = points_of(series, columns)
        first = points[self.first].name, self.learned.take([self.first])
        verdict = self.traffic.verdict(*first) if self.traffic else None
        algorithms = ", ".join(each.name for each in self.learned_series)
        return Section(
            title=self.trials[0].env,
            subtitle=f"{algorithms} on {', '.join(self.learned.objectives)}",
            notes=self.notes + (self.traffic.notes if self.traffic else []),
            verdict=verdict,
            headlines=self._headlines(verdict is not None),
            scored_on=scored_on(self.learned),
            protocol=protocol_of(
                self.trials,
                self.learned,
                self.ruled,
                columns.axes,
                self.comparison.ref_point,
                self.discounted,
            ),
            comparison=self.comparison,
            action_maps=self._action_maps(),
            data=PageData(
                columns=columns.records,
                series=[{"name": each.name, "kind": each.kind} for each in series],
                origins=origins,
                points=points,
                first=self.first,
                learning=learning_of(self.comparison, self._levels()),
                replays=self.traffic.replays(self.options.replays) if self.traffic else None,
            ),
        )
