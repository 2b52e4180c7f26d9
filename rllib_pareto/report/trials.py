"""One trial's fronts, and which trials can be set side by side."""

import dataclasses
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rllib_pareto.core.storage import Location
from rllib_pareto.inference import format_1
from rllib_pareto.pareto.front import Front
from rllib_pareto.report import traffic
from rllib_pareto.report.text import UNKNOWN_EPISODES

_PICKING_STEPS = "rollout_steps_lifetime"


@dataclasses.dataclass
class Trial:
    folder: Location
    algorithm: str
    config: dict[str, Any]  # as given to Tune
    gamma: float
    history: dict[int, Front]  # by rising env steps
    headline_metric: str | None  # the env's main metric, of which less is better
    checkpoint: Location | None = None
    saved_front: Front | None = None  # the checkpoint's, if it holds an export
    episodes: int | None = None  # behind each point of `saved_front`
    is_agent: bool = False  # whether the export holds a chosen trade-off
    notes: list[str] = dataclasses.field(default_factory=list)  # what was wrong with its files
    picking_steps: dict[int, int] = dataclasses.field(default_factory=dict)  # so far, by env steps

    @property
    def env_steps(self) -> int:
        return next(reversed(self.history))

    @property
    def front(self) -> Front:
        """The latest."""
        return self.history[self.env_steps]

    def picking_steps_at(self, env_steps: int) -> int:
        """The steps that had picked and scored policies by then, as last logged."""
        if self.picking_steps:
            return max(
                (spent for steps, spent in self.picking_steps.items() if steps <= env_steps), default=0
            )
        if self.saved_front or any(len(front) > 1 for front in self.history.values()):
            raise ValueError(
                f"{self.folder} does not record the steps that picked its policies. Give the trial's folder, "
                "which has its results, or leave out count_picking (--count-picking)."
            )
        return 0  # a stock algorithm has one policy, and so picks none

    @property
    def env(self) -> str:
        return str(self.config.get("env"))

    @property
    def is_traffic(self) -> bool:
        return traffic.is_traffic(self.env, self.front)

    @property
    def _evaluation_config(self) -> dict[str, Any]:
        given = self.config.get("evaluation_config") or {}
        return (
            given if isinstance(given, dict) else {"evaluation_config": given}
        )  # Tune logs an object as text

    @property
    def env_config(self) -> dict[str, Any]:
        """Of the env that scored the front."""
        return _overridden(
            self.config.get("env_config") or {}, self._evaluation_config.get("env_config") or {}
        )

    @property
    def task(self) -> str:
        """What the returns depend on. Trials can be set side by side if this is the same."""
        env_config = traffic.scored_task(self.env_config) if self.is_traffic else self.env_config
        limit = {"max_episode_steps": self.config.get("max_episode_steps")}
        settings = [
            _without(env_config, "reward_weights"),
            _without(limit | self._evaluation_config, "env_config"),
        ]
        described = (json.dumps(each, sort_keys=True, default=str) for each in settings if each)
        return " ".join([self.env, str(self.front.objectives), *described])

    def picked_on(self, front: Front) -> str:
        """Equal for fronts of one task whose `for_picking` figures come from the same kind of episodes."""
        key = "evaluation_flows" if front.validation is None else "validation_flows"
        return json.dumps(traffic.flows(self.env_config, key), sort_keys=True) if self.is_traffic else ""


def _without(settings: Mapping[str, Any], unwanted: str) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key != unwanted and value is not None}


def _overridden(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _overridden(base.get(key), value) for key, value in changes.items()}


def usual_headline_metric(front: Front) -> str | None:
    """For files that name none."""
    return traffic.HEADLINE_METRIC if traffic.HEADLINE_METRIC in front.metrics.names else None


def _logged_front(logged: Mapping[str, Any]) -> Front:
    """From a result's `pareto` keys. Older results lack those that are read with `get`."""
    objectives, ref_point, validation = logged["objectives"], logged["ref_point"], None
    if (picked := logged.get("validation_front")) is not None:
        validation = Front(
            picked, objectives, ref_point, metrics=logged.get("validation_metrics"), units=logged.get("units")
        )
    return Front(
        logged["front"],
        objectives,
        ref_point,
        logged.get("discounted"),
        logged.get("stderr"),
        logged["metrics"],
        scored_on=logged.get("scored_on") or UNKNOWN_EPISODES,
        validation=validation,
        units=logged.get("units"),
        plain_stderr=logged.get("plain_stderr"),
        discounted_ref_point=logged.get("discounted_ref_point"),
    )


def trial_of_results(
    algorithm: str, config: dict[str, Any], results: Sequence[dict[str, Any]], folder: Location | None = None
) -> Trial:
    """From what `train()` returned. A resumed trial goes back to an earlier step, and its repeats count."""
    logged: dict[int, Mapping[str, Any]] = {}
    for last in (result["pareto"] for result in results):
        while logged and next(reversed(logged)) >= last["env_steps"]:
            logged.popitem()
        logged[int(last["env_steps"])] = last
    if "scored_on" not in results[0]["pareto"] and traffic.is_traffic(
        str(config.get("env")), _logged_front(last)
    ):
        config = config | {"env_config": format_1.traffic_config(config.get("env_config") or {})}
        units = {"units": format_1.traffic_units(last["objectives"])}
        logged = {steps: {**units, **each} for steps, each in logged.items()}
    history = {steps: _logged_front(each) for steps, each in logged.items()}
    headline = last.get("headline_metric", usual_headline_metric(history[max(history)]))
    picking = {steps: each[_PICKING_STEPS] for steps, each in logged.items() if _PICKING_STEPS in each}
    return Trial(
        folder or Location.of("."), algorithm, config, last["gamma"], history, headline, picking_steps=picking
    )


def require_one_task(trials: Sequence[Trial]) -> None:
    if len(tasks := list(dict.fromkeys(trial.task for trial in trials))) > 1:
        raise ValueError(
            f"These trials' returns do not compare: some ran on {tasks[0]} and some on {tasks[1]}. "
            "Give the trials of one task."
        )


def by_task(trials: Iterable[Trial]) -> list[list[Trial]]:
    tasks: dict[str, list[Trial]] = {}
    for trial in trials:
        tasks.setdefault(trial.task, []).append(trial)
    return list(tasks.values())
