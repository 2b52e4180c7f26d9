import os
import sys

import pytest

from rllib_pareto.cli import main


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs a command in this process, from an empty folder. Gives stdout, or the one error line."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("PYTHONPATH", os.environ.get("PYTHONPATH", ""))

    def run(*arguments, fails=False):
        capsys.readouterr()
        status = main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        assert bool(status) == fails, err
        if not fails:
            return out
        (line,) = (line for line in err.splitlines() if line.startswith("error: "))
        assert not out
        return line

    return run
