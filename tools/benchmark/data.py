"""Made-up data that a net can learn."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Shape:
    inputs: int
    targets: int
    records: int
    steps: int | None = None  # None for independent rows

    @property
    def rows(self) -> int:
        return self.records * (self.steps or 1)


def draw(shape: Shape) -> dict[str, Array]:
    """The groups "input" and "target", as [record, column] or [record, step, column].

    Targets are a smooth function of the inputs, within reach of a logistic unit. In a sequence they lag behind them.
    """
    random = np.random.default_rng(0)
    steps = (shape.steps,) if shape.steps else ()
    inputs = random.uniform(-1, 1, (shape.records, *steps, shape.inputs))
    drive = inputs @ random.uniform(-3, 3, (shape.inputs, shape.targets)) / np.sqrt(shape.inputs)
    if shape.steps:
        drive = 0.3 * drive + 0.5 * np.roll(drive, 1, axis=1) - 0.3 * np.roll(drive, 3, axis=1)
    return {"input": inputs, "target": 0.5 + 0.4 * np.sin(drive)}


def as_rows(group: Array) -> Array:
    return group.reshape(-1, group.shape[-1])


def write_csv(path: Path, groups: dict[str, Array]) -> None:
    """Columns are named after their group: input0, input1 and so on. A sequence also gets the column "record"."""
    columns = {f"{name}{n}": column for name, group in groups.items() for n, column in enumerate(as_rows(group).T)}
    if groups["input"].ndim == 3:
        records, steps, _ = groups["input"].shape
        columns["record"] = np.arange(records).repeat(steps)
    table = np.column_stack(list(columns.values()))
    np.savetxt(path, table, fmt="%.7g", delimiter=",", header=",".join(columns), comments="")
