"""The episodes that pick a front's points, the others that score them, and what to call those."""

from typing import NamedTuple

from rllib_pareto.core.env_info import EnvInfo
from rllib_pareto.core.seeds import Purpose, env_seed, seed_sequence
from rllib_pareto.envs.adapters import EnvAdapter, Stream

_PURPOSES = {"validation": Purpose.PICK, "evaluation": Purpose.SCORE}


class EpisodeSet(NamedTuple):
    """A fixed run of seeds. All policies meet the same ones, and a longer sample extends a shorter one."""

    stream: Stream
    first_seed: int
    data: list[str] | None  # what consecutive seeds run in turn, if the env has such data
    is_stochastic: bool

    @classmethod
    def of(cls, env: EnvAdapter, info: EnvInfo, stream: Stream, seed: int) -> "EpisodeSet":
        env.use_stream(stream)
        data, declared = env.stream_data(stream), env.attribute("is_stochastic")
        is_stochastic = info.is_stochastic or declared is True
        first = env_seed(seed_sequence(seed, _PURPOSES[stream]))
        return cls(stream, first - first % len(data or [None]), data, is_stochastic)

    @property
    def variants(self) -> int:
        return len(self.data or [None])

    def whole(self, episodes: int) -> int:
        """At least so many episodes, covering the data evenly. Without randomness there is one pass."""
        return -(-episodes // self.variants) * self.variants if self.is_stochastic else self.variants


def is_one_set(picking: EpisodeSet, scoring: EpisodeSet, is_same_env: bool) -> bool:
    """Whether the env has no episodes to score on but those that pick. The front then says so."""
    return (
        is_same_env and picking.data == scoring.data and not (picking.is_stochastic or scoring.is_stochastic)
    )


def describe(
    episodes: int,
    scoring: EpisodeSet,
    trained: list[str] | None,
    picked: list[str] | None,
    is_same_env: bool,
    has_stalled: bool,
) -> str:
    """The words for `Front.scored_on`. `trained` and `picked` are the data of those streams."""
    count, data = "one episode" if episodes == 1 else f"{episodes} episodes", set(scoring.data or ())
    if not data and scoring.is_stochastic:
        words = count.replace(" ", " fresh ")
    elif data.intersection(trained or ()) if data else is_same_env:
        words = "the episode trained on" if episodes == 1 else f"{count} of the data trained on"
    elif data.intersection(picked or ()):
        words = f"{count} of the data that also picked the points"
    else:
        words = f"{count} that neither trained nor picked the policies"
    return f"{words}, cut short where a policy never ends it" if has_stalled else words
