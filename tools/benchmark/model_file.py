"""Model files, read for the peers, so that a workload is described once.

Only part of the language is understood: one stage, and equations that are also Python, each after those that it uses.
"""

import tomllib
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, partial
from pathlib import Path
from types import CodeType
from typing import Any, Self


@dataclass(frozen=True)
class Vocabulary:
    """What the functions of an equation mean in one library."""

    functions: Mapping[str, Callable[..., Any]]
    # Those with weights. They first get the name that Weft files their weights under, such as "f.h1.dense".
    layers: Mapping[str, Callable[..., Any]]


@dataclass(frozen=True)
class ModelFile:
    path: Path
    precision: str
    members: int
    nets: dict[str, dict[str, str]]
    prediction: str
    loss: str
    freeze: list[str]
    optimizer: str
    rate: float
    momentum: float
    batch: int  # 0 for an optimiser that takes all rows at once

    @classmethod
    def read(cls, path: Path) -> Self:
        document = tomllib.loads(path.read_text())
        (stage,) = document["stage"]
        (prediction,) = document["predict"].values()
        return cls(
            path=path,
            precision=document.get("precision", "float32"),
            members=document.get("members", 1),
            nets=document["net"],
            prediction=prediction,
            loss=stage["loss"],
            freeze=stage.get("freeze", []),
            optimizer=stage["optimizer"],
            rate=stage.get("rate", 0.0),
            momentum=stage.get("momentum", 0.0),
            batch=stage.get("batch", 0),
        )

    def is_frozen(self, weight: str) -> bool:
        return any(fnmatchcase(weight, pattern) for pattern in self.freeze)

    def evaluate(self, expression: str, vocabulary: Vocabulary, groups: Mapping[str, Any]) -> Any:
        """The value of an expression over this file's nets and the given groups of columns."""
        nets = {name: partial(self._call_net, name, vocabulary) for name in self.nets}
        return _evaluate(expression, {**vocabulary.functions, **nets, **groups})

    def _call_net(self, net: str, vocabulary: Vocabulary, x: Any) -> Any:
        values = {**vocabulary.functions, "x": x}
        for name, equation in self.nets[net].items():
            values[name] = _evaluate(equation, values | _named_layers(f"{net}.{name}", vocabulary))
        return values["y"]


def _named_layers(equation: str, vocabulary: Vocabulary) -> dict[str, Callable[..., Any]]:
    """The layers, made to name their weights as Weft does within one equation: dense, dense2 and so on."""
    uses: Counter[str] = Counter()

    def call(layer: str, *arguments: Any) -> Any:
        uses[layer] += 1
        return vocabulary.layers[layer](f"{equation}.{layer}{uses[layer] if uses[layer] > 1 else ''}", *arguments)

    return {layer: partial(call, layer) for layer in vocabulary.layers}


def _evaluate(expression: str, names: Mapping[str, Any]) -> Any:
    # The expressions are the benchmark's own, never a stranger's.
    return eval(_compiled(expression), {"__builtins__": {}}, names)


@cache
def _compiled(expression: str) -> CodeType:
    return compile(expression, expression, "eval")
