"""Weft's functions and layers in JAX. Time, if there is any, is the first axis, and columns are the last."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp

from benchmark.data import Array
from benchmark.model_file import Vocabulary
from benchmark.peers.jax_layout import Layout


def stored(matrix: Array, layout: Layout) -> Array:
    """Turns weights that are outputs by inputs the way that `Layers` expects them."""
    return matrix.swapaxes(-1, -2) if layout.product in ("xW", "sum") else matrix


def _taps(x: jax.Array, count: int) -> jax.Array:
    padded = jnp.concatenate([jnp.zeros((count, *x.shape[1:]), x.dtype), x])
    return jnp.concatenate([padded[count - delay : -delay] for delay in range(1, count + 1)], axis=-1)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(jnp, name) for name in ("cos", "exp", "sin", "tanh")},
    **{name: getattr(jax.nn, name) for name in ("relu", "sigmoid", "softplus")},
    "concat": lambda *parts: jnp.concatenate(parts, axis=-1),
    "mse": lambda a, b: jnp.mean(jnp.square(a - b)),
    "taps": _taps,
}

# A recurrent layer's state, of which the first part is its output.
State = tuple[jax.Array, ...]


@dataclass(frozen=True)
class Layers:
    weights: Mapping[str, jax.Array]
    layout: Layout

    def vocabulary(self) -> Vocabulary:
        layers = {name: getattr(self, name) for name in ("dense", "elman", "gru", "lstm", "param")}
        return Vocabulary(_FUNCTIONS, layers)

    def param(self, name: str, *_: float) -> jax.Array:
        return self.weights[name]

    def dense(self, name: str, x: jax.Array, _width: int) -> jax.Array:
        return self._product(f"{name}.weight", x) + self.weights[f"{name}.bias"]

    def elman(self, name: str, x: jax.Array, width: int) -> jax.Array:
        return self._recur(name, x, width, lambda driven, recalled, _: (jnp.tanh(driven + recalled),))

    def gru(self, name: str, x: jax.Array, width: int) -> jax.Array:
        def cell(driven: jax.Array, recalled: jax.Array, state: State) -> State:
            d, r = jnp.split(driven, 3, axis=-1), jnp.split(recalled, 3, axis=-1)
            reset, update = jax.nn.sigmoid(d[0] + r[0]), jax.nn.sigmoid(d[1] + r[1])
            candidate = jnp.tanh(d[2] + reset * (r[2] + self.weights[f"{name}.feedback_bias"]))
            return (candidate + update * (state[0] - candidate),)

        return self._recur(name, x, width, cell)

    def lstm(self, name: str, x: jax.Array, width: int) -> jax.Array:
        def cell(driven: jax.Array, recalled: jax.Array, state: State) -> State:
            write, keep, candidate, show = jnp.split(driven + recalled, 4, axis=-1)
            memory = jax.nn.sigmoid(keep) * state[1] + jax.nn.sigmoid(write) * jnp.tanh(candidate)
            return jax.nn.sigmoid(show) * jnp.tanh(memory), memory

        return self._recur(name, x, width, cell, parts=2)

    def _recur(self, name: str, x: jax.Array, width: int, cell: Callable[..., State], parts: int = 1) -> jax.Array:
        def step(state: State, now: jax.Array) -> tuple[State, jax.Array]:
            driven = now if self.layout.hoist else self.dense(name, now, width)
            state = cell(driven, self._product(f"{name}.feedback", state[0]), state)
            return state, state[0]

        start = (jnp.zeros((*x.shape[1:-1], width), x.dtype),) * parts
        return jax.lax.scan(step, start, self.dense(name, x, width) if self.layout.hoist else x)[1]

    def _product(self, name: str, x: jax.Array) -> jax.Array:
        matrix = self.weights[name]
        match self.layout.product:
            case "xW":
                return x @ matrix
            case "Wx":
                return matrix @ x if x.ndim == 1 else x @ matrix.T
            case "sum":
                return jnp.sum(x[..., None] * matrix, axis=-2)
            case "lanes":
                return jnp.sum(matrix * x, axis=1)
