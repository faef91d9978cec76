"""NIST's certified problems of nonlinear regression, each from both of its starts."""

import json
import math
import re
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Self

from benchmark.bench import Bench
from benchmark.processes import Failure, output_of
from benchmark.report import Report, duration

CERTIFIED_DIGITS = 11
SOLVED_DIGITS = 4

_MODEL_FILE = """\
precision = "float64"
[data]
file = "{name}.csv"
scale = "none"
[columns]
input = ["x*"]
measured = ["y"]
[net.f]
{parameters}
y = "{equation}"
[[stage]]
loss = "sse(f(input), {target})"
optimizer = "lm"
"""


@dataclass(frozen=True)
class Certified:
    name: str
    equation: str
    target: str
    parameters: dict[str, list[float]]  # both starts, the value and its standard deviation
    csv: str

    @classmethod
    def read(cls, path: Path) -> Self:
        text = path.read_text()
        model = re.search(r"^ +(y|log\[y\]) += (.*?)\+ +e *$", text, re.MULTILINE | re.DOTALL)
        if model is None:
            raise Failure(f"{path} states no model")
        equation = " ".join(model[2].split()).translate(str.maketrans("[]", "()"))
        for theirs, ours in ("**", "^"), ("arctan", "atan"), ("x1", "x[0]"), ("x2", "x[1]"):
            equation = equation.replace(theirs, ours)
        parameters = re.findall(r"^ +(b\d+) = (.*)$", text, re.MULTILINE)
        return cls(
            name=path.stem,
            equation=equation,
            target="measured" if model[1] == "y" else "log(measured)",
            parameters={name: [float(number) for number in numbers.split()] for name, numbers in parameters},
            csv=text.rpartition("Data:")[2],
        )

    def model_file(self, start: int) -> str:
        parameters = "\n".join(f'{name} = "param({numbers[start]})"' for name, numbers in self.parameters.items())
        return _MODEL_FILE.format(name=self.name, parameters=parameters, equation=self.equation, target=self.target)

    def digits(self, found: dict[str, float | None], column: int) -> float:
        """How many digits the worst parameter has right."""
        errors = (abs((found.get(f"f.{b}") or 0) / numbers[column] - 1) for b, numbers in self.parameters.items())
        return min(CERTIFIED_DIGITS, max(0, -math.log10(max(*errors, 1e-16))))


def run(bench: Bench, folder: Path | None) -> Report:
    problems = [Certified.read(path) for path in sorted(folder.glob("*.dat"))] if folder else []
    if not problems:
        raise Failure("give the folder of NIST's .dat files as --nist")
    header = ["Problem", "Start", "Digits", "Digits of the standard errors", "Iterations", "Time"]
    report = Report("NIST's nonlinear regression problems", header)
    bench.folder.mkdir(parents=True, exist_ok=True)
    for problem in problems:
        for start in range(2):
            _fit(report, bench, problem, start)
    digits = [record["digits"] for record in report.records]
    report.totals = {"solved": sum(d >= SOLVED_DIGITS for d in digits), "mean_digits": fmean(digits)}
    report.notes.append(
        f"{report.totals['solved']} of {len(digits)} runs have {SOLVED_DIGITS} digits in every parameter; "
        f"the mean is {fmean(digits):.1f} digits."
    )
    return report


def _fit(report: Report, bench: Bench, problem: Certified, start: int) -> None:
    weft = bench.wefts[0]
    csv, model, trained = (bench.folder / f"{problem.name}.{suffix}" for suffix in ("csv", "toml", "weft"))
    csv.write_text(problem.csv)
    model.write_text(problem.model_file(start))
    (stage,) = json.loads(output_of(weft.command, "train", model, "-o", trained, "--json"))["stages"]
    (member,) = stage["members"]
    digits = problem.digits({name: float(values[0]) for name, values in weft.weights(trained).items()}, 2)
    error_digits = problem.digits(member.get("standard_errors", {}), 3)
    time = duration(stage["compile_seconds"] + stage["run_seconds"])
    cells = [problem.name, str(start + 1), f"{digits:.1f}", f"{error_digits:.1f}", str(member["epochs"]), time]
    report.add(cells, problem=problem.name, start=start + 1, digits=digits, standard_error_digits=error_digits)
