"""Times Weft against other libraries, side by side.

Every side starts from the same weights. After one pass over the data its loss must agree with that of Weft's
interpreter, and in training it must go on to fall. The exit status is 1 if a side fails; a missed target is only shown.
"""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmark.bench import Bench
from benchmark.catalog import WORKLOADS
from benchmark.peers.worker import Workers
from benchmark.processes import Failure, output_of
from benchmark.report import Report, cpu_name, package_versions
from benchmark.suites import accuracy, dynamics, export, gpu, inverse, nist, ranks, scaling, speed, threads, variety
from benchmark.weft import PROGRAMS, Weft

_SUITES = ["threads", "random", "scaling", "export", "ranks"]
_GROUPS = {"stream": [name for name in WORKLOADS if name.startswith("stream_")], "all": [*WORKLOADS, *_SUITES]}


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(text)


def _parse_arguments() -> argparse.Namespace:
    names = [*WORKLOADS, *_SUITES, *_GROUPS, "nist", "accuracy", "dynamics", "inverse", "onnx", "gpu"]
    parser = argparse.ArgumentParser("tools/bench", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="WORKLOAD", help=f"{', '.join(names)} (default: those before {_SUITES[0]})")
    add("--json", action="store_true", help="print one JSON object, with every variant of every peer")
    add("--rounds", type=_positive, default=3, metavar="N", help="turns for each side (default: %(default)s)")
    add("--milliseconds", type=_positive, default=250, metavar="N", help="length of a turn (default: %(default)s)")
    add("--weft", type=Path, action="append", metavar="PATH", help="the weft of another build folder; may be repeated")
    add("--weft-only", action="store_true", help="leave the peers out")
    add("--keep", type=Path, metavar="DIR", help="write the model files and their data here, and leave them")
    add("--models", type=_positive, default=24, metavar="N", help="how many random models (default: %(default)s)")
    add("--seed", type=int, default=0, metavar="N", help="of the random models (default: %(default)s)")
    add("--nist", type=Path, metavar="DIR", help="the .dat files of NIST's nonlinear regression problems")
    add("--tables", type=Path, metavar="DIR", help="for accuracy: NAME.csv and NAME_splits.csv for each table")
    add("--sequences", type=Path, metavar="DIR", help="for dynamics: NAME_train.csv and NAME_test*.csv")
    add("--inverses", type=Path, metavar="DIR", help="for inverse: NAME_train.csv, NAME_val.csv and NAME_test.csv")
    add("--build", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_intermixed_args()
    if unknown := [name for name in arguments.names if name not in names]:
        parser.error(f"there is no workload '{unknown[0]}'; choose from {', '.join(names)}")
    expanded = (member for name in arguments.names for member in _GROUPS.get(name, [name]))
    arguments.names = list(dict.fromkeys(expanded)) or list(WORKLOADS)
    return arguments


def _versions(bench: Bench) -> dict[str, str]:
    versions = {weft.name: weft.version() for weft in bench.wefts}
    if not bench.weft_only:
        versions |= package_versions("jax", "torch", "scikit-learn", "onnxruntime", "numpy")
        with suppress(Failure):  # a missing FANN is reported where it is needed
            versions["fann"] = output_of("pkg-config", "--modversion", "fann").decode().strip()
    return versions


def _check_onnx(bench: Bench) -> Report:
    from benchmark.suites import onnx_check  # it loads PyTorch and ONNX Runtime

    return onnx_check.run(bench)


def _reports(bench: Bench, arguments: argparse.Namespace) -> Iterator[tuple[str, Report]]:
    workloads = [name for name in arguments.names if name in WORKLOADS]
    suites: dict[str, Callable[[Bench], Report]] = {
        "workloads": partial(speed.run, names=workloads),
        "threads": threads.run,
        "random": partial(variety.run, seed=arguments.seed, count=arguments.models),
        "scaling": scaling.run,
        "dynamics": partial(dynamics.run, folder=arguments.sequences),
        "accuracy": partial(accuracy.run, folder=arguments.tables),
        "inverse": partial(inverse.run, folder=arguments.inverses),
        "export": export.run,
        "ranks": ranks.run,
        "gpu": gpu.run,
        "onnx": _check_onnx,
        "nist": partial(nist.run, folder=arguments.nist),
    }
    for name in dict.fromkeys("workloads" if name in WORKLOADS else name for name in arguments.names):
        try:
            yield name, suites[name](bench)
        except Failure as failure:
            yield name, Report(name.capitalize(), [], failures=[str(failure)])


def _run(bench: Bench, arguments: argparse.Namespace) -> bool:
    """Prints the reports, and says whether every side did its work."""
    cpu, versions = cpu_name(), _versions(bench)
    reports = {}
    for name, report in _reports(bench, arguments):
        reports[name] = report
        if not arguments.json:
            print(report.markdown(), end="\n\n", flush=True)
    if arguments.json:
        suites = {name: report.json() for name, report in reports.items()}
        print(json.dumps({"cpu": cpu, "versions": versions, "rounds": bench.rounds, **suites}))
    else:
        print(f"{cpu}; best of {bench.rounds}; {', '.join(map(' '.join, versions.items()))}")
    return not any(report.failures for report in reports.values())


def main() -> int:
    arguments = _parse_arguments()
    wefts = [Weft(str(path), path.absolute()) for path in arguments.weft or []]
    with TemporaryDirectory(prefix="weft-bench-") as scratch, closing(Workers()) as workers:
        bench = Bench(
            wefts=wefts or [Weft("Weft", arguments.build / "weft")],
            fann=arguments.build / PROGRAMS / "fann_peer",
            workers=workers,
            folder=arguments.keep or Path(scratch),
            weft_only=arguments.weft_only,
            rounds=arguments.rounds,
            seconds=arguments.milliseconds / 1000,
        )
        try:
            return 0 if _run(bench, arguments) else 1
        except Failure as failure:
            print(f"error: {failure}", file=sys.stderr)
            return 1


if __name__ == "__main__":
    sys.exit(main())
