"""The RLlib Learner: it hands each module's fragments to that model's updater."""

from typing import Any

from ray.rllib.core import COMPONENT_OPTIMIZER, COMPONENT_RL_MODULE
from ray.rllib.core.learner.torch.torch_learner import TorchLearner
from ray.rllib.policy.sample_batch import MultiAgentBatch
from ray.rllib.utils import force_list

from rllib_pareto.core.seeds import Purpose, seed_sequence
from rllib_pareto.core.updater import Updater
from rllib_pareto.rllib.batches import to_fragment


class ParetoLearner(TorchLearner):
    def configure_optimizers(self) -> None:
        seed = self.config.run_setup.seed
        self.updaters: dict[str, Updater] = {
            module_id: updater_class(module.model, seed_sequence(seed, Purpose.LEARN, number), self.device)
            for number, (module_id, module) in enumerate(self.module.items())
            if (updater_class := module.model.updater_class)
        }

    def update(
        self,
        batch: MultiAgentBatch | None = None,
        *,
        training_data: Any = None,
        return_state: bool = False,
        **_: Any,
    ) -> dict[str, Any]:
        """Learn from one postprocessed fragment. With `return_state` the result holds the new weights."""
        batch = training_data.batch if batch is None and training_data else batch
        if not isinstance(batch, MultiAgentBatch):
            raise ValueError(
                "Pass one of the MultiAgentBatch objects from the env runner's sample() as `batch`."
            )
        for module_id, rows in batch.policy_batches.items():
            if module_id in self.updaters and self.should_module_be_updated(module_id, batch):
                updater = self.updaters[module_id]
                fragment = to_fragment(rows, updater.model.n_objectives)
                updater.learn(fragment, batch.env_steps())
                updater.model.note_learned(fragment, batch.env_steps())
        return {COMPONENT_RL_MODULE: self.module.get_state()} if return_state else {}

    def statistics(self) -> dict[str, dict[str, float]]:
        return {module_id: updater.statistics() for module_id, updater in self.updaters.items()}

    def compute_loss_for_module(self, **kwargs: Any) -> Any:
        raise NotImplementedError("Each model's updater has its own loss or update rule: call update(batch).")

    def get_state(
        self, components: Any = None, *, not_components: Any = None, **kwargs: Any
    ) -> dict[str, Any]:
        skipped = force_list(not_components)
        state = super().get_state(components, not_components=[*skipped, COMPONENT_OPTIMIZER], **kwargs)
        if COMPONENT_OPTIMIZER not in skipped and (components is None or COMPONENT_OPTIMIZER in components):
            state["updaters"] = {
                module_id: updater.get_state() for module_id, updater in self.updaters.items()
            }
        return state

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        for module_id, updater_state in state.get("updaters", {}).items():
            self.updaters[module_id].set_state(updater_state)
