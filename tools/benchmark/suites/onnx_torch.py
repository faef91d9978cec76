"""The PyTorch nets whose import is checked, from both of its exporters, with fixed and with free sizes."""

import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import torch
from torch import nn

from benchmark.data import Array

_INPUTS = 4


@dataclass(frozen=True)
class Exported:
    path: Path
    precision: str
    inputs: Array  # independent rows, or the steps of one record
    outputs: Array


class _Net(nn.Module):  # type: ignore[misc]
    def __init__(self, function: Callable[[Any, Any], Any], **parts: Any) -> None:
        super().__init__()
        self.function = function
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, x: Any) -> Any:
        return self.function(self, x)


def _dense_nets() -> dict[str, Any]:
    activations = nn.GELU(), nn.SiLU(), nn.Softplus(), nn.PReLU(6), nn.ELU(), nn.LeakyReLU(), nn.ReLU6(), nn.Mish()
    norms = nn.BatchNorm1d(6), nn.Dropout(), nn.LayerNorm(6)
    return {
        "dense": nn.Sequential(nn.Linear(_INPUTS, 300), nn.ReLU(), nn.Linear(300, 40), nn.Tanh(), nn.Linear(40, 2)),
        "dense_float64": nn.Sequential(nn.Linear(_INPUTS, 6), nn.Sigmoid(), nn.Linear(6, 2)).double(),
        "activations": nn.Sequential(nn.Linear(_INPUTS, 6), *activations, nn.Linear(6, 2)),
        "norms": nn.Sequential(nn.Linear(_INPUTS, 6), *norms, nn.Linear(6, 3), nn.Softmax(-1)),
        "branches": _Net(
            lambda net, x: torch.cat([torch.mul(*net.wide(x).chunk(2, -1)), x[:, 1:3] ** 2, x[:, [3, 0]]], -1),
            wide=nn.Linear(_INPUTS, 6),
        ),
    }


def _recurrent_nets() -> dict[str, Any]:
    def each_step(rnn: Any) -> Any:
        return _Net(lambda net, x: net.out(net.rnn(x)[0]), rnn=rnn, out=nn.Linear(rnn.hidden_size, 2))

    def on_lstm(function: Callable[[Any, Any], Any], **parts: Any) -> Any:
        return _Net(function, rnn=nn.LSTM(_INPUTS, 5, 2, batch_first=True), out=nn.Linear(5, 2), **parts)

    def from_start(net: Any, x: Any) -> Any:
        start = net.start.expand(-1, x.shape[0], -1).contiguous()
        return net.out(net.rnn(x, (start, torch.zeros_like(start)))[0])

    return {
        "rnn": each_step(nn.RNN(_INPUTS, 5, 2, nonlinearity="relu")),
        "gru": each_step(nn.GRU(_INPUTS, 5)),
        "gru_stacked": each_step(nn.GRU(_INPUTS, 5, 2, batch_first=True, bias=False)),
        "lstm": each_step(nn.LSTM(_INPUTS, 5)),
        "lstm_stacked": each_step(nn.LSTM(_INPUTS, 70, 2, batch_first=True)),
        "lstm_last_step": on_lstm(lambda net, x: net.out(net.rnn(x)[0][:, -1])),
        "lstm_last_state": on_lstm(lambda net, x: net.out(net.rnn(x)[1][0][-1])),
        "lstm_merged_rows": on_lstm(lambda net, x: net.out(net.rnn(x)[0].reshape(-1, 5))),
        "lstm_trained_start": on_lstm(from_start, start=nn.Parameter(torch.randn(2, 1, 5))),
    }


def _outputs(net: Any, rows: Any) -> Any:
    """For a recurrent net, each row is the last of what it gives for the sequence that ends there."""
    if not hasattr(net, "rnn"):
        return net(rows)
    sequences = (rows[: end + 1].unsqueeze(0 if net.rnn.batch_first else 1) for end in range(len(rows)))
    return torch.stack([net(sequence).flatten(end_dim=-2)[-1] for sequence in sequences])


def _export(net: Any, example: Any, path: Path, *, dynamo: bool, free: bool) -> None:
    axes = range(example.dim() - 1 if free else 0)
    options: dict[str, Any] = (
        {"dynamic_shapes": (dict.fromkeys(axes, torch.export.Dim.DYNAMIC),)}
        if dynamo
        else {"dynamic_axes": {"x": {axis: f"axis{axis}" for axis in axes}}}
    )
    with redirect_stdout(sys.stderr):
        torch.onnx.export(net, (example,), path, input_names=["x"], dynamo=dynamo, verbose=False, **options)


def export_all(folder: Path) -> Iterator[Exported]:
    torch.manual_seed(0)
    for name, net in (_dense_nets() | _recurrent_nets()).items():
        dtype = next(net.parameters()).dtype
        example = torch.randn((3, 7, _INPUTS) if hasattr(net, "rnn") else (3, _INPUTS), dtype=dtype)
        rows = torch.randn(12, _INPUTS, dtype=dtype)
        net(example)  # in training mode, which moves a batch norm's statistics off 0 and 1
        outputs = _outputs(net.eval(), rows).detach().numpy()
        for dynamo, free in product((False, True), repeat=2):
            if dynamo and name == "rnn":  # that exporter has no RNN op, and writes out each step
                continue
            path = folder / f"{name}_{'dynamo' if dynamo else 'script'}_{'free' if free else 'fixed'}.onnx"
            _export(net, example, path, dynamo=dynamo, free=free)
            yield Exported(path, str(dtype).removeprefix("torch."), rows.numpy(), outputs)
