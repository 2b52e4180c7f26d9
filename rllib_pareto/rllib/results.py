"""The `pareto/*` and `traffic/*` keys of a training result."""

from typing import Any

from rllib_pareto.core.env_info import Problem
from rllib_pareto.pareto.front import Front


def front_results(front: Front, problem: Problem, reference_front: Any, env_steps: int) -> dict[str, Any]:
    values: dict[str, Any] = front.indicators(reference_front)
    if values["hypervolume"] == 0:
        front.hypervolume()  # for its warning
    values |= {
        "front": front.points.tolist(),
        "best": dict(zip(front.objectives, front.points.max(axis=0).tolist(), strict=True)),
        "ref_point": list(problem.ref_point),
        "objectives": tuple(front.objectives),  # TensorBoard would try to draw a list
        "metrics": tuple(dict(row) for row in front.metrics),
        "gamma": problem.gamma,
        "env_steps": env_steps,
    }
    if problem.traffic is None:
        return {"pareto": values}
    return {"pareto": values, "traffic": dict(front.metrics[int(front.metrics["travel_time"].argmin())])}
