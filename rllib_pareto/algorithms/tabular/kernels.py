"""Compiling a `Rule` into the loops that call it."""

import functools
import hashlib
import inspect
from pathlib import Path
from typing import Any, NamedTuple

from rllib_pareto.algorithms.tabular import learning, online, rules
from rllib_pareto.compiled import borrowing
from rllib_pareto.core import choice as draws
from rllib_pareto.core import dominance
from rllib_pareto.pareto import sets


class Kernels(NamedTuple):
    start: Any
    advance: Any
    learn: Any
    greedy_action: Any
    greedy_scores: Any
    scores: Any


def _fingerprint(rule: rules.Rule) -> str:
    """numba's cache notices edits to a kernel's own file only, so the others go into the kernel's name."""
    functions = [each for each in rule if callable(each)]
    digest = hashlib.sha256(repr([getattr(each, "__qualname__", each) for each in rule]).encode())
    for source in (*functions, rules, online, learning, draws, dominance, sets):
        digest.update(Path(inspect.getfile(source)).read_bytes())  # type: ignore[arg-type]
    return digest.hexdigest()[:12]


@functools.cache
def compile_rule(rule: rules.Rule) -> Kernels:
    """A closure over plain functions can be cached, whereas a kernel that is passed compiled ones cannot."""
    choice, target, is_on_policy, has_path = rule.choice, rule.target, rule.is_on_policy, rule.has_path
    greedy_choice = rule.greedy_choice or choice

    def start(table: Any, parameters: Any, walk: Any, slot: int, state: int, uniform: float) -> int:
        return online.start(choice, table, parameters, walk, slot, state, uniform)

    def advance(
        table: Any, parameters: Any, walk: Any, row: int, slot: int, state: int, action: int, after: int,
        terminated: bool, uniform: float,
    ) -> int:  # fmt: skip
        return online.advance(
            choice, target, is_on_policy, has_path, table, parameters, walk, row, slot, state, action, after,
            terminated, uniform,
        )  # fmt: skip

    def learn(
        table: Any,
        experience: Any,
        parameters: Any,
        running: Any,
        steps: Any,
        find: Any,
        first: int,
        archive: Any,
    ) -> tuple[int, int]:
        return learning.learn_until_find(
            choice, target, greedy_choice, has_path, table, experience, parameters, running, steps, find,
            first, archive,
        )  # fmt: skip

    def greedy_action(values: Any, tries: Any, parameters: Any, number: int, path: Any, state: int) -> int:
        return rules.greedy_action(greedy_choice, has_path, values, tries, parameters, number, path, state)

    def greedy_scores(q: Any, allowed: Any, weights: Any, anchor: Any, path: Any, out: Any) -> None:
        greedy_choice(q, allowed, weights, anchor, path[: rules.path_length(path)], out)

    def scores(q: Any, allowed: Any, weights: Any, anchor: Any, path: Any, out: Any) -> None:
        choice(q, allowed, weights, anchor, path[: rules.path_length(path)], out)

    def compiled(function: Any) -> Any:
        function.__qualname__ = f"{function.__name__}_{fingerprint}"
        return borrowing(function)

    fingerprint = _fingerprint(rule)
    return Kernels(*map(compiled, (start, advance, learn, greedy_action, greedy_scores, scores)))
