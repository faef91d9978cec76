"""Exported C, built with -O3 -march=native, against the in-process predictor."""

import shutil
from pathlib import Path

from benchmark import catalog
from benchmark.bench import Bench
from benchmark.problem import Problem
from benchmark.processes import one_core, output_of
from benchmark.report import Report, duration, times, verdict

TARGET = 1.5  # at most this many times as long
RECIPES = catalog.ONLINE, catalog.STREAM_LSTM, catalog.STREAM_GRU, catalog.MINIBATCH, catalog.POPULATION, catalog.WIDE
DRIVER = Path(__file__).parent.parent / "programs" / "exported.c"


def run(bench: Bench) -> Report:
    report = Report("Exported C, for one row", ["Model", "Predictor", "Compiler", "Exported", "Ratio", "Met"])
    compilers = [name for name in ("gcc", "clang-19", "clang") if shutil.which(name)][:2]
    weft = bench.wefts[0]
    for recipe in RECIPES:
        problem = bench.prepare(recipe)
        rows, inputs = problem.shape.rows, problem.file("inputs")
        problem.groups["input"].astype(float).tofile(inputs)
        programs = {compiler: _build(bench, problem, compiler) for compiler in compilers}
        passes = max(1, round(bench.seconds / weft.stream(problem.untrained, problem.csv, 1).seconds))
        with one_core():
            rounds = [
                [weft.stream(problem.untrained, problem.csv, passes).seconds]
                + [float(output_of(program, inputs, rows, passes)) for program in programs.values()]
                for _ in range(bench.rounds)
            ]
        own, *exported = (min(column) / (rows * passes) for column in zip(*rounds, strict=True))
        for compiler, seconds in zip(programs, exported, strict=True):
            ratio = seconds / own
            row = [recipe.name, duration(own), compiler, duration(seconds), times(ratio), verdict(ratio <= TARGET)]
            report.add(row, model=recipe.name, compiler=compiler, predictor=own, exported=seconds)
    return report


def _build(bench: Bench, problem: Problem, compiler: str) -> Path:
    source, program = bench.folder / "model.c", bench.folder / f"exported-{compiler}"
    output_of(bench.wefts[0].command, "export", problem.untrained, "-o", source)
    flags = ["-DRECURRENT"] if "model_step" in source.with_suffix(".h").read_text() else []
    output_of(compiler, "-O3", "-march=native", *flags, "-I", bench.folder, source, DRIVER, "-lm", "-o", program)
    return program
