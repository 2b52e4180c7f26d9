"""Making a front: validation episodes pick its points, and other episodes give their figures."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from rllib_pareto.core.joint_policy import Snapshot
from rllib_pareto.core.settings import Pace, Settings
from rllib_pareto.envs.adapters import Stream
from rllib_pareto.evaluation import picking
from rllib_pareto.evaluation.candidates import Candidate, new_candidates, propose, worth_trying
from rllib_pareto.evaluation.episode_sets import EpisodeSet, describe, is_one_set
from rllib_pareto.evaluation.rollouts import Request, Rollouts, patience, useful_copies
from rllib_pareto.evaluation.solution import RunMetadata, Solution
from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.indicators import hypervolume
from rllib_pareto.pareto.outcomes import Outcome

_START_SEEDS = 8
_GOOD_EPISODES, _MOST_EPISODES = 40, 1_000
_FEWEST_TRIED = 3
_SIDE_BY_SIDE_COST = 0.25  # of an episode played alone
_GOLDEN = 0.618  # stepping by it spreads the policies that successive fronts try


class Evaluation(NamedTuple):
    """A front, and what the next one needs to know."""

    solution: Solution
    candidates: list[Candidate]  # one for each point
    latest_hypervolume: float = 0.0  # of the current weights alone, without earlier snapshots
    rollout_steps: int = 0  # of all fronts so far
    rounds: int = 0  # fronts made so far
    episode_steps: float = 0.0  # the mean length of its episodes
    wanted_steps: float = 0.0  # what it would have cost to try every policy on a good many episodes
    saw_randomness: bool = False
    can_stall: bool = False
    is_current: bool = True  # False if its figures are from another env, or an older way of scoring

    def least_steps(self, pace: Pace) -> float:
        """What the cheapest next front would cost on a random env."""
        return self.episode_steps * _FEWEST_TRIED * sum(pace.fewest_episodes)


class FrontEvaluator:
    """`evaluate` changes nothing, so asking for a front never changes the run. `last` keeps one."""

    def __init__(
        self,
        run: RunMetadata,
        settings: Settings,
        seed: int,
        rollouts: dict[Stream, Rollouts],
        play: Callable[[Request], list[list[Outcome]]],
    ) -> None:
        self.settings, self.rollouts, self.play = settings, rollouts, play
        self.pace: Pace = settings.pace(run.env)
        self.sets = {
            stream: EpisodeSet.of(each.envs(stream)[0], each.info, stream, seed)
            for stream, each in rollouts.items()
        }
        self.trained_data = rollouts["validation"].envs("validation")[0].stream_data("training")
        self.is_same_env = rollouts["validation"] is rollouts["evaluation"]
        scoring = self.sets["evaluation"]
        env = msgspec.structs.replace(run.env, variants=scoring.variants, is_stochastic=scoring.is_stochastic)
        self.run = dataclasses.replace(run, env=env)
        self.last: Evaluation | None = None

    def use_pace(self, pace: Pace) -> None:
        """For a learner whose policies change their kind during a run."""
        self.pace = pace
        for each in self.rollouts.values():
            each.copies = useful_copies(each.info, len(each.module_of), pace.is_network)

    def evaluate(self, snapshot: Snapshot, env_steps: int, training_steps: int) -> Evaluation:
        """The front of these weights and of the points kept so far, for a share of `training_steps`."""
        models = self.rollouts["validation"].models(snapshot).values()
        saw_randomness = bool(self.last and self.last.saw_randomness) or any(
            model.saw_randomness for model in models
        )
        effort = max(model.effort for model in models)
        budget = max(
            training_steps * effort * self.pace.rollouts_per_step,
            self.pace.least_rollouts / len(self.run.module_of),
        )
        evaluation = _Round(self, snapshot, budget, saw_randomness).evaluate(env_steps)
        if evaluation.saw_randomness and not saw_randomness:
            return _Round(self, snapshot, budget, True).evaluate(env_steps)
        return evaluation

    def get_state(self) -> dict[str, Any] | None:
        if self.last is None:
            return None
        outcomes = [
            {stream: list(map(tuple, each)) for stream, each in candidate.outcomes.items()}
            for candidate in self.last.candidates
        ]
        last = self.last._asdict() | {"solution": self.last.solution.get_state(), "candidates": outcomes}
        return {"last": last, "first_seeds": {stream: each.first_seed for stream, each in self.sets.items()}}

    def set_state(self, state: dict[str, Any] | None, is_same_env: bool) -> None:
        """On another env the policies stay in the running, and their figures are dropped."""
        if state is None:
            self.last = None
            return
        first_seeds, state = state["first_seeds"], state["last"]
        solution = Solution.from_state(self.run, state["solution"])
        candidates = [
            Candidate(solution.snapshots[snapshot], preference)
            for snapshot, preference in zip(solution.snapshot_of, solution.preferences, strict=True)
        ]
        if not is_same_env:
            self.last = Evaluation(
                solution, candidates, rollout_steps=state["rollout_steps"], is_current=False
            )
            return
        self.sets = {
            stream: each._replace(first_seed=first_seeds[stream]) for stream, each in self.sets.items()
        }
        for candidate, outcomes in zip(candidates, state["candidates"], strict=True):
            candidate.outcomes = {
                stream: [Outcome(*row) for row in each] for stream, each in outcomes.items()
            }
        self.last = Evaluation(**state | {"solution": solution, "candidates": candidates})


class _Round:
    """The making of one front."""

    def __init__(
        self, evaluator: FrontEvaluator, snapshot: Snapshot, budget: float, saw_randomness: bool
    ) -> None:
        self.evaluator, self.snapshot, self.settings = evaluator, snapshot, evaluator.settings
        self.run, self.last = evaluator.run, evaluator.last
        self.picking, self.scoring = (
            each._replace(is_stochastic=each.is_stochastic or (saw_randomness and each.data is None))
            for each in (evaluator.sets["validation"], evaluator.sets["evaluation"])
        )
        self.scores_where_it_picks = is_one_set(self.picking, self.scoring, evaluator.is_same_env)
        self.budget = budget if self.scores_where_it_picks else budget / 2  # for each of the two jobs
        self.saw_randomness, self.can_stall = saw_randomness, bool(self.last and self.last.can_stall)
        self.episode_steps = (self.last and self.last.episode_steps) or min(self.run.env.horizon, 100)
        self.fewest_picking, self.fewest_scoring = evaluator.pace.fewest_episodes
        self.spent = 0
        self.earlier = self.last.candidates if self.last else []
        if self.last and not self.last.saw_randomness and self.scoring != evaluator.sets["evaluation"]:
            # They were scored on the episode that picked them, which has turned out to be one of many.
            self.earlier = [Candidate(each.snapshot, each.preference) for each in self.earlier]

    def evaluate(self, env_steps: int) -> Evaluation:
        latest, offered = self._try_latest()
        kept = [each.copy() for each in self.earlier] if self.settings.front_snapshots else []
        episodes = self._affordable(self.picking, latest + kept, self.fewest_picking)
        self._play(latest + kept, self.picking, episodes)
        best_latest = self._pick(latest, episodes)
        picked = self._pick(latest + kept, episodes) if kept else best_latest

        scored = self._score(list(dict.fromkeys(picked + best_latest)))
        front = self._front(picked, "evaluation", scored)
        front.scored_on = self._describe(picked, scored)
        if not self.scores_where_it_picks:
            front.validation = self._front(picked, "validation", episodes)
        latest_front = front if best_latest is picked else self._front(best_latest, "evaluation", scored)
        snapshots = {id(each.snapshot): each.snapshot for each in picked}
        snapshot_of = [list(snapshots).index(id(each.snapshot)) for each in picked]
        preferences = [each.preference for each in picked]
        wanted = self._good_cost(self.picking, offered)
        return Evaluation(
            Solution(self.run, front, preferences, list(snapshots.values()), snapshot_of, env_steps, scored),
            picked,
            hypervolume(latest_front.points, self.run.env.ref_point),
            self.spent + (self.last.rollout_steps if self.last else 0),
            1 + (self.last.rounds if self.last else 0),
            self.episode_steps,
            wanted + (0 if self.scores_where_it_picks else self._good_cost(self.scoring, len(picked))),
            self.saw_randomness,
            self.can_stall,
        )

    def _try_latest(self) -> tuple[list[Candidate], int]:
        """The current weights' policies, each with one episode played, and the number on offer."""
        rollouts, picking = self.evaluator.rollouts["validation"], self.picking
        seeds = range(picking.first_seed, picking.first_seed + (_START_SEEDS if picking.is_stochastic else 1))
        (env,), models = rollouts.envs("validation"), rollouts.models(self.snapshot)
        tried = offered = propose(models, self.run.module_of, env, seeds, self.settings.front_size)
        if self.evaluator.pace.is_network and self.settings.front_snapshots:  # later fronts try the others
            cost = self._cost(picking, self._episodes(picking, self.fewest_picking), self.episode_steps)
            offset = (0.5 + _GOLDEN * (self.last.rounds if self.last else 0)) % 1
            tried = worth_trying(offered, max(_FEWEST_TRIED, int(self.budget / cost)), offset, self.earlier)
        latest = new_candidates(models, self.snapshot, tried, self.earlier)
        self._play(latest, picking, self._episodes(picking, min(rollouts.copies, self.fewest_picking)))
        longest = patience(rollouts.info, True) if self.can_stall else np.inf
        self.episode_steps = float(
            np.mean([min(each.outcomes["validation"][0].steps, longest) for each in latest])
        )
        return latest, len(offered)

    def _episodes(self, episode_set: EpisodeSet, wanted: int) -> int:
        """Scoring covers all of an env's data, and picking may take a sample of it."""
        if episode_set is self.scoring or self.scores_where_it_picks:
            return episode_set.whole(wanted)
        return wanted if episode_set.is_stochastic else min(wanted, episode_set.variants)

    def _cost(self, episode_set: EpisodeSet, episodes: int, steps: float) -> float:
        """In steps of an episode that is played alone."""
        is_batched = episodes > 1 and self.evaluator.rollouts[episode_set.stream].copies > 1
        return steps * (max(1, episodes * _SIDE_BY_SIDE_COST) if is_batched else episodes)

    def _good_cost(self, episode_set: EpisodeSet, policies: int) -> float:
        episodes = self._episodes(episode_set, self.settings.front_episodes or _GOOD_EPISODES)
        return policies * self._cost(episode_set, episodes, self.episode_steps)

    def _affordable(self, episode_set: EpisodeSet, candidates: Sequence[Candidate], fewest: int) -> int:
        """The most episodes that all can be brought up to. Those that they have played cost nothing."""
        played = np.sort([len(each.outcomes[episode_set.stream]) for each in candidates])
        lengths = [
            run.steps for each in candidates for run in each.outcomes["validation"][:1] if run.is_finished
        ]
        steps = float(np.mean(lengths or self.episode_steps))
        spare = self.budget / self._cost(episode_set, _MOST_EPISODES, steps) * _MOST_EPISODES
        level = ((spare + played.cumsum()) / np.arange(1, len(played) + 1)).min()
        wanted = self.settings.front_episodes or int(np.clip(level, fewest, _MOST_EPISODES))
        return self._episodes(episode_set, wanted)

    def _play(self, candidates: Sequence[Candidate], episode_set: EpisodeSet, episodes: int) -> None:
        """Bring each candidate up to so many episodes."""
        stream, first = episode_set.stream, episode_set.first_seed
        behind: dict[int, list[Candidate]] = {}
        for each in candidates:
            if len(each.outcomes[stream]) < episodes and not each.has_stalled(stream):
                behind.setdefault(id(each.snapshot), []).append(each)
        for group in behind.values():
            runs = [
                (each.preference, range(first + len(each.outcomes[stream]), first + episodes))
                for each in group
            ]
            results = self.evaluator.play(Request(stream, group[0].snapshot, runs, self.can_stall))
            for each, outcomes in zip(group, results, strict=True):
                each.outcomes[stream] += outcomes
                self.spent += sum(outcome.steps for outcome in outcomes)
                self.can_stall |= each.has_stalled(stream)

    def _pick(self, candidates: list[Candidate], episodes: int) -> list[Candidate]:
        """Earlier candidates win ties, so that old snapshots can go."""
        finished = [each for each in candidates if not each.has_stalled("validation")]
        if not finished:  # none has a return, but a front cannot be empty
            return candidates[:1]
        env, outcomes = self.run.env, [each.outcomes["validation"][:episodes] for each in finished]
        measures = [
            picking.Measure(np.array([[run.total for run in each] for each in outcomes]), env.ref_point)
        ]
        if env.discounted_ref_point:  # the literature compares discounted returns on this env
            discounted = np.array([[run.discounted for run in each] for each in outcomes])
            measures.append(picking.Measure(discounted, env.discounted_ref_point))
        owners = [id(each.snapshot) for each in finished]
        limits = (self.settings.front_snapshots or 0) + 1, self.settings.front_size
        rows = picking.pick(measures, [*map(owners.index, owners)], *limits, self.scores_where_it_picks)
        return [finished[row] for row in rows]

    def _score(self, candidates: list[Candidate]) -> int:
        """Gives the number of episodes behind each point."""
        episodes = self._affordable(self.scoring, candidates, self.fewest_scoring)
        if not self.scores_where_it_picks:
            self._play(candidates, self.scoring, episodes)
            return episodes
        # An env with a generator of its own reveals its randomness only when an episode is repeated.
        known = self.last.solution.front.points.tolist() if self.last and self.last.is_current else []
        repeated = set(map(tuple, known))
        for each in candidates:
            played = each.outcomes["validation"]
            if (
                self.scoring.data
                or each.has_stalled("validation")
                or tuple(played[0].total.tolist()) in repeated
            ):
                each.outcomes["evaluation"] = list(played)
        self._play(candidates, self.scoring, episodes)
        self.saw_randomness |= any(
            each.outcomes["validation"][0].total.tolist() != each.outcomes["evaluation"][0].total.tolist()
            for each in candidates
        )
        return episodes

    def _front(self, candidates: list[Candidate], stream: Stream, episodes: int) -> Front:
        outcomes = [each.outcomes[stream][:episodes] for each in candidates]
        return self.run.env.front_of(outcomes)

    def _describe(self, picked: list[Candidate], episodes: int) -> str:
        evaluator = self.evaluator
        has_stalled = any(each.has_stalled("evaluation") for each in picked)
        return describe(
            episodes,
            self.scoring,
            evaluator.trained_data,
            self.picking.data,
            evaluator.is_same_env,
            has_stalled,
        )
