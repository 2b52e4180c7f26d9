"""The policies that compete for a front."""

import copy
import dataclasses
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from rllib_pareto.core.joint_policy import Snapshot, group_by_module
from rllib_pareto.core.model import Model
from rllib_pareto.core.preferences import FixedRoute, GreedyTable, Preference, Weights
from rllib_pareto.core.process import GlobalGenerators
from rllib_pareto.envs.adapters import EnvAdapter, Stream
from rllib_pareto.pareto.outcomes import Outcome


@dataclasses.dataclass(eq=False)
class Candidate:
    """A policy, and what it got on the first episodes of each stream. No episode is ever played twice."""

    snapshot: Snapshot
    preference: Preference
    outcomes: dict[Stream, list[Outcome]] = dataclasses.field(
        default_factory=lambda: {"validation": [], "evaluation": []}
    )

    def copy(self) -> "Candidate":
        return Candidate(
            self.snapshot, self.preference, {key: [*each] for key, each in self.outcomes.items()}
        )

    def has_stalled(self, stream: Stream) -> bool:
        return not all(outcome.is_finished for outcome in self.outcomes[stream])


def _identity(preference: Preference) -> Hashable:
    """Equal for equal preferences."""
    if isinstance(preference, GreedyTable):
        return preference.index
    return type(preference).__name__, preference.vector.tobytes()


def new_candidates(
    models: Mapping[str, Model],
    snapshot: Snapshot,
    preferences: Sequence[Preference],
    earlier: Sequence[Candidate],
) -> list[Candidate]:
    """A policy that training has not changed keeps the episodes that it played as one of `earlier`."""
    unchanged = {
        key
        for key, old in {id(each.snapshot): each.snapshot for each in earlier}.items()
        if all(model.actor_class.acts_alike(snapshot[name], old[name]) for name, model in models.items())
    }
    known = {_identity(each.preference): each for each in earlier if id(each.snapshot) in unchanged}
    candidates = [Candidate(snapshot, preference) for preference in preferences]
    for candidate in candidates:
        if same := known.get(_identity(candidate.preference)):
            candidate.outcomes = same.copy().outcomes
    return candidates


def spread_evenly(preferences: Sequence[Preference], count: int, offset: float = 0.5) -> list[Preference]:
    """At most `count` of them. Another `offset`, from 0 to 1, gives others."""
    count = min(count, len(preferences))
    return [preferences[int((i + offset) * len(preferences) / count)] for i in range(count)]


def worth_trying(
    offered: Sequence[Preference], count: int, offset: float, earlier: Sequence[Candidate]
) -> list[Preference]:
    """A sample of a network's policies, and every route that the front lacks: training vouches for those."""
    kept = {each.preference.actions.tobytes() for each in earlier if isinstance(each.preference, FixedRoute)}
    routes = [each for each in offered if isinstance(each, FixedRoute) and each.actions.tobytes() not in kept]
    others = [each for each in offered if not isinstance(each, FixedRoute)]
    return spread_evenly(others, count, offset) + routes or [offered[0]]  # a front needs one new policy


def propose(
    models: Mapping[str, Model], module_of: Mapping[Hashable, str], env: EnvAdapter, seeds: range, limit: int
) -> list[Preference]:
    """The preferences that the models offer, each once. Every model follows whichever is chosen."""
    with GlobalGenerators():
        starts = [copy.deepcopy(env.reset(seed)) for seed in seeds]
    offers = [
        models[name].preferences([start[i] for start in starts for i in members], limit)
        for name, members in group_by_module(env.agents, module_of).items()
    ]
    distinct = list({_identity(each): each for offer in offers for each in offer}.values())
    if len(offers) > 1:  # a policy per agent must not multiply the rollouts
        limit = min(limit, 2 * max(map(len, offers)))
    # A stock module or a rule has one policy, and offers no preference.
    return spread_evenly(distinct, limit) or [Weights(np.ones(env.n_objectives))]
