"""Redraws the tabular results of the thesis and the slides, from the settings in tune_configs/papers/.

    python examples/papers.py --out papers

It trains in this process, one run after another, and writes figures and tables.
"""

import argparse
import collections
import json
from pathlib import Path

import numpy as np
import yaml
from matplotlib.figure import Figure
from ray.tune.utils import flatten_dict

import rllib_pareto
from rllib_pareto.report import plot_action_map

SETTINGS = Path(__file__).parent.parent / "tune_configs" / "papers"
SLIDES = {"linear": "Linear", "chebyshev": "Chebyshev", "hbmorl": "HB-MORL"}
SLIDES_COLUMNS = ["rss_igd", "spread", "rss_gd", "hypervolume", "cardinality"]


def train(name, share, seeds=None, on_episode_end=None):
    """Yields each run of a file: its algorithm, and its results by iteration."""
    experiment = yaml.safe_load((SETTINGS / f"{name}.yaml").read_text())
    ((key, goal),) = experiment["stop"].items()
    own = experiment["config"].get("seed")
    for seed in seeds or (own["grid_search"] if isinstance(own, dict) else [own]):
        config = getattr(rllib_pareto, experiment["run"] + "Config")()
        config.update_from_dict(experiment["config"] | {"seed": seed})
        if on_episode_end:
            config.callbacks(on_episode_end=on_episode_end)
        algorithm = config.build_algo()
        results = [algorithm.train()]
        while flatten_dict(results[-1]).get(key, 0) < goal * share:
            results.append(algorithm.train())
        print(f"{name} seed {seed}: hypervolume {results[-1]['pareto']['hypervolume']:,.0f}")
        yield algorithm, results
        algorithm.stop()


def panels(count):
    figure = Figure(figsize=(4 * count, 3.6), dpi=150, layout="constrained")
    return figure, figure.subplots(1, count)


def deep_sea_front():
    return rllib_pareto.make_env("deep-sea-treasure-concave-v0").unwrapped.pareto_front(gamma=1.0)


def thesis(out, share):
    figure, axes = panels(3)
    for name, ax in zip(("moq", "mosarsa", "pql"), axes, strict=True):
        for algorithm, results in train(f"thesis_{name}", share if name == "pql" else 1):
            policy = algorithm.get_policy()
            plot_action_map(policy.module, rllib_pareto.make_env(algorithm.config.env), ax)
            ax.set_title(name.upper())
            if name == "pql":
                policy.front.plot(
                    label="PQL", reference_front=deep_sea_front(), path=out / "thesis_pql_front.png"
                )
                draw_returns(results).savefig(out / "thesis_pql_returns.png")
            else:
                start = {
                    "q_values": policy.module.q_values([0, 0]).tolist(),
                    "actions": ["up", "down", "left", "right"],
                }
                start["non_dominated"] = policy.module.non_dominated_actions([0, 0]).tolist()
                (out / f"thesis_{name}_start_state.json").write_text(json.dumps(start, indent=1))
    figure.savefig(out / "thesis_action_maps.png")


def draw_returns(results):
    figure, axes = panels(2)
    runners = [result["env_runners"] for result in results]
    for objective, ax in zip(("treasure", "time"), axes, strict=True):
        returns = [each["objective_return_mean"][objective] for each in runners]
        ax.plot([each["num_episodes_lifetime"] for each in runners], returns)
        ax.set(xlabel="episodes", ylabel=f"{objective} in training")
    return figure


def slides(out, env, seeds, share):
    runs, fronts, treasures = collections.defaultdict(list), [], {}
    for name, label in SLIDES.items():
        counts = treasures[label] = collections.Counter()

        def count(*, episode, counts=counts, **_):
            counts[episode.get_infos(-1)["vector_reward"][0]] += 1

        on_end = count if env == "deep_sea" else None
        for algorithm, results in train(f"slides_{env}_{name}", share, range(seeds or 0), on_end):
            runs[label].append(results)
            fronts.append(algorithm.get_policy().front)
    # Mountain car has no known front, so distances are to the best that any of these runs found.
    found = rllib_pareto.Front.concatenate(fronts).non_dominated()
    known = deep_sea_front() if env == "deep_sea" else found
    comparison = rllib_pareto.compare(runs, reference_front=known)
    print(comparison.summary()[["group", "runs", *SLIDES_COLUMNS]].to_string(index=False))
    comparison.to_csv(out / f"slides_{env}.csv")
    (out / f"slides_{env}.tex").write_text(comparison.to_latex())
    comparison.plot().savefig(out / f"slides_{env}_curves.png")
    figure = Figure(figsize=(12, 3.6 if env == "deep_sea" else 10), dpi=150, layout="constrained")
    axes = figure.subplots(1 if env == "deep_sea" else 3, 3).reshape(3, -1)
    for (label, fronts), ax in zip(comparison.fronts.items(), axes, strict=True):
        if env == "deep_sea":
            fronts[0].plot(label=f"{label}, seed 0", reference_front=known, ax=ax)
        else:
            found.plot(label="best of all runs", others={f"{label}, seed 0": fronts[0]}, ax=ax)
    figure.savefig(out / f"slides_{env}_fronts.png")
    if env == "deep_sea":
        draw_frequencies(treasures, np.array(known)[:, 0]).savefig(out / "slides_deep_sea_treasures.png")


def draw_frequencies(treasures, values):
    figure, axes = panels(len(treasures))
    for (label, counts), ax in zip(treasures.items(), axes, strict=True):
        ax.bar([f"{value:g}" for value in values], [counts[value] / counts.total() for value in values])
        ax.set(title=label, xlabel="treasure", ylabel="share of training episodes", ylim=(0, 1))
    return figure


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("--out", type=Path, default=Path("papers"), help="a new folder")
parser.add_argument("--seeds", type=int, help="of each algorithm in the slides; by default the files' own")
parser.add_argument("--share", type=float, default=1.0, help="of the longer runs to train, for a quick look")
arguments = parser.parse_args()
if arguments.out.exists():
    parser.error(f"{arguments.out} exists. Choose another --out.")
arguments.out.mkdir(parents=True)
with rllib_pareto.local_ray():
    thesis(arguments.out, arguments.share)
    for env in ("deep_sea", "mountain_car"):
        slides(arguments.out, env, arguments.seeds, arguments.share)
