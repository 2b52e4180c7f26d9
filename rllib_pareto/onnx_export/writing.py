"""Writing the ONNX file and, beside it, the description of its inputs."""

import contextlib
import importlib.util
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium as gym
import msgspec
import numpy as np
import torch

from rllib_pareto.core.files import staged
from rllib_pareto.core.model import Model
from rllib_pareto.core.spaces import Flattener, space_to_data
from rllib_pareto.inference.agent import Agent
from rllib_pareto.inference.scoring import open_envs
from rllib_pareto.onnx_export import traffic
from rllib_pareto.onnx_export.graph import PolicyGraph
from rllib_pareto.pareto.names import unknown_name

OPSET = 17


def description_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.json")


def _model(agent: Agent, policy_id: str | None) -> Model:
    """A copy, which tracing may freeze."""
    solution = agent.solution
    specs = solution.run.specs
    if solution.run.policy_class:
        raise ValueError("This policy's class has code of its own that acts, so it has no ONNX form.")
    if policy_id is None and len(specs) > 1:
        raise ValueError(f"Export each of {list(specs)} with agent.export_onnx(path, policy_id=...).")
    if (name := policy_id or next(iter(specs))) not in specs:
        raise unknown_name("policy", name, specs)
    model = specs[name].build()
    model.set_state(solution.snapshots[solution.snapshot_of[agent.index]][name])
    return model


def _plain_observations(space: gym.Space) -> tuple[np.ndarray, dict[str, Any]]:
    """An example, and the layout. A Box keeps its shape, and anything else is one row of its parts."""
    flattener = Flattener(space)
    parts = [
        {"part": list(path), "start": part.start, "stop": part.stop, "space": space_to_data(leaf)}
        for (path, leaf), part in zip(flattener.leaves, flattener.slices, strict=True)
    ]
    example = np.clip(1, flattener.low, flattener.high)
    shape = space.shape if isinstance(space, gym.spaces.Box) else (flattener.size,)
    return example.reshape(shape), {"observation_layout": {"in_order": parts}}


def _observations(
    agent: Agent, model: Model, env: Any, env_config: Mapping[str, Any] | None
) -> tuple[np.ndarray, dict[str, Any]]:
    """A signal controller fits any road network, so the env decides what its file takes."""
    example, described = _plain_observations(model.spec.observation_space)
    if model.env.metrics_key != "traffic":
        return example, described
    with contextlib.ExitStack() as stack:
        task = open_envs(stack, agent.solution, env, env_config, 1)[0].attribute("task")
        if model.env.observation_format == "flat":  # a wrapper makes the observations
            return example, traffic.describe(task) | described
        example = task.observe()[0].copy()
        model.estimate(model.flatten([example]))  # it says what is wrong if the env does not fit
        return example, described | traffic.describe(task)


def write(
    agent: Agent,
    path: Path,
    policy_id: str | None = None,
    env: Any = None,
    env_config: Mapping[str, Any] | None = None,
    force: bool = False,
) -> Path:
    if not importlib.util.find_spec("onnx"):
        raise ValueError("Exporting needs ONNX. Run: pip install 'rllib-pareto[onnx]'")
    if not force and path.exists() != description_path(path).exists():
        foreign = path if path.exists() else description_path(path)
        raise FileExistsError(f"{foreign} exists and is no part of an earlier export. Choose another name.")
    model = _model(agent, policy_id)
    graph = PolicyGraph(model, agent.preference).eval().requires_grad_(False)
    example, described = _observations(agent, model, env, env_config)
    inputs = {"observation": example.astype(np.float32), **graph.memory}
    outputs = ["action", *(f"next_{name}" for name in graph.memory)]
    front = agent.solution.front
    description = {
        "algorithm": agent.solution.run.algorithm,
        "env": model.env.name,
        "returns": dict(zip(front.objectives, agent.point.tolist(), strict=True)),
        "metrics": agent.metrics,
        "scored_on": "estimated between two points" if agent.is_estimate else front.scored_on,
        "inputs": {
            name: {"shape": ["batch", *each.shape], "type": each.dtype.name} for name, each in inputs.items()
        },
        "outputs": outputs,
        "at_episode_start": {name: value.tolist() for name, value in graph.memory.items()},
        "action_space": None if "intersections" in described else space_to_data(model.action_space),
    }
    with staged(path.absolute().parent) as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracer warns of each constant, and of its own age
        torch.onnx.export(
            graph,
            tuple(torch.tensor(np.stack([each, each])) for each in inputs.values()),
            str(folder / path.name),
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: {0: "batch"} for name in (*inputs, *outputs)},
            opset_version=OPSET,
            dynamo=False,  # the newer exporter cannot read a traffic observation's sizes from its values
        )
        text = msgspec.json.format(msgspec.json.encode(description | described))
        description_path(folder / path.name).write_bytes(text)
    return path
