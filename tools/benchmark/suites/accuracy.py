"""`weft fit` against scikit-learn on tables with given splits, every side with its defaults."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean, median, stdev
from typing import Any

import numpy as np

from benchmark.bench import Bench
from benchmark.data import Array
from benchmark.processes import Failure, output_of
from benchmark.report import MISSING, Report, duration
from benchmark.trial import timed

COVERAGE = 0.9


@dataclass(frozen=True)
class Attempt:
    rmse: float
    seconds: float
    coverage: float | None = None


# Takes the training rows and the test rows. The last column is the target.
Side = Callable[[Array, Array], Attempt]


def run(bench: Bench, folder: Path | None) -> Report:
    split_files = sorted(folder.glob("*_splits.csv")) if folder else []
    if not split_files:
        raise Failure("give --tables a folder with NAME.csv and NAME_splits.csv, which has 1 for each test row")
    sides = {"weft fit": partial(_weft, bench)} | ({} if bench.weft_only else _peers())
    header = ["Table", "Side", "Test RMSE", "Standard error", "Time per fit", f"Within the {COVERAGE:.0%} interval"]
    report = Report("Accuracy, as the mean over the splits", header)
    for split_file in split_files:
        name = split_file.name.removesuffix("_splits.csv")
        table, splits = (np.loadtxt(p, delimiter=",", skiprows=1) for p in (split_file.with_stem(name), split_file))
        for side, attempt in sides.items():
            _add(report, name, side, [attempt(table[is_test == 0], table[is_test == 1]) for is_test in splits.T])
    return report


def _add(report: Report, table: str, side: str, attempts: list[Attempt]) -> None:
    errors, seconds = [a.rmse for a in attempts], median(a.seconds for a in attempts)
    covered = [a.coverage for a in attempts if a.coverage is not None]
    figures = [f"{fmean(errors):.3g}", f"{stdev(errors) / len(errors) ** 0.5:.2g}", duration(seconds)]
    row = [table, side, *figures, f"{fmean(covered):.1%}" if covered else MISSING]
    report.add(row, table=table, side=side, rmse=errors, seconds=seconds, coverage=covered)


def _rmse(predicted: Array, test: Array) -> float:
    return float(np.sqrt(np.mean((predicted - test[:, -1]) ** 2)))


def _weft(bench: Bench, training: Array, test: Array) -> Attempt:
    bench.folder.mkdir(parents=True, exist_ok=True)
    known, asked, model = (bench.folder / name for name in ("training.csv", "test.csv", "fit.weft"))
    np.savetxt(known, training, delimiter=",")
    np.savetxt(asked, test[:, :-1], delimiter=",")
    weft, target = bench.wefts[0].command, str(training.shape[1])
    _, seconds = timed(lambda: output_of(weft, "fit", known, "--target", target, "-o", model))
    columns = json.loads(output_of(weft, "predict", model, asked, "--interval", COVERAGE, "--json"))["columns"]
    predicted, low, high = (np.array(columns[target + suffix]) for suffix in ("", "_low", "_high"))
    return Attempt(_rmse(predicted, test), seconds, float(np.mean((low <= test[:, -1]) & (test[:, -1] <= high))))


def _peers() -> dict[str, Any]:
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor
    from sklearn.neural_network import MLPRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    def standardised(net: Any) -> Any:
        return TransformedTargetRegressor(make_pipeline(StandardScaler(), net), transformer=StandardScaler())

    def attempt(model: Any, training: Array, test: Array) -> Attempt:
        _, seconds = timed(lambda: model.fit(training[:, :-1], training[:, -1]))
        return Attempt(_rmse(model.predict(test[:, :-1]), test), seconds)

    models = {
        "net, on standardised data": standardised(MLPRegressor(random_state=0)),
        "net of 50 tanh units by L-BFGS": standardised(
            MLPRegressor(hidden_layer_sizes=[50], activation="tanh", solver="lbfgs", max_iter=1000, random_state=0)
        ),
        "gradient boosting": GradientBoostingRegressor(random_state=0),
        "histogram boosting": HistGradientBoostingRegressor(random_state=0),
    }
    return {f"scikit-learn {name}": partial(attempt, model) for name, model in models.items()}
