"""Training in scikit-learn, which knows one kind of net: dense layers of one activation, and a linear output."""

import warnings

from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import mean_squared_error
from sklearn.neural_network import MLPRegressor

from benchmark.problem import Problem
from benchmark.trial import Runner, Trial, timed


def runner(problem: Problem, activation: str) -> Runner:
    warnings.simplefilter("ignore", ConvergenceWarning)
    model, layers = problem.model, problem.dense_layers()
    inputs, targets = problem.groups["input"], problem.groups["target"].squeeze()

    def run(epochs: int) -> Trial:
        net = MLPRegressor(
            hidden_layer_sizes=[len(bias) for _, bias in layers[:-1]],
            activation=activation,
            solver=model.optimizer,
            learning_rate_init=model.rate,
            batch_size=model.batch,
            alpha=0,
            shuffle=False,
            max_iter=epochs,
            n_iter_no_change=epochs + 1,
            warm_start=True,
        )
        # Only a net that has been fitted has weights to replace.
        net.partial_fit(inputs, targets)
        net.coefs_ = [matrix.T.copy() for matrix, _ in layers]
        net.intercepts_ = [bias.copy() for _, bias in layers]
        _, seconds = timed(lambda: net.fit(inputs, targets))
        return Trial(seconds, mean_squared_error(targets, net.predict(inputs)))

    return run
