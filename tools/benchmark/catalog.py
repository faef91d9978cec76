"""The workloads: each a model file in workloads/, the size of its data, its peers, and the lead that Weft aims for."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from benchmark.data import Shape
from benchmark.peers.jax_layout import Flags, Layout
from benchmark.peers.worker import Script
from benchmark.problem import Recipe


class Mode(Enum):
    TRAIN = auto()  # the time of one update of one member, once compiled
    STREAM = auto()  # the time of one call that predicts one row
    COLD = auto()  # the time of a whole process that trains for COLD_EPOCHS


COLD_EPOCHS = 1000


@dataclass(frozen=True)
class Peer:
    side: str
    script: Script | None  # None for FANN, which is a program
    variant: str = ""
    recipe: Recipe | None = None  # in place of the workload's


@dataclass(frozen=True)
class Workload:
    recipe: Recipe
    target: float  # how many times faster than the best peer
    peers: list[Peer]
    mode: Mode = Mode.TRAIN


def jax_variants(*layouts: Layout, flag_sets: tuple[Flags, ...] = tuple(Flags)) -> list[Peer]:
    return [
        Peer("JAX", Script("jax_peer", (layout,), flags.value), f"{flags.name.lower().replace('_', ' ')}, {layout}")
        for flags in flag_sets
        for layout in layouts
    ]


def _recipe(name: str, shape: Shape, teacher: str | None = None) -> Recipe:
    return Recipe(name, (Path(__file__).parent / "workloads" / f"{name}.toml").read_text(), shape, teacher)


ONLINE = _recipe("online", Shape(inputs=4, targets=2, records=240))
DISTAL = _recipe("distal", Shape(inputs=2, targets=61, records=44), teacher="forward(0.5 + 0.4 * input)")
POPULATION = _recipe("population", Shape(inputs=5, targets=1, records=26))
BPTT = _recipe("bptt", Shape(inputs=1, targets=1, records=32, steps=128))
BPTT_LSTM = _recipe("bptt_lstm", BPTT.shape)
MINIBATCH = _recipe("minibatch", Shape(inputs=8, targets=1, records=1024))
WIDE = _recipe("wide", Shape(inputs=256, targets=64, records=1024))
LM = _recipe("lm", MINIBATCH.shape)
STREAM_LSTM = _recipe("stream_lstm", Shape(inputs=1, targets=1, records=1, steps=240))
STREAM_GRU = _recipe("stream_gru", STREAM_LSTM.shape)

_FANN = Peer("FANN", None)
# FANN has no recurrent layers, but its small net is the yardstick for them too.
_FANN_YARDSTICK = replace(_FANN, variant="4-9-9-2", recipe=ONLINE)
_TORCH = Peer("PyTorch", Script("torch_peer"))
_SKLEARN = Peer("scikit-learn", Script("sklearn_peer", ("tanh",)))
_ONNX = Peer("ONNX Runtime", Script("onnx_peer"))

# A loop of tiny operations is several times slower under the default flags.
_LOOP_FLAGS = (Flags.WHOLE_LOOPS, Flags.LIBRARY_DOTS)
_JAX_BY_ROW = jax_variants(Layout("xW"), Layout("Wx"), Layout("sum"), flag_sets=_LOOP_FLAGS)
_JAX_BY_BATCH = jax_variants(Layout("xW"), Layout("Wx"))
_JAX_IN_TIME = jax_variants(Layout(), Layout(hoist=True))
_JAX_MEMBERS = jax_variants(
    Layout("Wx"),
    Layout("Wx", member_axis=-1),
    *(Layout("lanes", member_axis=-1, block=block) for block in (None, 64, 32)),
    flag_sets=_LOOP_FLAGS,
)
_JAX_COLD = jax_variants(Layout("sum"), flag_sets=(Flags.WHOLE_LOOPS,))

WORKLOADS = {
    "online": Workload(ONLINE, 2.5, [_FANN, *_JAX_BY_ROW, _TORCH]),
    "distal": Workload(DISTAL, 2, [*_JAX_BY_ROW, _TORCH]),
    "population": Workload(POPULATION, 2.5, [_FANN, *_JAX_MEMBERS]),
    "bptt": Workload(BPTT, 3.5, [*_JAX_IN_TIME, _TORCH]),
    "bptt_lstm": Workload(BPTT_LSTM, 2.5, [*_JAX_IN_TIME, _TORCH]),
    "minibatch": Workload(MINIBATCH, 1.7, [*_JAX_BY_BATCH, _TORCH, _SKLEARN]),
    "wide": Workload(WIDE, 1.15, [*_JAX_BY_BATCH, _TORCH]),
    "lm": Workload(LM, 2, [Peer("NumPy and SciPy", Script("lm_peer"))]),
    "stream_mlp": Workload(ONLINE, 6, [_FANN, _ONNX], Mode.STREAM),
    "stream_lstm": Workload(STREAM_LSTM, 4, [_FANN_YARDSTICK, _ONNX], Mode.STREAM),
    "stream_gru": Workload(STREAM_GRU, 4, [_FANN_YARDSTICK, _ONNX], Mode.STREAM),
    "cold": Workload(ONLINE, 1.5, [_FANN, *_JAX_COLD], Mode.COLD),
}
