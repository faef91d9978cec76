"""What `weft predict` and `weft eval` do, as a user of NumPy and scikit-learn would do it. Imports are not timed.

Usage: python -m benchmark.peers.numpy_jobs read|predict|eval PROBLEM.pickle
"""

import json
import os
import pickle
import sys
from pathlib import Path

import numpy as np
from sklearn import metrics

from benchmark.data import Array
from benchmark.peers.numpy_peer import vocabulary
from benchmark.problem import Problem
from benchmark.trial import timed


def _read(problem: Problem) -> Array:
    return np.loadtxt(problem.csv, delimiter=",", skiprows=1)


def _predictions_and_targets(problem: Problem) -> tuple[Array, Array]:
    inputs, targets = np.hsplit(_read(problem), [problem.shape.inputs])
    model = problem.model
    groups = {"input": inputs.astype(model.precision)}
    return model.evaluate(model.prediction, vocabulary(problem.weights), groups), targets


def _predict(problem: Problem) -> Array:
    predictions, _ = _predictions_and_targets(problem)
    np.savetxt(os.devnull, predictions, fmt="%.9g", delimiter=",")
    return predictions


def _evaluate(problem: Problem) -> Array:
    predictions, targets = _predictions_and_targets(problem)
    for metric in metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score:
        metric(targets, predictions, multioutput="raw_values")
    return predictions


def main(job: str, path: str) -> None:
    problem = pickle.loads(Path(path).read_bytes())
    run = {"read": _read, "predict": _predict, "eval": _evaluate}[job]
    rows, seconds = timed(lambda: run(problem))
    print(json.dumps({"seconds": seconds, "size": len(rows)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
