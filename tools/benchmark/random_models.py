"""Model files drawn at random, so that the compiler is judged on more than the shapes it was tuned for."""

import math
from dataclasses import dataclass
from random import Random

from benchmark.data import Shape
from benchmark.problem import Recipe

MAX_WIDTH = 200
MAX_BATCH = 512
MAX_STEPS = 64
# These keep an epoch long enough to time, and short enough for the interpreter to check.
MIN_ROWS = 128
MAX_ROWS_PER_UPDATE = 2048
# With one batch for all updates, XLA would compute a frozen first layer once, which it cannot in real training.
MIN_UPDATES = 2

# In each equation, {v} is the value before it and {n} is its width.
_PLAIN = {name: f"{name}(dense({{v}}, {{n}}))" for name in ("tanh", "sigmoid", "relu")}
_CUSTOM = {
    "gate": "tanh(dense({v}, {n})) * sigmoid(dense({v}, {n}))",
    "product": "tanh(dense({v}, {n}) * dense({v}, {n}))",
    "wave": "sin(param(1.5) * dense({v}, {n}))",
    "decay": "exp(-softplus(dense({v}, {n}))) - param(0.5)",
    "ripple": "0.5 * softplus(dense({v}, {n})) * cos(dense({v}, {n}))",
}
_RECURRENT = {name: f"{name}({{v}}, {{n}})" for name in ("elman", "gru", "lstm")}
_IN_TIME = _RECURRENT | {"taps": "tanh(dense(concat({v}, taps({v}, {delays})), {n}))"}
_EQUATIONS = _PLAIN | _CUSTOM | _IN_TIME

# Models take these in turn for one of their layers, so that a few of them cover every kind.
_FEATURES = [list(_PLAIN), ["gru"], list(_CUSTOM), ["taps"], list(_PLAIN), ["elman"], list(_CUSTOM), ["lstm"]]

_OPTIMIZERS = {
    "Adam": 'optimizer = "adam"\nrate = 0.003',
    "SGD": 'optimizer = "sgd"\nrate = 0.01',
    "momentum": 'optimizer = "sgd"\nrate = 0.003\nmomentum = 0.9',
}

_MODEL_FILE = """\
# {description}
precision = "{precision}"

[let]
epochs = 100

[data]
file = "{name}.csv"
scale = "none"
sequence = {sequence}

[columns]
input = ["input*"]
target = ["target*"]

[net.f]
{equations}

[predict]
target = "f(input)"

[[stage]]
loss = "mse(f(input), target)"
freeze = [{freeze}]
{optimizer}
batch = {batch}
shuffle = false
epochs = "epochs"
"""


@dataclass(frozen=True)
class Layer:
    kind: str
    width: int
    delays: int
    frozen: bool

    def __str__(self) -> str:
        kind = f"{self.delays} taps" if self.kind == "taps" else self.kind
        return f"{'frozen ' if self.frozen else ''}{kind} {self.width}"

    @property
    def is_recurrent(self) -> bool:
        return self.kind in _RECURRENT

    def equation(self, source: str) -> str:
        return _EQUATIONS[self.kind].format(v=source, n=self.width, delays=self.delays)


@dataclass(frozen=True)
class RandomModel:
    name: str
    shape: Shape
    layers: list[Layer]
    batch: int
    precision: str
    optimizer: str

    def __str__(self) -> str:
        chain = " > ".join(map(str, [self.shape.inputs, *self.layers, self.shape.targets]))
        steps = f" of {self.shape.steps} steps" if self.shape.steps else ""
        return f"{chain}, batch {self.batch}{steps}, {self.precision}, {self.optimizer}"

    def recipe(self) -> Recipe:
        names = ["x", *(f"h{n + 1}" for n in range(len(self.layers)))]
        equations = [f'{names[n + 1]} = "{layer.equation(names[n])}"' for n, layer in enumerate(self.layers)]
        text = _MODEL_FILE.format(
            description=self,
            name=self.name,
            precision=self.precision,
            sequence='"record"' if self.shape.steps else "false",
            equations="\n".join([*equations, f'y = "dense({names[-1]}, {self.shape.targets})"']),
            freeze=", ".join(f'"f.{names[n + 1]}.*"' for n, layer in enumerate(self.layers) if layer.frozen),
            optimizer=_OPTIMIZERS[self.optimizer],
            batch=self.batch,
        )
        return Recipe(self.name, text, self.shape)


def draw(seed: int, number: int) -> RandomModel:
    """A model depends on the seed and on its number, not on how many are drawn."""
    random = Random(f"{seed}/{number}")

    def size(largest: int, smallest: int = 1) -> int:
        """Uniform in the logarithm: small nets, which Weft is for, are as likely as large ones."""
        return round(math.exp(random.uniform(math.log(smallest), math.log(largest))))

    kinds = [random.choice(_FEATURES[number % len(_FEATURES)]), *random.choices(list(_PLAIN), k=random.randint(0, 2))]
    random.shuffle(kinds)
    layers = [Layer(kind, size(MAX_WIDTH), size(8), frozen=random.random() < 0.2) for kind in kinds]
    batch = size(MAX_BATCH)
    in_time = any(kind in _IN_TIME for kind in kinds)
    steps = min(size(MAX_STEPS, smallest=8), MAX_ROWS_PER_UPDATE // batch) if in_time else None
    updates = max(MIN_UPDATES, math.ceil(MIN_ROWS / (batch * (steps or 1))))
    shape = Shape(size(MAX_WIDTH), size(MAX_WIDTH), batch * updates, steps)
    precision = random.choice(["float32", "float64"])
    return RandomModel(f"random{number}", shape, layers, batch, precision, random.choice(list(_OPTIMIZERS)))
