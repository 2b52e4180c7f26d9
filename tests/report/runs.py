"""Trial folders as Tune lays them out, without the seconds that starting a trial costs."""

import json

from ray.tune.utils.util import SafeFallbackEncoder

from tests.helpers import algorithm_class


def write_trial(folder, config, results):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "params.json").write_text(json.dumps(config))
    lines = [json.dumps({"pareto": result["pareto"]}, cls=SafeFallbackEncoder) for result in results]
    (folder / "result.json").write_text("\n".join(lines) + "\n")
    return folder


def logged(folder, fronts, ref_point=(0, 0), objectives=("a", "b"), pareto=None, **config):
    """A trial whose fronts, by env step, are made up. `pareto` holds further keys of each result."""
    shared = {"ref_point": ref_point, "objectives": objectives, "gamma": 1}
    results = [
        {
            "pareto": shared
            | {"front": front, "env_steps": steps, "metrics": [{}] * len(front)}
            | (pareto or {})
        }
        for steps, front in fronts.items()
    ]
    return write_trial(folder, {"env": "made-up"} | config, results)


def validated(folder, picked, scored, picked_cost=None, scored_cost=None, **config):
    """A trial with one front, which has other figures on the episodes that picked it."""
    pareto = {"validation_front": picked, "scored_on": "40 fresh episodes"}
    if picked_cost:
        pareto |= {
            "headline_metric": "cost",
            "validation_metrics": [{"cost": cost} for cost in picked_cost],
            "metrics": [{"cost": cost} for cost in scored_cost],
        }
    return logged(folder, {10: scored}, pareto=pareto, **config)


def really_trained(folder, name, iterations=1, **config):
    config = {"seed": 0} | config
    algorithm = algorithm_class(name)(config=config)
    trial = write_trial(
        folder / f"{name}_{config['seed']}", config, [algorithm.train() for _ in range(iterations)]
    )
    algorithm.save_to_path(trial / "checkpoint_000000")
    algorithm.stop()
    return trial


SHORT_TRAFFIC = {
    "env": "CityFlowSingle",
    "env_config": {"episode_seconds": 400, "objectives": ["waiting_ns", "waiting_ew"]},
    "hidden_sizes": [8, 8],
    "front_size": 8,
    "min_sample_timesteps_per_iteration": 300,
    "lr": 0.01,
}
