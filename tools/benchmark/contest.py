"""Timing sides against each other: they take turns, and each one's best round counts."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from benchmark.processes import Failure
from benchmark.trial import Runner

# Sides that compute the same thing differ by rounding alone, over one pass.
AGREEMENT = 1e-3
# A library's variant that is this many times slower than its best one sits out the remaining rounds.
HOPELESS = 1.5
# How much of a trial may go to fixed costs, such as the scoring pass with which Weft ends a stage.
FIXED_COST_SHARE = 0.02


@dataclass(frozen=True)
class Task:
    """What a side is timed on, and how one can tell that it did the work."""

    units_per_pass: float
    loss_after_one_pass: float
    loss_to_beat: float = math.inf
    passes: int | None = None  # by default, as many as fill the time


@dataclass(frozen=True)
class Entrant:
    side: str
    variant: str
    task: Task
    run: Runner


@dataclass
class Result:
    side: str
    variant: str
    passes: int = 0
    seconds: float | None = None  # for one unit of the task
    compile_seconds: float | None = None
    loss: float | None = None
    failure: str | None = None

    @property
    def name(self) -> str:
        return f"{self.side} ({self.variant})" if self.variant else self.side


def hold(entrants: list[Entrant], rounds: int, seconds: float) -> list[Result]:
    """A result for each entrant. One that fails has no time, and does not stop the others."""
    results = [Result(entrant.side, entrant.variant) for entrant in entrants]

    def take_turns(turn: Callable[[Entrant, Result], None]) -> None:
        for entrant, result in zip(entrants, results, strict=True):
            if result.failure or _is_hopeless(result, results):
                continue
            try:
                turn(entrant, result)
            except Failure as failure:
                result.seconds, result.failure = None, str(failure)

    take_turns(lambda entrant, result: _qualify(entrant, result, seconds))
    for _ in range(rounds):
        take_turns(_time)
    return results


def fastest(results: Iterable[Result]) -> Result | None:
    return min((result for result in results if result.seconds), key=lambda r: r.seconds or math.inf, default=None)


def speedup(result: Result, over: Result | None) -> float | None:
    return over.seconds / result.seconds if over and over.seconds and result.seconds else None


def passes_to_fill(seconds: float, run: Runner) -> int:
    """How many passes take about this long, or longer if a trial's fixed cost would show."""
    one = run(1).seconds
    passes, spent = 1, one
    while spent - one < seconds / 8:
        passes *= 4
        spent = run(passes).seconds
    each = (spent - one) / (passes - 1)
    # The limit keeps one disturbed trial, taken for a fixed cost, from stretching all that follow.
    diluted = min((one - each) / FIXED_COST_SHARE, 4 * seconds)
    return math.ceil(max(seconds, diluted) / each)


def _qualify(entrant: Entrant, result: Result, seconds: float) -> None:
    first, expected = entrant.run(1), entrant.task.loss_after_one_pass
    if not math.isclose(first.loss, expected, rel_tol=AGREEMENT):
        raise Failure(f"one pass gives a loss of {first.loss:.6g}, where Weft's interpreter gives {expected:.6g}")
    result.passes = entrant.task.passes or passes_to_fill(seconds, entrant.run)


def _time(entrant: Entrant, result: Result) -> None:
    trial, task = entrant.run(result.passes), entrant.task
    if not trial.loss < task.loss_to_beat:
        raise Failure(f"{result.passes} passes leave the loss at {trial.loss:.6g}, not below {task.loss_to_beat:.6g}")
    result.loss = trial.loss
    result.seconds = min(result.seconds or math.inf, trial.seconds / (result.passes * task.units_per_pass))
    if trial.compile_seconds is not None:
        result.compile_seconds = min(result.compile_seconds or math.inf, trial.compile_seconds)


def _is_hopeless(result: Result, results: list[Result]) -> bool:
    lead = speedup(result, fastest(other for other in results if other.side == result.side))
    return lead is not None and lead < 1 / HOPELESS
