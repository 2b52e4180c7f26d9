"""A stock algorithm's modules, acting greedily with the learner's latest weights."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import tree
from ray.rllib.core import COMPONENT_LEARNER, COMPONENT_RL_MODULE, DEFAULT_MODULE_ID
from ray.rllib.core.columns import Columns
from ray.rllib.env.multi_agent_episode import MultiAgentEpisode

from rllib_pareto.core.joint_policy import group_by_module
from rllib_pareto.core.spaces import Flattener
from rllib_pareto.envs.adapters import EnvAdapter


class StockPolicy:
    """It has the `reset` and `act` of a `JointPolicy`."""

    def __init__(self, algorithm: Any, env: EnvAdapter) -> None:
        config = algorithm.config
        self.flatteners = [Flattener(space) for space in env.observation_spaces]
        module_of = {
            agent: config.policy_mapping_fn(agent, MultiAgentEpisode())
            if config.is_multi_agent
            else DEFAULT_MODULE_ID
            for agent in env.agents
        }
        self.members = group_by_module(env.agents, module_of)
        # APPO and IMPALA never update the local runner's modules, so the weights come from the learner.
        latest = algorithm.learner_group.get_state(
            components=f"{COMPONENT_LEARNER}/{COMPONENT_RL_MODULE}", inference_only=True
        )[COMPONENT_LEARNER][COMPONENT_RL_MODULE]
        self.modules = {name: copy.deepcopy(algorithm.get_module(name)).cpu() for name in self.members}
        for name, module in self.modules.items():
            module.set_state(latest[name])

    def reset(self) -> None:
        def for_each_agent(state: Any, count: int) -> Any:
            return tree.map_structure(lambda part: torch.stack([torch.as_tensor(part)] * count), state)

        self.states = {
            name: for_each_agent(module.get_initial_state(), len(self.members[name]))
            for name, module in self.modules.items()
            if module.is_stateful()
        }

    def act(self, observations: Sequence[Any], absent: Any) -> list[Any]:
        actions: list[Any] = [0] * len(observations)
        for name, members in self.members.items():
            inputs = torch.from_numpy(np.array([self.flatteners[i].stock(observations[i]) for i in members]))
            with torch.inference_mode():
                chosen = self._greedy(name, inputs)
            for i, action in zip(members, chosen.flatten().tolist(), strict=True):
                actions[i] = action
        return actions

    def _greedy(self, name: str, inputs: torch.Tensor) -> torch.Tensor:
        module = self.modules[name]
        if name in self.states:  # a recurrent module also takes a time axis
            outputs = module.forward_inference(
                {Columns.OBS: inputs[:, None], Columns.STATE_IN: self.states[name]}
            )
            self.states[name] = outputs[Columns.STATE_OUT]
        else:
            outputs = module.forward_inference({Columns.OBS: inputs})
        return (
            outputs[Columns.ACTIONS]
            if Columns.ACTIONS in outputs
            else outputs[Columns.ACTION_DIST_INPUTS].argmax(-1)
        )
