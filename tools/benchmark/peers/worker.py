"""Runs Python peers in processes of their own: XLA reads its flags only once, and libraries disturb each other."""

import importlib
import os
import pickle
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchmark.problem import Problem
from benchmark.processes import Failure
from benchmark.trial import Runner, Trial

PEER_ENVIRONMENT = {
    **os.environ,
    **dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"),
    "JAX_PLATFORMS": "cpu",
    # Otherwise glibc unmaps each update's large temporaries, and the next update pays for the page faults.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 30),
}


@dataclass(frozen=True)
class Script:
    """Stands for `benchmark.peers.MODULE.runner(problem, *arguments)`, under these flags."""

    module: str
    arguments: tuple[object, ...] = ()
    xla_flags: str = ""


class Workers:
    """One process for each library and set of flags. They are kept, since a library takes seconds to import."""

    def __init__(self, environment: dict[str, str] | None = None) -> None:
        self._environment = PEER_ENVIRONMENT | (environment or {})
        self._processes: dict[tuple[str, str], subprocess.Popen[bytes]] = {}

    def run(self, script: Script, problem: Problem, passes: int) -> Trial:
        process = self._process_for(script)
        assert process.stdin and process.stdout
        try:
            pickle.dump((script, problem, passes), process.stdin)
            process.stdin.flush()
            trial: Trial = pickle.load(process.stdout)
        except (BrokenPipeError, EOFError) as error:
            raise Failure(f"its process ended with status {process.wait()}") from error
        return trial

    def close(self) -> None:
        for process in self._processes.values():
            process.kill()
            process.communicate()

    def _process_for(self, script: Script) -> subprocess.Popen[bytes]:
        key = script.module, script.xla_flags
        if key not in self._processes or self._processes[key].poll() is not None:
            self._processes[key] = subprocess.Popen(
                [sys.executable, "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=self._environment | {"XLA_FLAGS": script.xla_flags},
            )
        return self._processes[key]


def _serve() -> None:
    """Answers `Workers.run` until the input ends. An exception ends the process, with its trace on standard error."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a library prints must not be taken for a reply
    runners: dict[Script, Runner] = {}
    current: Path | None = None
    with suppress(EOFError):
        while True:
            script, problem, passes = pickle.load(sys.stdin.buffer)
            if problem.model.path != current:
                runners, current = {}, problem.model.path
            if script not in runners:
                peer = importlib.import_module(f"benchmark.peers.{script.module}")
                runners[script] = peer.runner(problem, *script.arguments)
            pickle.dump(runners[script](passes), replies)
            replies.flush()


if __name__ == "__main__":
    _serve()
