"""Weft's side: its command line, and the program that calls its C++ API."""

import json
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmark.data import Array
from benchmark.processes import Failure, output_of
from benchmark.trial import Trial

# Where the benchmark's own programs lie within a build folder.
PROGRAMS = Path("tools/benchmark")


@dataclass(frozen=True)
class Weft:
    name: str
    command: Path

    @property
    def calls(self) -> Path:
        """The program that calls the C++ API, from the same build."""
        return self.command.parent / PROGRAMS / "weft_calls"

    def version(self) -> str:
        return output_of(self.command, "--version").decode().split()[-1]

    def training_command(self, model: Path, output: Path, epochs: int, threads: int) -> list[object]:
        return [self.command, "train", model, "-o", output, "--json", "--threads", threads, "--set", f"epochs={epochs}"]

    def train(self, model: Path, output: Path, epochs: int, *, threads: int = 1, interpret: bool = False) -> Trial:
        command = self.training_command(model, output, epochs, threads) + (["--interpret"] if interpret else [])
        (stage,) = json.loads(output_of(*command))["stages"]
        endings = {member["ending"] for member in stage["members"]}
        if endings != {"epochs"}:
            raise Failure(f"not every member ran all of its epochs: {', '.join(sorted(endings))}")
        loss = fmean(member["score"] for member in stage["members"])
        return Trial(stage["run_seconds"], loss, stage["compile_seconds"])

    def stream(self, trained: Path, data: Path, passes: int) -> Trial:
        return Trial(**json.loads(output_of(self.calls, "stream", trained, data, passes)))

    def weights(self, trained: Path) -> dict[str, Array]:
        """Matrices are outputs by inputs. An ensemble's weights have its members as their first axis."""
        shown = json.loads(output_of(self.command, "show", trained, "--json"))
        return {name: np.array(values, shown["precision"]) for name, values in shown["parameters"].items()}
