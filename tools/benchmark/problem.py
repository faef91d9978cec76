"""A model file with its data and its starting weights: all that a side needs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from benchmark import data
from benchmark.data import Array, Shape
from benchmark.model_file import ModelFile
from benchmark.peers import numpy_peer
from benchmark.weft import Weft


@dataclass(frozen=True)
class Recipe:
    name: str  # the model file reads NAME.csv
    text: str
    shape: Shape
    # An expression over the untrained nets that gives the targets, where a frozen net could not reach any others.
    teacher: str | None = None


@dataclass(frozen=True)
class Problem:
    model: ModelFile
    shape: Shape
    groups: dict[str, Array]
    weights: dict[str, Array]
    starting_loss: float
    csv: Path
    untrained: Path  # the model as Weft saves it after no epochs

    @classmethod
    def prepare(cls, recipe: Recipe, folder: Path, weft: Weft) -> Self:
        """Writes the files. Weft draws the starting weights, and the peers are given them."""
        folder.mkdir(parents=True, exist_ok=True)
        path, csv, untrained = (folder / f"{recipe.name}.{suffix}" for suffix in ("toml", "csv", "untrained.weft"))
        path.write_text(recipe.text)
        model = ModelFile.read(path)
        groups = {name: group.astype(model.precision) for name, group in data.draw(recipe.shape).items()}
        data.write_csv(csv, groups)
        start = weft.train(path, untrained, epochs=0)
        weights = weft.weights(untrained)
        if recipe.teacher:
            groups["target"] = model.evaluate(recipe.teacher, numpy_peer.vocabulary(weights), groups)
            data.write_csv(csv, groups)
            start = weft.train(path, untrained, epochs=0)
        return cls(model, recipe.shape, groups, weights, start.loss, csv, untrained)

    def file(self, suffix: str) -> Path:
        """A place for another file of this problem's."""
        return self.model.path.with_suffix(f".{suffix}")

    @property
    def updates_per_epoch(self) -> int:
        return self.shape.records // self.model.batch if self.model.batch else 1

    def batches(self) -> dict[str, Array]:
        """The groups as [update, record, column] or [update, step, record, column]."""
        split = {name: g.reshape(-1, self.model.batch, *g.shape[1:]) for name, g in self.groups.items()}
        return {name: g.swapaxes(1, -2).copy() for name, g in split.items()}

    def dense_layers(self) -> list[tuple[Array, Array]]:
        """Each layer's weights and bias, for peers that know only a chain of dense layers."""
        names = [f"{net}.{equation}.dense" for net, equations in self.model.nets.items() for equation in equations]
        return [(self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]) for name in names]
