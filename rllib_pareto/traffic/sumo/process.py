"""SUMO in a process of its own. libsumo holds one simulation, and its crash must not be ours."""

import importlib.util
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from rllib_pareto.traffic.files.documents import Document
from rllib_pareto.traffic.sumo import worker
from rllib_pareto.traffic.sumo.inputs import FILE_OPTIONS, SumoInputs, contents

_LOG_LINES = 6
# A teleport would let a controller dissolve the jams that it causes. A config may still ask for them.
_DEFAULTS = {"time-to-teleport": "-1"}
# An arrived vehicle is kept for a moment, so that the loss of its last step can be read.
_FIXED = {"no-warnings": "true", "no-step-log": "true", "keep-after-arrival": "60"}


def package_folder(name: str) -> Path:
    """That of one of SUMO's packages, which is not imported."""
    spec = importlib.util.find_spec(name)
    if spec is None or spec.origin is None:
        raise ImportError("SUMO is not installed. Run: pip install 'rllib-pareto[sumo]'")
    return Path(spec.origin).parent


def _end(child: subprocess.Popen[bytes], log: IO[bytes], folder: Path, parent: int) -> None:
    if os.getpid() == parent:  # a fork must leave its parent's SUMO alone
        child.kill()
        with suppress(OSError), child:  # closes the pipes and waits
            pass
        child.wait()
        log.close()
        shutil.rmtree(folder, ignore_errors=True)


class SumoProcess:
    """It starts on first use, and again after it was closed or has failed."""

    def __init__(self) -> None:
        self._end: weakref.finalize | None = None
        self.user: object = None  # whoever loaded the simulation that it holds

    def _start(self) -> None:
        package_folder("libsumo")
        self._folder, self._parent = Path(tempfile.mkdtemp(prefix="rllib_pareto_sumo_")), os.getpid()
        self._written: dict[Path, Document] = {}
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as long as the child)
        self._child = subprocess.Popen(
            [sys.executable, "-P", worker.__file__, str(self._folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | {"LIBSUMO_AS_TRACI": "quiet", "OMP_NUM_THREADS": "1"},
        )
        self._end = weakref.finalize(self, _end, self._child, self._log, self._folder, self._parent)

    def _write(self, option: str, document: Document) -> str:
        """SUMO reads copies, so that it runs where the files are absent and never writes beside them."""
        parts = contents(document)
        paths = [self._folder / f"{option}-{index + 1}.xml" for index in range(len(parts))]
        for path, content in zip(paths, parts, strict=True):
            if self._written.get(path) != document:
                path.write_bytes(content)
                self._written[path] = document
        return ",".join(map(str, paths))

    def load(self, method: str, inputs: SumoInputs, more: dict[str, str], *arguments: Any) -> Any:
        """Call one of the worker's methods that begin a simulation. `more` overrides the inputs' options."""
        if self._end is None or self._parent != os.getpid() or self._child.poll() is not None:
            self.close()
            self._start()
        self._name = inputs.net.name
        documents = inputs.net, inputs.routes, inputs.additional
        files = {name: self._write(name, each) for name, each in zip(FILE_OPTIONS, documents, strict=True)}
        options = _DEFAULTS | dict(inputs.options) | files | _FIXED | more
        return self.call(
            method, [f"--{name}={value}" for name, value in options.items() if value], *arguments
        )

    def call(self, method: str, *arguments: Any) -> Any:
        if self._parent != os.getpid():
            raise RuntimeError("This SUMO belongs to the process that was forked. Call reset().")
        assert self._child.stdin and self._child.stdout
        try:
            self._child.stdin.write(pickle.dumps((method, arguments)))
            self._child.stdin.flush()
            result, error = pickle.load(self._child.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            code = self._child.wait()
            cause = f"signal {-code}" if code < 0 else f"exit code {code}"
            raise RuntimeError(
                f"SUMO died ({cause}) while it ran {self._name}. reset() starts a new one. "
                + self._last_words("")
            ) from None
        except BaseException:  # such as Ctrl-C, after which the replies would be out of step
            self.close()
            raise
        if error is not None:
            raise ValueError(f"SUMO cannot run {self._name}: {self._last_words(error)}")
        return result

    def _last_words(self, error: str) -> str:
        """End the process, and give what it printed, with the files called by their own names."""
        self._log.seek(0)
        lines = [*self._log.read().decode(errors="replace").splitlines()[-_LOG_LINES:], error]
        text = " ".join(dict.fromkeys(line.strip() for line in lines if line not in ("", "Process Error")))
        for path, document in self._written.items():
            text = text.replace(str(path), document.name)
        self.close()
        return text

    def close(self) -> None:
        if self._end:
            self._end()
        self._end = self.user = None
