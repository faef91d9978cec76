"""Checks ONNX both ways: Weft's exports in ONNX Runtime, and PyTorch's exports in Weft."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from benchmark.bench import Bench
from benchmark.data import Array, as_rows
from benchmark.processes import Failure, output_of
from benchmark.report import Report
from benchmark.suites import onnx_models, onnx_torch
from benchmark.suites.onnx_models import Columns, Trained, read_columns, write_columns

# Of the largest error in a column, as a share of that column's largest size.
TOLERANCES = {"float32": 2e-5, "float64": 1e-12}
BATCHES = 1, 3, 7
LENGTHS = 3, 12


@dataclass(frozen=True)
class Comparison:
    direction: str
    name: str
    precision: str
    error: float


def run(bench: Bench) -> Report:
    bench.folder.mkdir(parents=True, exist_ok=True)
    report = Report("ONNX against ONNX Runtime and PyTorch", ["Direction", "Model", "Precision", "Relative error"])
    for result in _comparisons(bench.wefts[0].command, bench.folder):
        report.add([result.direction, result.name, result.precision, f"{result.error:.1e}"], **vars(result))
        if not result.error <= TOLERANCES[result.precision]:
            report.failures.append(f"{result.direction} of {result.name}: the error is {result.error:.1e}")
    return report


def _comparisons(weft: Path, folder: Path) -> Iterator[Comparison]:
    for model in onnx_models.train_all(weft, folder):
        precision = json.loads(output_of(weft, "show", model.path, "--json"))["precision"]
        yield Comparison("Export", model.path.stem, precision, _export_error(weft, model))
    for net in onnx_torch.export_all(folder):
        yield Comparison("Import", net.path.stem, net.precision, _import_error(weft, net))


def _relative_error(found: Array, expected: Array) -> float:
    if found.shape != expected.shape:
        raise Failure(f"a result has shape {found.shape}, not {expected.shape}")
    return float(np.max(np.abs(found - expected) / np.abs(expected).max(axis=0).clip(min=1e-300)))


def _elements(table: Columns, names: list[str]) -> Array:
    """A text column is one element for each label, named "column=label"."""

    def element(name: str) -> Array:
        column, _, label = name.partition("=")
        return np.array(table[name] if name in table else table[column] == label, float)

    rows = len(next(iter(table.values())))
    return np.array([element(name) for name in names]).reshape(len(names), rows).T


def _as_predict_prints(outputs: Array, names: list[str]) -> Array:
    """Of the elements of a text column, `weft predict` tells only which is the largest."""
    printed = outputs.copy()
    for column in {name.partition("=")[0] for name in names if "=" in name}:
        own = [name.startswith(f"{column}=") for name in names]
        printed[:, own] = outputs[:, own] == outputs[:, own].max(axis=1, keepdims=True)
    return printed


def _export_error(weft: Path, model: Trained) -> float:
    """One export runs at several batch sizes and lengths. Each record is compared with `weft predict` on it alone."""
    exported, record_file = model.path.with_suffix(".onnx"), model.path.with_suffix(".record.csv")
    warmup = "--warmup", model.warmup
    output_of(weft, "export", model.path, "-o", exported, *warmup)
    onnx.checker.check_model(exported, full_check=True)
    session = onnxruntime.InferenceSession(exported, providers=["CPUExecutionProvider"])
    metadata = session.get_modelmeta().custom_metadata_map
    inputs, outputs = (json.loads(metadata[f"weft.columns.{side}"]) for side in ("input", "output"))
    table = read_columns(model.data.read_text())
    is_recurrent = len(session.get_inputs()[0].shape) == 3

    def predicted(rows: Array) -> Array:
        write_columns(record_file, {name: column[rows] for name, column in table.items()})
        return _elements(read_columns(output_of(weft, "predict", model.path, record_file, *warmup).decode()), outputs)

    elements = _elements(table, inputs)
    found, expected = [], []
    for length in LENGTHS if is_recurrent else [1]:
        rows = np.arange(max(BATCHES) * length).reshape(-1, length) % len(elements)
        by_record = np.array([predicted(record) for record in rows])
        for batch in BATCHES:
            (result,) = session.run(None, {"input": elements[rows[:batch] if is_recurrent else rows[:batch, 0]]})
            found.append(_as_predict_prints(as_rows(result), outputs))
            expected.append(as_rows(by_record[:batch]))
    return _relative_error(np.concatenate(found), np.concatenate(expected))


def _import_error(weft: Path, net: onnx_torch.Exported) -> float:
    data = net.path.with_suffix(".csv")
    write_columns(data, {f"x[{n}]": column for n, column in enumerate(net.inputs.T)})
    table = read_columns(output_of(weft, "predict", net.path, data).decode())
    return _relative_error(_elements(table, list(table)), net.outputs)
