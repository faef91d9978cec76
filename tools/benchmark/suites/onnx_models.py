"""The trained models whose export is checked: the examples, what `weft fit` makes, and one of each hard kind."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmark.data import Array
from benchmark.processes import output_of

Columns = dict[str, Array]

_EXAMPLES = Path(__file__).parents[3] / "models/examples"

_MODEL_FILE = """\
precision = "{precision}"
members = {members}
[data]
file = "signals.csv"
sequence = true
[columns]
input = ["u", "stamp", "kind"]
target = ["y", "tiny"]
[net.f]
{equations}
[predict]
target = "f(input)"
[[stage]]
loss = "mse(f(input), target)"
optimizer = "adam"
rate = 0.02
epochs = 30
"""

# Training leaves each gate with weights and a bias of its own.
_NETS = {
    "scaling": {"y": "dense(tanh(dense(x, 5)), 2)"},
    "functions": {
        "a": "dense(x, 4)",
        "b": "concat(atan(9 * a), sin(a) * cos(a), softplus(a), relu(a), softmax(a), a * sigmoid(a), exp(-a^2))",
        "c": "concat(log(1 + abs(a)), sqrt(1 + a^2), (1 + a^2)^0.7, min(a, 0.1), where(a > 0, a, a / 3), sum(a))",
        "y": "dense(concat(b, c, param(0.3)), 2)",
    },
    "derivative": {"y": "grad(sum(tanh(dense(x[0:3], 4))), x)[0:2]"},
    "elman": {"y": "dense(elman(x, 4), 2)"},
    "gru": {"y": "dense(gru(gru(x, 4), 3), 2)"},
    "lstm": {"y": "dense(lstm(x, 4), 2)"},
    "no_inputs": {"y": "0.9 * prev(y) + concat(param(0.1), param(-0.2))"},
    "delays": {
        "h": "tanh(dense(concat(prev(x, 5), prev(h, 2, start = param(0.4)), prev(h)), 3))",
        "y": "dense(h, 2)",
    },
}
_MEASURED = {"y": "dense(tanh(dense(concat(x, prev(measured(target, y), 2)), 4)), 2)"}


@dataclass(frozen=True)
class Trained:
    path: Path
    data: Path
    warmup: int = 0


def read_columns(text: str) -> Columns:
    header, *rows = csv.reader(text.splitlines())
    return dict(zip(header, np.array(rows).T, strict=True))


def write_columns(path: Path, columns: Columns) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([list(columns), *zip(*(c.tolist() for c in columns.values()), strict=True)])


def train_all(weft: Path, folder: Path) -> Iterator[Trained]:
    signals = folder / "signals.csv"
    write_columns(signals, _signals())
    yield from _examples(weft, folder)
    yield from _fits(weft, signals)
    for precision, members in ("float32", 1), ("float64", 3):
        for name, net in (_NETS | {"measured": _MEASURED}).items():
            file = folder / f"{name}_{members}.toml"
            equations = "\n".join(f'{left} = "{right}"' for left, right in net.items())
            file.write_text(_MODEL_FILE.format(precision=precision, members=members, equations=equations))
            output_of(weft, "train", file, "-o", file.with_suffix(".weft"))
            yield Trained(file.with_suffix(".weft"), signals, warmup=4 if net is _MEASURED else 0)


def _signals() -> Columns:
    """An input near 1e6 and a target near 1e-3 show any scaling that is lost, or done in float32."""
    random = np.random.default_rng(0)
    u, stamp = random.uniform(-1, 1, (2, 200))
    y = np.convolve(np.tanh(2 * u), 0.7 ** np.arange(20))[: len(u)]
    kind = np.where(u + stamp > 0, "hot", "cold")
    return {"u": u, "stamp": 1e6 + stamp, "kind": kind, "y": y, "tiny": 1e-3 * np.exp(2 * u + stamp)}


def _examples(weft: Path, folder: Path) -> Iterator[Trained]:
    for file in sorted(_EXAMPLES.rglob("*.toml")):
        if "study" in file.stem:
            continue
        model = Trained(folder / f"{file.stem}.weft", folder / f"{file.stem}.csv")
        output_of(weft, "train", file, "-o", model.path)
        model.data.write_bytes(output_of(weft, "data", file))
        yield model


def _fits(weft: Path, signals: Path) -> Iterator[Trained]:
    for name, options in {
        "fit": ["--target", "tiny"],
        "fit_classes": ["--target", "kind"],
        "fit_sequence": ["--target", "y", "--inputs", "u", "--sequence"],
    }.items():
        model = Trained(signals.with_name(f"{name}.weft"), signals)
        output_of(weft, "fit", signals, *options, "-o", model.path)
        yield model
