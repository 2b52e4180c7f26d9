"""Calls on remote runners that bring a user's exception back at once."""

import traceback
from collections.abc import Callable, Sequence
from typing import Any


class RemoteRunnerError(RuntimeError):
    """Code on a remote runner raised. The message holds its traceback."""


def _reporting(job: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def run(runner: Any) -> Any:
        try:
            return runner.worker_index, job(runner)
        except Exception:  # RLlib would restart the runner and retry for ever, which looks like a hang
            return RemoteRunnerError(f"Env runner {runner.worker_index} failed:\n{traceback.format_exc()}")

    return run


def call_runners(group: Any, jobs: Sequence[Callable[[Any], Any]]) -> list[Any]:
    """Run a job on each of the first healthy remote runners. A runner that dies gives None."""
    ids = group.healthy_worker_ids()[: len(jobs)]
    replies = group.foreach_env_runner(
        [_reporting(job) for job in jobs], local_env_runner=False, remote_worker_ids=ids
    )
    for reply in replies:
        if isinstance(reply, RemoteRunnerError):
            raise reply
    by_runner = dict(replies)
    return [by_runner.get(runner) for runner in ids]


def even_parts(work: Sequence[Any], count: int) -> list[Sequence[Any]]:
    """So many consecutive pieces, whose lengths differ by at most one."""
    return [work[i * len(work) // count : (i + 1) * len(work) // count] for i in range(count)]
