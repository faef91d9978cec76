"""Running other programs, and choosing the cores that they run on."""

import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import NamedTemporaryFile

from benchmark.trial import timed


class Failure(Exception):
    """A side crashed, or did not do the work that it was timed on."""


def output_of(*command: object, environment: Mapping[str, str] | None = None) -> bytes:
    words = [str(word) for word in command]
    try:
        process = subprocess.run(words, capture_output=True, env=environment, check=False)
    except OSError as error:
        raise Failure(f"cannot run {words[0]}: {error.strerror}") from error
    if process.returncode != 0:
        complaint = process.stderr.decode(errors="replace").strip()
        raise Failure(f"`{' '.join(words)}` ended with status {process.returncode}: {complaint}")
    return process.stdout


@dataclass(frozen=True)
class Usage:
    output: bytes
    seconds: float
    peak_bytes: int


def usage_of(*command: object, environment: Mapping[str, str] | None = None) -> Usage:
    # A child's peak memory starts from its parent's, so the parent is GNU time and not this large process.
    with NamedTemporaryFile() as kibibytes:
        measured = "time", "--format=%M", f"--output={kibibytes.name}", *command
        output, seconds = timed(lambda: output_of(*measured, environment=environment))
        return Usage(output, seconds, 1024 * int(kibibytes.read()))


@contextmanager
def one_core() -> Iterator[None]:
    """Confines this process, and those that it starts, to the last core: interrupts favour the first."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
