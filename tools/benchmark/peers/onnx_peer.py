"""Prediction in ONNX Runtime, one sample for each call, with all memory bound beforehand."""

from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from benchmark.data import Array, as_rows
from benchmark.model_file import Vocabulary
from benchmark.problem import Problem
from benchmark.trial import Runner, Trial, timed


def _gates(stacked: Array, order: list[int]) -> Array:
    """Weft's gates in ONNX's order, for one direction of time."""
    gates = np.split(stacked, len(order))
    return np.concatenate([gates[n] for n in order])[None]


class _Graph:
    """Gathers nodes as equations are evaluated. A value is the name of a tensor."""

    def __init__(self, weights: dict[str, Array]) -> None:
        self._weights = weights
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self.state_widths: dict[str, int] = {}  # a state comes in as NAME, and goes out as NAME.next

    def vocabulary(self) -> Vocabulary:
        layers = {"dense": self._dense, "gru": self._gru, "lstm": self._lstm}
        return Vocabulary({"sigmoid": lambda x: self._node("Sigmoid", x)}, layers)

    def session(self, output: str) -> onnxruntime.InferenceSession:
        def tensors(*names: str) -> list[Any]:
            return [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]

        inputs = tensors("input", *self.state_widths)
        outputs = tensors(output, *(f"{name}.next" for name in self.state_widths))
        graph = helper.make_graph(self._nodes, "stream", inputs, outputs, self._constants)
        model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])

    def _constant(self, values: Array) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(values, name))
        return name

    def _node(self, op: str, *inputs: str, **attributes: int) -> str:
        name = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(op, inputs, [name], **attributes))
        return name

    def _dense(self, name: str, x: str, _width: int) -> str:
        matrix, bias = self._constant(self._weights[f"{name}.weight"].T), self._constant(self._weights[f"{name}.bias"])
        # Gemm is one node, but takes only matrices.
        if self.state_widths:
            return self._node("Add", self._node("MatMul", x, matrix), bias)
        return self._node("Gemm", x, matrix, bias)

    def _gru(self, name: str, x: str, width: int) -> str:
        feedback_bias = np.pad(self._weights[f"{name}.feedback_bias"], (2 * width, 0))
        return self._recurrent("GRU", name, x, [1, 0, 2], feedback_bias, ["h"], linear_before_reset=1)

    def _lstm(self, name: str, x: str, width: int) -> str:
        return self._recurrent("LSTM", name, x, [0, 3, 1, 2], np.zeros(4 * width, np.float32), ["h", "cell"])

    def _recurrent(
        self, op: str, name: str, x: str, order: list[int], feedback_bias: Array, parts: list[str], **attributes: int
    ) -> str:
        weight, feedback, bias = (_gates(self._weights[f"{name}.{w}"], order) for w in ("weight", "feedback", "bias"))
        constants = map(self._constant, (weight, feedback, np.hstack([bias, _gates(feedback_bias, order)])))
        width: int = feedback.shape[-1]
        states = [f"{name}.{part}" for part in parts]
        self.state_widths |= dict.fromkeys(states, width)
        # Empty names leave out the records' lengths, and the output of every step.
        inputs, outputs = [x, *constants, "", *states], ["", *(f"{state}.next" for state in states)]
        self._nodes.append(helper.make_node(op, inputs, outputs, hidden_size=width, **attributes))
        return outputs[1]


def runner(problem: Problem) -> Runner:
    graph = _Graph(problem.weights)
    output = problem.model.evaluate(problem.model.prediction, graph.vocabulary(), {"input": "input"})
    session = graph.session(output)

    inputs, targets = as_rows(problem.groups["input"]), as_rows(problem.groups["target"])
    predictions = np.zeros_like(targets)
    # Each row has its own binding, and reads the state where the row before wrote it: a call copies nothing.
    states = {name: np.zeros((len(inputs) + 1, width), np.float32) for name, width in graph.state_widths.items()}
    leading_axes = (1, 1) if states else (1,)

    def place(vector: Array) -> tuple[Any, ...]:
        return "cpu", 0, np.float32, (*leading_axes, len(vector)), vector.ctypes.data

    def bind(row: int) -> onnxruntime.IOBinding:
        binding = session.io_binding()
        binding.bind_input("input", *place(inputs[row]))
        binding.bind_output(output, *place(predictions[row]))
        for name, history in states.items():
            binding.bind_input(name, *place(history[row]))
            binding.bind_output(f"{name}.next", *place(history[row + 1]))
        return binding

    # A binding holds bare addresses, so each is kept with the arrays that it points into.
    calls = [(bind(row), inputs, states) for row in range(len(inputs))]

    def run(passes: int) -> Trial:
        def stream() -> None:
            for binding, _, _ in calls * passes:
                session.run_with_iobinding(binding)

        _, seconds = timed(stream)
        return Trial(seconds, float(np.mean(np.square(predictions - targets))))

    return run
