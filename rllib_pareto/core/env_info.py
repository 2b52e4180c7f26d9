"""What a run knows about its env before learning."""

from collections.abc import Sequence

import msgspec
import numpy as np

from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.outcomes import Outcome, summarise


class EnvInfo(msgspec.Struct, frozen=True, kw_only=True):
    """From the env's declarations and from episodes of random play: see `envs.probe`."""

    name: str
    objectives: list[str]
    has_own_names: bool = False  # the env itself gave those names
    ref_point: list[float]
    discounted_ref_point: list[float] | None = None  # for discounted returns, if not the same
    is_ref_point_given: bool = False
    gamma: float
    # Training episodes are truncated here. Unless `has_time_limit`, scored episodes run on to their real end.
    horizon: int
    has_time_limit: bool = True
    is_limit_given: bool = False  # by max_episode_steps
    multi_agent: bool = False
    continuing: bool = False  # there is no goal state, and episodes only run out of time

    is_stochastic: bool = False  # the env draws random numbers, so one episode may not tell everything
    rewards_vary: bool = False  # the same actions were seen to give other rewards
    is_self_contained: bool = False  # a seed fixes an episode, whatever other copies of the env do
    is_slow: bool = False  # a step costs more than a network's choice, and a copy of the env may be dear
    variants: int = 1  # so many consecutive seeds cover the env's data, such as its traffic flows

    observation_format: str = "flat"  # a key of `registry.OBSERVATION_FORMATS`
    format_options: dict[str, int] = {}
    headline_metric: str | None = None  # the figure that people quote; lower is better
    units: dict[str, tuple[str, str]] = {}  # for an objective, the metric that shows it plainly, and its unit
    metrics_key: str | None = None  # the key of the results under which the best point's metrics go

    # Bounds on a discounted return-to-go.
    floor: list[float]
    ceiling: list[float]

    @property
    def can_repeat(self) -> bool:
        """Whether repeating an episode's actions tells anything. Among agents, others' actions count too."""
        return not (self.continuing or self.multi_agent)

    @property
    def has_cheap_copies(self) -> bool:
        """Whether copies of the env can run side by side, and gain from sharing a network's forward pass."""
        return self.is_self_contained and not self.is_slow

    def front_of(self, outcomes: Sequence[Sequence[Outcome]]) -> Front:
        """A point for each policy's episodes."""
        return summarise(outcomes, self.objectives, self.ref_point, self.units, self.discounted_ref_point)

    def scoring_reference(self) -> np.ndarray:
        """The reference point for scoring actions. Unlike `ref_point`, it is below every return-to-go."""
        floor, ceiling = np.array(self.floor), np.array(self.ceiling)
        return floor - 0.01 * np.where(ceiling > floor, ceiling - floor, 1.0)
