"""`weft invert` against a tandem network in PyTorch. Designs are scored by the true plant, or by a net of neither's."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmark.bench import Bench
from benchmark.data import Array
from benchmark.processes import Failure, output_of
from benchmark.report import MISSING, Report, duration
from benchmark.trial import timed

DESIGN = 4  # the first columns; the others are the response

Map = Callable[[Array], Array]


def run(bench: Bench, folder: Path | None) -> Report:
    training_files = sorted(folder.glob("*_train.csv")) if folder else []
    if not training_files:
        raise Failure("give --inverses a folder with NAME_train.csv, NAME_val.csv and NAME_test.csv")
    header = ["Problem", "Side", "MSE", "MAE", "Within bounds", "Reported: held out", "Reported: test", "Time"]
    report = Report("Inverse design, on the test targets", header)
    for training in training_files:
        name = training.name.removesuffix("_train.csv")
        parts = (np.loadtxt(training.with_stem(f"{name}_{p}"), delimiter=",", skiprows=1) for p in ("train", "val"))
        known = np.vstack(list(parts))
        test = training.with_stem(f"{name}_test")
        wanted = np.loadtxt(test, delimiter=",", skiprows=1)[:, DESIGN:]
        plant = _arm if name == "arm" else _forward_model(known, seed=1)
        add = partial(_add, report, name, plant, known[:, :DESIGN], wanted)

        columns = training.read_text().partition("\n")[0].split(",")
        model, seconds, held_out = _train(bench, known, columns)
        judged = _judged(json.loads(output_of(bench.wefts[0].command, "eval", model, test, "--json")))
        add("weft invert", _designs(bench, model, test), seconds, (held_out, judged))
        add("weft predict --refine", *timed(partial(_designs, bench, model, test, "--refine")))
        if not bench.weft_only:
            tandem, seconds = timed(partial(_tandem, known))
            add("PyTorch, bounded tandem", tandem(wanted), seconds)
    return report


def _add(
    report: Report,
    problem: str,
    plant: Map,
    known: Array,
    wanted: Array,
    side: str,
    designs: Array,
    seconds: float,
    reported: tuple[float, float] | None = None,
) -> None:
    errors = plant(designs) - wanted
    mse, mae = float(np.mean(errors**2)), float(np.mean(abs(errors)))
    inside = float(np.mean(np.all((known.min(axis=0) <= designs) & (designs <= known.max(axis=0)), axis=1)))
    figures = [
        f"{mse:.2g}",
        f"{mae:.2g}",
        f"{inside:.1%}",
        *([f"{r:.2g}" for r in reported] if reported else [MISSING] * 2),
    ]
    row = [problem, side, *figures, duration(seconds)]
    report.add(row, problem=problem, side=side, mse=mse, mae=mae, inside=inside, reported=reported, seconds=seconds)


def _arm(designs: Array) -> Array:
    slide, a1, a2, a3 = designs.T
    angles, lengths = np.column_stack([a1, a2 - a1, a3 - a2 - a1]), np.array([0.5, 0.5, 1])
    return np.column_stack([np.cos(angles) @ lengths, slide + np.sin(angles) @ lengths])


def _train(bench: Bench, known: Array, columns: list[str]) -> tuple[Path, float, float]:
    """The model, the time that it took, and the mean squared error that Weft reports for it."""
    bench.folder.mkdir(parents=True, exist_ok=True)
    data, model = bench.folder / "known.csv", bench.folder / "inverse.weft"
    np.savetxt(data, known, delimiter=",", header=",".join(columns), comments="")
    sides = "--design", ",".join(columns[:DESIGN]), "--response", ",".join(columns[DESIGN:])
    output, seconds = timed(lambda: output_of(bench.wefts[0].command, "invert", data, *sides, "-o", model, "--json"))
    return model, seconds, _judged(json.loads(output)["inverse"])


def _judged(scores: dict[str, Any]) -> float:
    return float(scores["independent_forward_model"]["rmse"] ** 2)


def _designs(bench: Bench, model: Path, targets: Path, *options: str) -> Array:
    columns = json.loads(output_of(bench.wefts[0].command, "predict", model, targets, "--json", *options))["columns"]
    return np.column_stack(list(columns.values())[:DESIGN])


def _fit(inputs: Array, targets: Array, outputs: int, seed: int, after: Callable[[Any], Any] = lambda y: y) -> Any:
    """Three layers of 128 units on standardised inputs, trained so that `after` of their output gives `targets`."""
    import torch

    updates, units = 20_000, 128
    torch.manual_seed(seed)
    x, y = (torch.tensor(a, dtype=torch.float32) for a in (inputs, targets))
    hidden = [part for n in (x.shape[1], units, units) for part in (torch.nn.Linear(n, units), torch.nn.SiLU())]
    layers = torch.nn.Sequential(*hidden, torch.nn.Linear(units, outputs))
    mean, deviation = x.mean(0), x.std(0)

    def net(given: Any) -> Any:
        return layers((given - mean) / deviation)

    adam = torch.optim.Adam(layers.parameters(), 0.003)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(adam, updates)
    for rows in torch.randint(len(x), [updates, 128]):
        adam.zero_grad()
        (after(net(x[rows])) - y[rows]).square().mean().backward()
        adam.step()
        schedule.step()
    layers.requires_grad_(False)
    return net


def _on_arrays(function: Callable[[Any], Any]) -> Map:
    import torch

    return lambda given: np.array(function(torch.tensor(given, dtype=torch.float32)), dtype=float)


def _forward_model(known: Array, seed: int) -> Map:
    return _on_arrays(_fit(known[:, :DESIGN], known[:, DESIGN:], known.shape[1] - DESIGN, seed))


def _tandem(known: Array) -> Map:
    import torch

    designs, responses = known[:, :DESIGN], known[:, DESIGN:]
    low, high = (torch.tensor(end, dtype=torch.float32) for end in (designs.min(axis=0), designs.max(axis=0)))
    forward = _fit(designs, responses, responses.shape[1], seed=0)

    def bounded(raw: Any) -> Any:
        return low + (high - low) * raw.sigmoid()

    inverse = _fit(responses, responses, DESIGN, seed=0, after=lambda raw: forward(bounded(raw)))
    return _on_arrays(lambda wanted: bounded(inverse(wanted)))
