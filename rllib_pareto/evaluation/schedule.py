"""How long an iteration is. Each ends with a front, so iterations grow to keep fronts cheap."""

import math

from rllib_pareto.core.env_info import EnvInfo
from rllib_pareto.core.settings import Pace

_SHORTEST = 500
_LONGEST_WHOLE_EPISODE = 5_000
_CHEAPEST_TABLE_FRONT = 500  # making and reporting a front takes as long as so many of a table's steps
# However dear its front, an iteration ends at these multiples of the shortest, times any power of ten.
# People stop at round numbers, and Tune can stop only between iterations.
_MARKS = (1, 1.2, 1.5, 2, 3, 4, 5, 6, 8, 10)


def _next_multiple(steps: int, length: int) -> int:
    return (steps // length + 1) * length


def iteration_end(
    env_steps: int,
    env: EnvInfo,
    pace: Pace,
    front_steps: float,
    front_interval: int | None,
    least_steps: float = 0.0,
) -> int:
    """The step count at which the next iteration ends.

    `front_steps` is what a good front would cost, and `least_steps` the cheapest.
    """
    unit = _SHORTEST
    if env.continuing and env.horizon <= _LONGEST_WHOLE_EPISODE:
        unit = env.horizon * max(
            count for count in (1, 2, 5) if count == 1 or count * env.horizon <= _SHORTEST
        )
    units = env_steps // unit
    length = unit * max(
        1, min(10 ** int(math.log10(max(units // 2, 1))), pace.longest_iteration // _SHORTEST)
    )
    if front_interval:
        return min(_next_multiple(env_steps, length), _next_multiple(env_steps, front_interval))
    next_power = 10 ** (int(math.log10(max(env_steps, 100))) + 1)
    earliest = min(env_steps + int(least_steps / pace.most_rollouts_per_step), next_power - 1) // unit
    decade = 10 ** int(math.log10(max(earliest, 1)))
    mark = min(whole for each in _MARKS if (whole := round(each * decade)) > earliest) * unit
    if not pace.is_network:
        front_steps = max(front_steps, _CHEAPEST_TABLE_FRONT)
    wanted = _next_multiple(env_steps + max(int(front_steps / pace.rollouts_per_step) - 1, 0), length)
    return max(_next_multiple(env_steps, length), min(wanted, mark))
