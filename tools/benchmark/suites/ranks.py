"""A search on two MPI ranks against the same on one process, with one thread each."""

import json
import os
from functools import partial
from pathlib import Path

from benchmark.bench import Bench
from benchmark.processes import Failure, output_of
from benchmark.report import Report, duration, times
from benchmark.trial import timed

MODEL = """data.file = {data}
let = {{ hidden = 8, rate = 0.01 }}
columns.process = ["material", "*_pct"]
net.f.y = "dense(tanh(dense(tanh(dense(x, hidden)), hidden)), 1)"
predict.large_grain_um = "f(process)"
stage = [{{ loss = "mse(f(process), large_grain_um)", rate = "rate", batch = 4, epochs = 10000 }}]
"""
DATA = Path(__file__).parents[3] / "models" / "examples" / "rolling" / "grain_size.csv"
AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def run(bench: Bench) -> Report:
    bench.folder.mkdir(parents=True, exist_ok=True)
    model, results, best = (bench.folder / name for name in ("search.toml", "results.csv", "best.weft"))
    model.write_text(MODEL.format(data=json.dumps(str(DATA))))
    ranges = "--vary", "hidden=4:24:int", "--vary", "rate=1e-4:1e-1:log", "--trials", 256, "--keep-all"
    search = bench.wefts[0].command, "search", model, *ranges, "--threads", 1, "--results", results, "-o", best

    seconds: dict[int, list[float]] = {1: [], 2: []}
    models = set()
    for _ in range(bench.rounds):
        for ranks, spent in seconds.items():
            results.unlink(missing_ok=True)
            launcher = ["mpirun", "-np", ranks] if ranks > 1 else []
            spent.append(timed(partial(output_of, *launcher, *search, environment=os.environ | AS_ROOT))[1])
            models.add(best.read_bytes())
    if len(models) > 1:
        raise Failure("two ranks did not save the same model as one process")

    one, two = min(seconds[1]), min(seconds[2])
    lines = results.read_text().splitlines()[2:]
    size = sum(map(len, lines)) / len(lines)
    report = Report("A search of 256 candidates", ["One process", "Two ranks", "Ratio", "Bytes in a result"])
    report.add([duration(one), duration(two), times(one / two), f"{size:.0f}"], one=one, two=two, bytes=size)
    return report
