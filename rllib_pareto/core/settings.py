"""The settings that every algorithm has. Each field is a key of the config, checked against its type."""

import functools
import math
import typing
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import msgspec
from msgspec import Meta

from rllib_pareto.core.env_info import EnvInfo

Count = Annotated[int, Meta(ge=1)]
Whole = Annotated[int, Meta(ge=0)]
Share = Annotated[float, Meta(ge=0, le=1)]
Positive = Annotated[float, Meta(gt=0)]
NonNegative = Annotated[float, Meta(ge=0)]


FEW_EPISODES = (2, 4)  # for `Pace.fewest_episodes`, where an episode is dear
_SLOW_ROLLOUTS = 200


class Pace(NamedTuple):
    """How a kind of learner divides its time. Lengths and costs are in env steps."""

    fragment: int = 50  # between two updates
    longest_iteration: int = 5_000  # unless its front needs a longer one
    rollouts_per_step: float = 1.0  # what a front may spend for each step of its iteration
    least_rollouts: int = 5_000  # what a front may always spend, over all agents
    # A network acts for many episodes at nearly the cost of one, and is slow enough that a short
    # iteration tries only some of its policies.
    is_network: bool = False
    # Iterations pass over round numbers while the last front cost more than this for each of their steps.
    most_rollouts_per_step: float = math.inf
    fewest_episodes: tuple[int, int] = (4, 10)  # that pick a policy on a random env, and that score it
    envs: int = 1  # that a runner steps side by side, unless the config sets their number

    def suited_to(self, env: EnvInfo) -> "Pace":
        if not env.is_slow:
            return self
        return self._replace(
            fewest_episodes=FEW_EPISODES, least_rollouts=min(self.least_rollouts, _SLOW_ROLLOUTS)
        )


def checked(name: str, value: Any, kind: Any) -> Any:
    try:
        return msgspec.convert(float(value) if isinstance(value, float) else value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(f"The setting {name}={value!r} is not valid: {error}.") from None


class Settings:
    """Each annotated attribute is a setting, and docs/configuration.md describes them.

    It is a plain class, because a subclass from a script or a notebook reaches Ray's workers as a pickle of
    its definition, and a msgspec Struct would lose its fields on the way.
    """

    # RLlib's settings that must keep their defaults, with what to do instead.
    refused: ClassVar[dict[str, str]] = {}

    ref_point: list[float] | None = None
    objective_names: list[str] | None = None
    reference_front: list[list[float]] | str | None = None
    front_interval: Count | None = None
    front_size: Count = 256
    front_episodes: Count | None = None
    front_snapshots: Whole | None = None
    max_episode_steps: Count | None = None
    epsilon: Share = 0.1
    epsilon_decay: Share = 1.0
    epsilon_min: Share = 0.0
    temperature: NonNegative = 0.0

    def __init__(self, **values: Any) -> None:
        """Values that are not settings of this class are ignored."""
        for name, kind in self.types().items():
            setattr(self, name, checked(name, values.get(name, getattr(type(self), name)), kind))

    @classmethod
    def types(cls) -> dict[str, Any]:
        return _types(cls)  # type: ignore[arg-type]

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    def defaults_for(self, env: EnvInfo) -> dict[str, Any]:
        """Values for the settings left at None."""
        return {"front_snapshots": 0}

    def pace(self, env: EnvInfo) -> Pace:
        return Pace()

    def filled(self, env: EnvInfo) -> Self:
        """Exports store the filled-in values, so that a later default cannot change a stored policy."""
        defaults = self.defaults_for(env).items()
        missing = {name: value for name, value in defaults if getattr(self, name, 0) is None}
        return type(self)(**self.to_dict() | missing)


@functools.cache
def _types(settings_class: type) -> dict[str, Any]:
    hints = typing.get_type_hints(settings_class, include_extras=True)
    return {name: hint for name, hint in hints.items() if typing.get_origin(hint) is not ClassVar}
