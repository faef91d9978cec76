"""Levenberg-Marquardt in NumPy and SciPy, for one tanh layer: a Jacobian derived by hand, then BLAS and LAPACK."""

import numpy as np
from scipy.linalg import blas, lapack

from benchmark.data import Array
from benchmark.problem import Problem
from benchmark.trial import Runner, Trial, timed

FIRST_DAMPING = 1e-3


def runner(problem: Problem) -> Runner:
    (matrix, bias), (readout, offset) = problem.dense_layers()
    targets = problem.groups["target"].ravel()
    inputs = np.vstack([problem.groups["input"].T, np.ones_like(targets)])
    start = np.concatenate([np.column_stack([matrix, bias]).ravel(), readout.ravel(), offset])
    units, first_layer = len(bias), len(bias) * len(inputs)
    jacobian = np.ones((len(start), len(targets)))

    def forward(weights: Array) -> tuple[Array, Array]:
        hidden = np.tanh(weights[:first_layer].reshape(units, -1) @ inputs)
        return hidden, weights[first_layer:-1] @ hidden + weights[-1] - targets

    def iterate(iterations: int) -> Array:
        weights, damping = start, 0.0
        hidden, errors = forward(weights)
        for _ in range(iterations):
            slopes = weights[first_layer:-1, None] * (1 - hidden**2)
            np.multiply(slopes[:, None], inputs, out=jacobian[:first_layer].reshape(units, *inputs.shape))
            jacobian[first_layer:-1] = hidden
            curvature, gradient = blas.dsyrk(1.0, jacobian.T, trans=1), jacobian @ errors
            damping, growth, gain = damping or FIRST_DAMPING * curvature.diagonal().max(), 1, 0.0
            while gain <= 0:
                damping, growth = damping * growth, growth * 2
                damped = curvature.copy(order="F")
                np.fill_diagonal(damped, curvature.diagonal() + damping)
                step = lapack.dposv(damped, -gradient, overwrite_a=True)[1]
                hidden, trial = forward(weights + step)
                gain = (errors @ errors - trial @ trial) / (step @ (damping * step - gradient))
            weights, errors, damping = weights + step, trial, damping * max(1 / 3, 1 - (2 * gain - 1) ** 3)
        return errors

    def run(iterations: int) -> Trial:
        errors, seconds = timed(lambda: iterate(iterations))
        return Trial(seconds, float(np.mean(errors**2)))

    return run
