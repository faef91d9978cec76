"""`weft fit --sequence` against a GRU in PyTorch, on free-running simulations of test records."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from benchmark.bench import Bench
from benchmark.data import Array
from benchmark.processes import Failure, output_of
from benchmark.report import Report, duration
from benchmark.trial import timed

SEEDS = 3
WARMUP = 50  # steps that may set the state, and are not scored

# Trains on a file with a seed, and gives a function from a test file to its RMSE.
Side = Callable[[Path, int], Callable[[Path], float]]


def run(bench: Bench, folder: Path | None) -> Report:
    training_files = sorted(folder.glob("*_train.csv")) if folder else []
    if not training_files:
        raise Failure("give --sequences a folder with NAME_train.csv and NAME_test*.csv, of columns u and y")
    sides: dict[str, Side] = {"weft fit": partial(_weft, bench)} | ({} if bench.weft_only else {"PyTorch GRU": _gru})
    header = ["Test record", "Side", "RMSE", "Least", "Greatest", "Time per fit"]
    report = Report(f"Dynamic systems, as the median of {SEEDS} seeds", header)
    for training in training_files:
        for side, train in sides.items():
            fits = [timed(partial(train, training, seed)) for seed in range(SEEDS)]
            seconds = median(spent for _, spent in fits)
            for test in sorted(training.parent.glob(training.name.replace("_train", "_test*"))):
                errors = [error_on(test) for error_on, _ in fits]
                figures = [f"{figure(errors):.3g}" for figure in (median, min, max)]
                report.add([test.stem, side, *figures, duration(seconds)], test=test.stem, side=side, rmse=errors)
    return report


def _weft(bench: Bench, training: Path, seed: int) -> Callable[[Path], float]:
    bench.folder.mkdir(parents=True, exist_ok=True)
    weft, model = bench.wefts[0].command, bench.folder / f"{training.stem}{seed}.weft"
    output_of(weft, "fit", training, "--target", "y", "--sequence", "--seed", seed, "-o", model)
    return lambda test: float(json.loads(output_of(weft, "eval", model, test, "--warmup", WARMUP, "--json"))["rmse"])


def _read(path: Path) -> Array:
    return np.loadtxt(path, delimiter=",", skiprows=1, dtype=np.float32)


def _gru(training: Path, seed: int) -> Callable[[Path], float]:
    """32 units, trained by Adam on random stretches. It starts from a zero state, and reads no target."""
    import torch

    updates, batch, steps = 500, 16, 200
    torch.manual_seed(seed)
    known = _read(training)
    mean, deviation = known.mean(axis=0), known.std(axis=0)
    record = torch.tensor((known - mean) / deviation)
    core, head = torch.nn.GRU(1, 32), torch.nn.Linear(32, 1)
    adam = torch.optim.Adam([*core.parameters(), *head.parameters()], 0.01)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(adam, updates)
    for _ in range(updates):
        stretches = record[torch.arange(steps)[:, None] + torch.randint(len(record) - steps, [batch])]
        adam.zero_grad()
        (head(core(stretches[..., :1])[0]) - stretches[..., 1:])[WARMUP:].square().mean().backward()
        adam.step()
        schedule.step()

    def error_on(test: Path) -> float:
        scaled = torch.tensor((_read(test) - mean) / deviation)
        with torch.no_grad():
            errors = (head(core(scaled[:, :1])[0]) - scaled[:, 1:])[WARMUP:]
        return float(errors.square().mean().sqrt() * deviation[1])

    return error_on
