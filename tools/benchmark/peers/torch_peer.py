"""Training in PyTorch, with its fused recurrent layers and optimisers."""

from statistics import fmean

import torch
from torch.nn import functional

from benchmark.model_file import ModelFile, Vocabulary
from benchmark.problem import Problem
from benchmark.trial import Runner, Trial, timed


def _vocabulary(weights: dict[str, torch.Tensor]) -> Vocabulary:
    # The functions behind nn.RNN and nn.LSTM, which can be given weights.
    one_layer = {"has_biases": True, "num_layers": 1, "dropout": 0.0, "bidirectional": False, "batch_first": False}

    def recurrent_weights(name: str) -> list[torch.Tensor]:
        bias = weights[f"{name}.bias"]
        return [weights[f"{name}.weight"], weights[f"{name}.feedback"], bias, torch.zeros_like(bias)]

    def dense(name: str, x: torch.Tensor, _width: int) -> torch.Tensor:
        return functional.linear(x, weights[f"{name}.weight"], weights[f"{name}.bias"])

    def elman(name: str, x: torch.Tensor, width: int) -> torch.Tensor:
        start = x.new_zeros(1, x.shape[1], width)
        return torch.rnn_tanh(x, start, recurrent_weights(name), train=True, **one_layer)[0]

    def lstm(name: str, x: torch.Tensor, width: int) -> torch.Tensor:
        start = x.new_zeros(1, x.shape[1], width)
        return torch.lstm(x, (start, start), recurrent_weights(name), train=True, **one_layer)[0]

    return Vocabulary(
        functions={"mse": functional.mse_loss, "relu": torch.relu, "sigmoid": torch.sigmoid, "tanh": torch.tanh},
        layers={"dense": dense, "elman": elman, "lstm": lstm},
    )


def _optimizer(model: ModelFile, weights: list[torch.Tensor]) -> torch.optim.Optimizer:
    if model.optimizer == "adam":
        return torch.optim.Adam(weights, model.rate, fused=True)
    return torch.optim.SGD(weights, model.rate, model.momentum, fused=True)


def runner(problem: Problem) -> Runner:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    model = problem.model
    groups = problem.batches()
    batches = [{name: torch.tensor(g[n]) for name, g in groups.items()} for n in range(problem.updates_per_epoch)]

    def run(epochs: int) -> Trial:
        weights = {
            name: torch.tensor(w, requires_grad=not model.is_frozen(name)) for name, w in problem.weights.items()
        }
        vocabulary = _vocabulary(weights)
        optimizer = _optimizer(model, [w for w in weights.values() if w.requires_grad])

        def train() -> None:
            for batch in batches * epochs:
                optimizer.zero_grad()
                model.evaluate(model.loss, vocabulary, batch).backward()
                optimizer.step()

        _, seconds = timed(train)
        return Trial(seconds, fmean(model.evaluate(model.loss, vocabulary, batch).item() for batch in batches))

    return run
