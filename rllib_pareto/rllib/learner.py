"""The RLlib Learner: it hands each module's fragments to that module's updater."""

from collections.abc import Sequence
from typing import Any

from ray.rllib.core import COMPONENT_OPTIMIZER
from ray.rllib.core.learner.torch.torch_learner import TorchLearner
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch
from ray.rllib.utils import force_list

from rllib_pareto.core.model import Updater
from rllib_pareto.core.seeds import Purpose, seed_sequence


class ParetoLearner(TorchLearner):
    def configure_optimizers(self) -> None:
        self.updaters: dict[str, Updater] = {
            module_id: module.updater_class(module, self, seed_sequence(self.config, Purpose.LEARN, number))
            for number, (module_id, module) in enumerate(self.module.items())
            if module.updater_class is not None
        }

    def learn(self, fragments: Sequence[MultiAgentBatch]) -> None:
        for fragment in fragments:
            for module_id, batch in fragment.policy_batches.items():
                if module_id in self.updaters and self.should_module_be_updated(module_id, fragment):
                    self.updaters[module_id].learn(batch, fragment.env_steps())
                    self._advance_clock(module_id, batch, fragment.env_steps())

    def _advance_clock(self, module_id: str, batch: SampleBatch, env_steps: int) -> None:
        module = self.module[module_id]
        endings = int((batch[SampleBatch.TERMINATEDS] | batch[SampleBatch.TRUNCATEDS]).sum())
        module.episodes += endings / module.settings.agent_count
        module.steps += env_steps

    def statistics(self) -> dict[str, dict[str, float]]:
        return {module_id: updater.statistics() for module_id, updater in self.updaters.items()}

    def compute_loss_for_module(self, **kwargs: Any) -> Any:
        raise NotImplementedError("Each module's updater computes its own loss: call learn(fragments).")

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
