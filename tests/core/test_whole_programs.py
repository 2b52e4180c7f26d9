"""Programs that need a Ray of their own, or none, each in a new process."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import DST_FRONT

ROOT = Path(__file__).parents[2]


def run(name, folder, *, prefix=(), env=None):
    """The JSON on the program's last line of output."""
    variables = (os.environ if env is None else env) | {"PYTHONPATH": str(ROOT)}
    command = [*prefix, sys.executable, str(ROOT / "tests" / "programs" / f"{name}.py"), str(folder)]
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return json.loads([line for line in done.stdout.splitlines() if line.startswith("{")][-1])


def test_tune_then_every_point_runs_in_a_process_without_ray(tmp_path):
    assert run("tune_twice", tmp_path) == {"hypervolumes": [1155, 1155]}
    states = [path.read_bytes() for path in tmp_path.rglob("algorithm_state.pkl")]
    assert states and not any(b"restore_from_path" in each for each in states)  # so methods can be renamed
    report = run("replay_front", tmp_path)
    assert report == {"returns": [list(point) for point in DST_FRONT], "ray_started": False}


def test_two_nodes_survive_a_killed_runner_and_a_lost_node(tmp_path):
    report = run("two_nodes", tmp_path)
    assert report["nodes_with_runners"] == 2
    assert report["cpus"] == 3
    assert report["faults"] == ["runner", "node"]
    assert report["steps"] == sorted(set(report["steps"]))
    assert report["updates"] == sorted(set(report["updates"]))
    assert report["replay"] == report["steps"]  # every step sampled is still there to learn from
    assert report["hypervolume"] == sorted(report["hypervolume"])
    assert report["last_travel_time"] < report["fixed_time"]


def test_a_bare_build_stays_on_loopback(tmp_path):
    if (
        not all(map(shutil.which, ("unshare", "ip", "strace")))
        or subprocess.run(["unshare", "--net", "true"]).returncode
    ):
        pytest.skip("needs unshare, ip, strace and the right to make a network namespace")
    bare = {name: value for name, value in os.environ.items() if not name.startswith(("RAY_", "WANDB_"))}
    trace = tmp_path / "trace"
    namespace = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    watch = ["strace", "-f", "--seccomp-bpf", "-qq", "-e", "trace=connect,sendto,sendmmsg", "-o", str(trace)]
    report = run("local_only", tmp_path, prefix=[*namespace, *watch], env=bare | {"HOME": str(tmp_path)})
    assert report["worker_home"] == str(tmp_path)
    assert report["listening"]
    assert set(report["listening"]) <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    calls = [line for line in trace.read_text().splitlines() if "sa_family=AF_INET" in line]
    assert calls
    assert [line for line in calls if not any(own in line for own in ('127.0.0.1"', '"::1"'))] == []
