"""Hands a problem to programs/fann_peer.cpp."""

import json
from pathlib import Path
from typing import Literal

import numpy as np

from benchmark.problem import Problem
from benchmark.processes import output_of
from benchmark.trial import Runner, Trial


def runner(program: Path, problem: Problem, task: Literal["train", "stream"]) -> Runner:
    model, shape, layers = problem.model, problem.shape, problem.dense_layers()
    rows, weights = problem.file("fann-rows"), problem.file("fann-weights")
    table = np.hstack([problem.groups["input"], problem.groups["target"]])
    np.savetxt(rows, table, fmt="%.7g", header=f"{shape.rows} {shape.inputs} {shape.targets}", comments="")
    by_unit = [np.concatenate([matrix, bias[..., None]], axis=-1) for matrix, bias in layers]
    np.hstack([layer.reshape(model.members, -1) for layer in by_unit]).astype(np.float32).tofile(weights)
    widths = [shape.inputs, *(bias.shape[-1] for _, bias in layers)]

    def run(passes: int) -> Trial:
        return Trial(**json.loads(output_of(program, task, rows, weights, passes, model.rate, model.momentum, *widths)))

    return run
