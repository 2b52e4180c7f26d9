"""The `pareto/*` keys of a training result, and those of the env's headline metric."""

from typing import Any

from rllib_pareto.core.env_info import EnvInfo
from rllib_pareto.pareto.front import Front
from rllib_pareto.pareto.indicators import hypervolume
from rllib_pareto.rllib.known_front import KnownFront


def _rows(front: Front) -> tuple[dict[str, float], ...]:
    return tuple(map(dict, front.metrics))  # a tuple, since TensorBoard would try to draw a list


def front_results(front: Front, env: EnvInfo, known: KnownFront | None, env_steps: int) -> dict[str, Any]:
    values: dict[str, Any] = front.indicators() | (front.distances(*known) if known else {})
    if values["hypervolume"] == 0 and env.is_ref_point_given:
        front.hypervolume()  # for its warning
    picking = front.for_picking
    assert front.discounted is not None
    values |= {
        "front": front.points.tolist(),
        "stderr": front.stderr.tolist(),
        "plain_stderr": front.plain_stderr.tolist(),
        "units": dict(env.units),
        "discounted": front.discounted.tolist(),
        "metrics": _rows(front),
        "scored_on": front.scored_on,
        "best": dict(
            zip(
                front.objectives, front.points[picking.points.argmax(axis=0)].diagonal().tolist(), strict=True
            )
        ),
        "validation_front": picking.points.tolist(),
        "validation_metrics": _rows(picking),
        "validation_hypervolume": values["hypervolume"]
        if picking is front
        else hypervolume(picking.points, env.ref_point),
        "ref_point": list(env.ref_point),
        "objectives": tuple(front.objectives),
        "headline_metric": env.headline_metric,
        "gamma": env.gamma,
        "env_steps": env_steps,
    }
    if env.discounted_ref_point:
        values["discounted_ref_point"] = list(env.discounted_ref_point)
    if env.headline_metric is None:
        return {"pareto": values}
    best = int(picking.metrics[env.headline_metric].argmin())
    return {"pareto": values, env.metrics_key or "metrics": dict(front.metrics[best])}
