"""All else that users call, at one size and at ten times that size."""

import json
import pickle
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial

from benchmark.bench import Bench
from benchmark.catalog import BPTT, MINIBATCH, ONLINE, POPULATION
from benchmark.peers.worker import PEER_ENVIRONMENT
from benchmark.problem import Problem, Recipe
from benchmark.processes import Failure, Usage, one_core, usage_of
from benchmark.report import MISSING, Report, duration, times, verdict
from benchmark.weft import Weft

# The most that time and memory may grow. Both leave room for noise, and for data that outgrows the caches.
LINEAR = 15
CONSTANT = 1.5

ROWS = 100_000
NODES = 10_000


@dataclass(frozen=True)
class Sample:
    seconds: float
    peak_bytes: int  # of the whole process


@dataclass(frozen=True)
class Job:
    name: str
    size: int
    unit: str
    weft: Callable[[Weft], Sample]
    peer: Callable[[], Sample] | None = None
    growth_limit: float = LINEAR


def run(bench: Bench) -> Report:
    header = ["Job", "n", "Time, n", "10n", "Growth", "Memory, n", "10n", "Growth", "Limit", "Met", "NumPy, 10n"]
    report = Report("Growth at ten times the size, on one core", header)
    with one_core():
        for small, large in zip(_jobs(bench, 1), _jobs(bench, 10), strict=True):
            print(f"timing {small.name}", file=sys.stderr)
            for weft in bench.wefts:
                label = bench.label(small.name, weft.name)
                try:
                    _measure(report, label, bench, weft, small, large)
                except Failure as failure:
                    report.failures.append(f"{label}: {failure}")
    return report


def _measure(report: Report, label: str, bench: Bench, weft: Weft, small: Job, large: Job) -> None:
    turns: list[Callable[[], Sample]] = [partial(small.weft, weft), partial(large.weft, weft)]
    if large.peer and not bench.weft_only:
        turns.append(large.peer)
    rounds = [[turn() for turn in turns] for _ in range(bench.rounds)]
    before, after, *peer = (min(samples, key=lambda s: s.seconds) for samples in zip(*rounds, strict=True))
    time_growth, memory_growth = after.seconds / before.seconds, after.peak_bytes / before.peak_bytes
    met = time_growth <= small.growth_limit and memory_growth <= LINEAR
    report.add(
        [
            label,
            f"{small.size:,} {small.unit}",
            *(duration(before.seconds), duration(after.seconds), times(time_growth)),
            *(_megabytes(before), _megabytes(after), times(memory_growth)),
            f"{small.growth_limit}x",
            verdict(met),
            f"{duration(peer[0].seconds)}, {_megabytes(peer[0])}" if peer else MISSING,
        ],
        job=label,
        size=small.size,
        small=asdict(before),
        large=asdict(after),
        peer=asdict(peer[0]) if peer else None,
        met=met,
    )


def _megabytes(sample: Sample) -> str:
    return f"{sample.peak_bytes / 1e6:.0f} MB"


def _jobs(bench: Bench, scale: int) -> Iterator[Job]:
    def prepare(recipe: Recipe, **sizes: int) -> Problem:
        return bench.prepare(replace(recipe, shape=replace(recipe.shape, **sizes)), f"scale{scale}")

    yield from _table_jobs(prepare(ONLINE, records=scale * ROWS))

    stored = prepare(replace(POPULATION, text=re.sub(r"members = \d+", f"members = {scale * 1000}", POPULATION.text)))
    weights = sum(w.size for w in stored.weights.values())
    yield Job("save()", weights, "weights", _call(weights, "save", stored.untrained, stored.file("copy.weft")))
    yield Job("load()", weights, "weights", _call(weights, "load", stored.untrained))

    nodes = scale * NODES
    yield Job("build a graph", nodes, "nodes", _call(nodes, "build", nodes))
    yield Job("differentiate()", nodes, "nodes", _call(nodes, "differentiate", nodes))

    rows, steps = scale * 4096, scale * 128
    yield Job("compile", rows, "rows", _compile(prepare(MINIBATCH, records=rows)), growth_limit=CONSTANT)
    yield Job("compile", steps, "steps", _compile(prepare(BPTT, steps=steps)), growth_limit=CONSTANT)


def _table_jobs(problem: Problem) -> Iterator[Job]:
    rows, files = problem.shape.rows, (problem.untrained, problem.csv)
    pickled = problem.file("pickle")
    pickled.write_bytes(pickle.dumps(replace(problem, groups={})))

    def numpy(job: str) -> Callable[[], Sample]:
        command = sys.executable, "-m", "benchmark.peers.numpy_jobs", job, pickled
        return partial(_self_timed, rows, *command, environment=PEER_ENVIRONMENT)

    def predict(weft: Weft) -> Sample:
        usage = usage_of(weft.command, "predict", *files)
        return _sample(usage, usage.seconds, done=usage.output.count(b"\n") - 1, wanted=rows)

    def evaluate(weft: Weft) -> Sample:
        usage = usage_of(weft.command, "eval", *files, "--json")
        return _sample(usage, usage.seconds, done=json.loads(usage.output)["rows"], wanted=rows)

    yield Job("read_table()", rows, "rows", _call(rows, "read", problem.csv), numpy("read"))
    yield Job("predict()", rows, "rows", _call(rows, "predict", *files))
    yield Job("score()", rows, "rows", _call(rows, "score", *files))
    yield Job("weft predict", rows, "rows", predict, numpy("predict"))
    yield Job("weft eval", rows, "rows", evaluate, numpy("eval"))


def _call(size: int, *arguments: object) -> Callable[[Weft], Sample]:
    return lambda weft: _self_timed(size, weft.calls, *arguments)


def _compile(problem: Problem) -> Callable[[Weft], Sample]:
    def measure(weft: Weft) -> Sample:
        usage = usage_of(*weft.training_command(problem.model.path, problem.file("weft"), epochs=1, threads=1))
        return Sample(json.loads(usage.output)["stages"][0]["compile_seconds"], usage.peak_bytes)

    return measure


def _self_timed(size: int, *command: object, environment: Mapping[str, str] | None = None) -> Sample:
    usage = usage_of(*command, environment=environment)
    said = json.loads(usage.output)
    return _sample(usage, said["seconds"], done=said["size"], wanted=size)


def _sample(usage: Usage, seconds: float, *, done: int, wanted: int) -> Sample:
    if done < wanted:
        raise Failure(f"it did only {done:,} of {wanted:,}")
    return Sample(seconds, usage.peak_bytes)
