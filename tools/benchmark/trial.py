"""What every side of the benchmark offers: a function from a number of passes over the data to a trial."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Trial:
    seconds: float
    loss: float  # over all rows, at the end; for an ensemble, the mean of its members'
    compile_seconds: float | None = None


# Every call begins again from the starting weights.
Runner = Callable[[int], Trial]


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    result = work()
    return result, time.perf_counter() - start


def from_outside(run: Runner) -> Runner:
    """Counts all that a user waits for, where `run` itself counts its inner loop alone."""

    def run_whole(passes: int) -> Trial:
        trial, seconds = timed(lambda: run(passes))
        return replace(trial, seconds=seconds)

    return run_whole
