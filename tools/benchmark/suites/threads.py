"""Two threads against one. They must be faster, and save the same bytes."""

import os
from dataclasses import asdict, replace
from functools import partial

from benchmark import contest
from benchmark.bench import Bench
from benchmark.catalog import POPULATION, WIDE, Mode
from benchmark.contest import Entrant, Result, Task, speedup
from benchmark.problem import Problem
from benchmark.processes import Failure
from benchmark.report import Report, duration, reaches, times, verdict
from benchmark.weft import Weft

_TARGETS = [(POPULATION, 1.8), (WIDE, 1.5)]


def run(bench: Bench) -> Report:
    if len(os.sched_getaffinity(0)) < 2:
        raise Failure("this needs two cores")
    header = ["Workload", "One thread", "Two threads", "Ratio", "Target", "Met", "Same bytes"]
    report = Report("Threads, per update", header)
    for recipe, target in _TARGETS:
        problem = bench.prepare(recipe)
        task = bench.task(problem, Mode.TRAIN)
        for weft in bench.wefts:
            label = bench.label(recipe.name, weft.name)
            one, two, same = _compare(bench, weft, problem, task)
            report.add_failures(label, [one, two])
            if same is False:
                report.failures.append(f"{label}: two threads save another model than one does")
            ratio = speedup(two, one)
            met = reaches(ratio, target)
            cells = [duration(one.seconds), duration(two.seconds), times(ratio), f"{target}x", verdict(met)]
            record = {"one": asdict(one), "two": asdict(two), "ratio": ratio, "target": target, "met": met}
            report.add([label, *cells, verdict(same)], workload=recipe.name, **record, same_bytes=same)
    return report


def _compare(bench: Bench, weft: Weft, problem: Problem, task: Task) -> tuple[Result, Result, bool | None]:
    outputs = {threads: problem.file(f"threads{threads}.weft") for threads in (1, 2)}
    runners = {n: partial(weft.train, problem.model.path, output, threads=n) for n, output in outputs.items()}
    # The same epochs for both, or the files would differ.
    task = replace(task, passes=contest.passes_to_fill(bench.seconds, runners[2]))
    entrants = [Entrant(f"--threads {threads}", "", task, train) for threads, train in runners.items()]
    one, two = contest.hold(entrants, bench.rounds, bench.seconds)
    return one, two, None if one.failure or two.failure else outputs[1].read_bytes() == outputs[2].read_bytes()
