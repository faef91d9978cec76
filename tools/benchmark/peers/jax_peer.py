"""Training in JAX, with all epochs inside one compiled call."""

from collections.abc import Callable
from functools import partial
from statistics import fmean
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from benchmark.data import Array
from benchmark.model_file import ModelFile
from benchmark.peers.jax_layers import Layers, stored
from benchmark.peers.jax_layout import Layout
from benchmark.problem import Problem
from benchmark.trial import Runner, Trial, timed

Arrays = dict[str, Any]


def _blocks_of_weights(problem: Problem, layout: Layout) -> list[dict[str, Array]]:
    weights = {
        name: stored(w, layout) if name.endswith((".weight", ".feedback")) else w for name, w in problem.weights.items()
    }
    members = problem.model.members
    if members == 1:
        return [weights]
    size = layout.block or members
    return [
        {name: np.moveaxis(w[first : first + size], 0, layout.member_axis) for name, w in weights.items()}
        for first in range(0, members, size)
    ]


def _batches(problem: Problem) -> Arrays:
    """A batch of one has no axis of its own, since XLA is quicker with vectors than with matrices of one row."""
    return {name: g.squeeze(-2) if problem.model.batch == 1 else g for name, g in problem.batches().items()}


def _loss_function(model: ModelFile, layout: Layout) -> Callable[[Arrays, Arrays], jax.Array]:
    """The loss of one batch, summed over a block of members so that each gets its own gradient."""

    def loss(weights: Arrays, batch: Arrays) -> jax.Array:
        return model.evaluate(model.loss, Layers(weights, layout).vocabulary(), batch)

    if model.members == 1:
        return loss
    if layout.product == "lanes":
        size = layout.block or model.members
        return lambda weights, batch: size * loss(weights, {name: g[:, None] for name, g in batch.items()})
    return lambda weights, batch: jax.vmap(loss, (layout.member_axis, None))(weights, batch).sum()


def _optimizer(model: ModelFile) -> optax.GradientTransformation:
    if model.optimizer == "adam":
        return optax.adam(model.rate)
    if not model.momentum:
        return optax.sgd(model.rate)
    # Scaled first, as in Weft, the velocity is itself the change; that spares XLA a product for each weight.
    return optax.chain(optax.scale(-model.rate), optax.trace(model.momentum))


def runner(problem: Problem, layout: Layout) -> Runner:
    model = problem.model
    jax.config.update("jax_enable_x64", model.precision == "float64")
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    batches = jax.device_put(_batches(problem))
    blocks = _blocks_of_weights(problem, layout)
    # Left out of the arguments, frozen weights are constants to XLA.
    frozen = {name: jnp.asarray(w) for name, w in blocks[0].items() if model.is_frozen(name)}
    starts = jax.device_put([{name: w for name, w in block.items() if name not in frozen} for block in blocks])
    loss_of_all_weights = _loss_function(model, layout)
    optimizer = _optimizer(model)

    def loss(weights: Arrays, batch: Arrays) -> jax.Array:
        return loss_of_all_weights(weights | frozen, batch)

    def update(state: tuple[Arrays, Any], batch: Arrays) -> tuple[tuple[Arrays, Any], None]:
        weights, memory = state
        changes, memory = optimizer.update(jax.grad(loss)(weights, batch), memory)
        return (optax.apply_updates(weights, changes), memory), None

    def train(weights: Arrays, data: Arrays, epochs: int) -> Any:
        start = (weights, optimizer.init(weights))
        return jax.lax.fori_loop(0, epochs, lambda _, state: jax.lax.scan(update, state, data)[0], start)[0]

    compiled, compile_seconds = timed(lambda: jax.jit(train).lower(starts[0], batches, 1).compile())
    score = jax.jit(lambda weights, data: jax.lax.map(partial(loss, weights), data).mean())

    def run(epochs: int) -> Trial:
        ends, seconds = timed(lambda: jax.block_until_ready([compiled(start, batches, epochs) for start in starts]))
        per_block = fmean(float(score(weights, batches)) for weights in ends)
        return Trial(seconds, per_block / (layout.block or model.members), compile_seconds)

    return run
