"""PDQN on an episodic task: mutants of its best episodes explore, and a second network clones the best.

Over a long route the gaps between actions are smaller than the surface's errors, so tracking alone loses
routes that training has found. A classifier fitted to a route's own steps does not.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from rllib_pareto.algorithms.deep.encoders import ActionHead
from rllib_pareto.algorithms.deep.model import load_network, network_arrays, seeded_torch
from rllib_pareto.algorithms.deep.online_network import OnlineNetwork, to_numpy
from rllib_pareto.algorithms.deep.routes import NO_ROUTE
from rllib_pareto.algorithms.deep.vector_updater import VectorUpdater
from rllib_pareto.algorithms.pdqn.lessons import SLOTS, Lesson, assign_slots, best_lessons
from rllib_pareto.algorithms.pdqn.surface import SurfaceEstimates, SurfaceModel
from rllib_pareto.core.fragment import Fragment
from rllib_pareto.core.model import Arrays
from rllib_pareto.core.preferences import GreedyTable, Preference

_STEPS_BETWEEN_LESSONS = 100
_UPDATES_PER_CLONING, _MOST_CLONINGS = 2, 500  # the second counts from the last new lesson
_BATCH_SIZE, _LR, _TAU = 128, 2e-3, 0.2
_LEARNED = 0.003  # a loss at which there is nothing left to learn


class CloningUpdater(VectorUpdater):
    saved = (*VectorUpdater.saved, "clones", "lessons_as_tuples", "chosen_at", "clonings_left")

    def __init__(self, model: Any, seed: np.random.SeedSequence, device: Any = None) -> None:
        super().__init__(model, seed, device)
        self.best.keeps_rows = True
        self.clones = OnlineNetwork(model.clones.to(model.device), _TAU, self.settings.grad_clip)
        self.lessons: dict[int, Lesson] = {}
        self.chosen_at, self.clonings_left = 0.0, 0

    @property
    def lessons_as_tuples(self) -> dict[int, tuple]:
        return {key: tuple(lesson) for key, lesson in self.lessons.items()}

    @lessons_as_tuples.setter
    def lessons_as_tuples(self, lessons: dict[int, tuple]) -> None:
        self.lessons = {key: Lesson(*lesson) for key, lesson in lessons.items()}

    def follow_model(self) -> None:
        super().follow_model()
        self.clones.copy_target()

    def observe(self, fragment: Fragment, rows: Arrays, is_warm: bool) -> bool:
        can_update, model = super().observe(fragment, rows, is_warm), self.model
        if can_update and model.steps >= self.chosen_at + _STEPS_BETWEEN_LESSONS:
            lessons = best_lessons(self.best, self.trials) if self.trusts_routes else {}
            if lessons.keys() - set(model.slot_keys.tolist()):
                self.clonings_left = _MOST_CLONINGS
            assign_slots(model.slot_keys, model.slot_totals, lessons, model.scale)
            self.lessons, self.chosen_at = lessons, model.steps
        routes = [lesson.route for lesson in self.lessons.values() if self.settings.exploration == "directed"]
        model.parent = routes[self.rng.integers(len(routes))] if routes else NO_ROUTE
        return can_update

    def update(self, count: int) -> torch.Tensor:
        keys = self.model.slot_keys.tolist()
        taught = {slot: self.lessons[key] for slot, key in enumerate(keys) if key in self.lessons}
        before, loss = self.updates // _UPDATES_PER_CLONING, super().update(count)
        for _ in range(self.updates // _UPDATES_PER_CLONING - before):
            if taught and self.clonings_left:
                self.clonings_left = self.clonings_left - 1 if self._clone(taught) > _LEARNED else 0
        return loss

    def _clone(self, taught: dict[int, Lesson]) -> float:
        """One step of cross-entropy, in which every lesson has the same share."""
        model, each = self.model, -(-_BATCH_SIZE // len(taught))
        drawn = [(lesson, self.rng.integers(len(lesson.actions), size=each)) for lesson in taught.values()]
        features = model.tensor(np.concatenate([lesson.features[rows] for lesson, rows in drawn]))
        actions = np.concatenate([lesson.actions[rows] for lesson, rows in drawn])
        logits = self.clones.network(features)[np.arange(len(actions)), :, np.repeat(list(taught), each)]
        loss = functional.cross_entropy(logits, torch.as_tensor(actions, device=model.device))
        self.clones.step(loss, _LR)
        self.clones.update_target(1)
        return loss.item()


class CloningModel(SurfaceModel):
    """Besides the surface's policies it offers `GreedyTable(slot)`, which follows that slot's clone."""

    updater_class = CloningUpdater

    def setup(self) -> None:
        super().setup()
        with seeded_torch(self.spec.seed + 1):
            self.clones = ActionHead(self.make_encoder(), self.n_actions, SLOTS).eval()
        self.slot_keys = np.zeros(SLOTS, np.int64)
        self.slot_totals = np.zeros((SLOTS, self.n_objectives))

    def action_scores(self, estimates: SurfaceEstimates, preference: Any) -> np.ndarray:
        if not isinstance(preference, GreedyTable):
            return super().action_scores(estimates, preference)
        with torch.inference_mode():
            return to_numpy(self.clones(estimates.features)[..., preference.index])

    def preferences(self, starts: Sequence[Any], limit: int) -> Sequence[Preference]:
        clones = [GreedyTable(slot) for slot in np.flatnonzero(self.slot_keys).tolist()]
        return [*super().preferences(starts, limit), *clones][:limit]

    def adopt(self, preference: Preference) -> Preference:
        return preference if isinstance(preference, GreedyTable) else super().adopt(preference)

    def get_arrays(self) -> Arrays:
        slots = {"slot_keys": self.slot_keys.copy(), "slot_totals": self.slot_totals.copy()}
        return super().get_arrays() | network_arrays(self.clones, "clones") | slots

    def set_arrays(self, arrays: Arrays) -> None:
        """The surface's arrays alone will do."""
        super().set_arrays(arrays)
        if "slot_keys" in arrays:
            load_network(self.clones, arrays, "clones")
            self.slot_keys, self.slot_totals = arrays["slot_keys"].copy(), arrays["slot_totals"].copy()
        else:
            self.slot_keys[:] = 0
