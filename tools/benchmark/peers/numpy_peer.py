"""Feed-forward nets in NumPy."""

from collections.abc import Mapping

import numpy as np

from benchmark.data import Array
from benchmark.model_file import Vocabulary


def vocabulary(weights: Mapping[str, Array]) -> Vocabulary:
    return Vocabulary(
        functions={"sigmoid": lambda x: 1 / (1 + np.exp(-x))},
        layers={"dense": lambda name, x, _: x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]},
    )
