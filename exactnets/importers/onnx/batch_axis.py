"""The check that a dynamic axis is the batch, so that reading it with size 1 loses nothing.

An axis is a batch axis if the graph applies one function to each sample along it. The check interprets the
graph again with two samples. A sequence axis fails it, since there one token's output reads another token.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from exactnets.trusted.base.errors import BadInput, SizeLimitExceeded, quote_value
from exactnets.trusted.kernel.forms import AffineForm

from .interpreter import GraphInterpreter
from .tensors import ProbabilityEntry, Tensor, is_constant

if TYPE_CHECKING:
    from onnx import NodeProto

# These act on each index of the first axis separately, if the operands have the rank of the result.
_PER_SAMPLE_OPERATORS = (
    *("Add", "Sub", "Sum", "Mul", "Div", "Neg", "Max", "Min", "Clip", "Abs", "Relu", "LeakyRelu", "PRelu"),
    *("Tanh", "Sigmoid", "Softplus", "Elu", "Celu", "Selu", "Gelu", "Swish", "Mish", "Softmax", "LogSoftmax"),
    *("Identity", "Cast", "Dropout", "BatchNormalization", "Conv", "ConvTranspose", "MaxPool", "AveragePool"),
    *("GlobalMaxPool", "GlobalAveragePool"),
)
# Where one of these fails for two samples, the graph has the size 1 built in, and no other size runs.
_SHAPE_CHECKING_OPERATORS = ("Reshape", "Squeeze", "MatMul", "Gemm")


def _preserves_first_axis(node: NodeProto, interpreter: GraphInterpreter) -> bool:
    """Return True only if the node acts on each index of its operands' first axis separately."""
    operands = [interpreter.tensors[name] for name in node.input if name]
    symbolic = [operand for operand in operands if not is_constant(operand)]
    if not symbolic:
        return node.op_type != "If"
    result = interpreter.tensors.get(node.output[0])
    if result is None or result.shape[:1] != (1,):
        return False
    integers = {attribute.name: attribute.i for attribute in node.attribute}
    has_equal_ranks = all(operand.ndim == result.ndim for operand in symbolic)
    match node.op_type:
        case "Gemm" | "MatMul":
            is_left_factor = not is_constant(operands[0]) and not integers.get("transA")
            return bool(is_left_factor and has_equal_ranks and result.ndim > 1)
        case "Flatten":
            return int(integers.get("axis", 1)) == 1
        case "Reshape":
            return len(operands) == 2 and int(operands[1].flat[0]) in (0, -1)
    return node.op_type in _PER_SAMPLE_OPERATORS and has_equal_ranks


def _count_output_functions(
    interpreter: GraphInterpreter, outputs: Sequence[Tensor], identifiers: dict[Hashable, int]
) -> Counter[tuple[int, int]]:
    """Count the output entries by (identifier of their function, bit mask of the samples that they read).

    `identifiers` is a hash-consing table. It gives the same input of different samples one identifier.
    """
    graph, circuit = interpreter.graph, interpreter.graph.circuit
    described = {0: (-1, 0)}  # for each variable, its identifier and its mask

    def describe_form(kind: Hashable, form: AffineForm) -> tuple[int, int]:
        terms = sorted((described[variable][0], coefficient) for variable, coefficient in form.row.items())
        mask = 0
        for variable in form.row:
            mask |= described[variable][1]
        return identifiers.setdefault((kind, form.denominator, *terms), len(identifiers)), mask

    for name, variables, dynamic_axes in interpreter.inputs:
        samples = np.moveaxis(variables, min(dynamic_axes), 0) if dynamic_axes else variables[None]
        for sample_index, sample in enumerate(samples.reshape(len(samples), -1)):
            for position, form in enumerate(sample):
                identifier = identifiers.setdefault((name, position), len(identifiers))
                described[max(form.row)] = identifier, 1 << sample_index if dynamic_axes else 0
    for gate in range(1, len(circuit)):
        if gate not in described:
            kind = circuit.kinds[gate], graph.slopes.get(gate), graph.smooth_activations.get(gate)
            described[gate] = describe_form(kind, circuit.arguments[gate])
    entries = [entry for tensor in outputs for entry in tensor.flat]
    values = [entry.logit if isinstance(entry, ProbabilityEntry) else entry for entry in entries]
    return Counter(
        describe_form("output", value)
        if isinstance(value, AffineForm)
        else (identifiers.setdefault(("constant", value), len(identifiers)), 0)
        for value in values
    )


def _acts_per_sample(interpreter: GraphInterpreter, outputs: Sequence[Tensor]) -> bool:
    """Return whether, with two samples, the graph computes for each of them exactly `outputs`."""
    model = interpreter.model
    doubled = GraphInterpreter(model, interpreter.model_directory, interpreter.keeps_logits, dynamic_size=2)
    try:
        doubled_outputs = doubled.run_graph(model.graph)
    except SizeLimitExceeded as error:
        raise error.with_location("with 2 samples on the dynamic axis (a fixed shape avoids this)") from None
    except BadInput:
        return doubled.current_operator in _SHAPE_CHECKING_OPERATORS
    identifiers: dict[Hashable, int] = {}
    single = _count_output_functions(interpreter, outputs, identifiers)
    expected = {
        (function, mask << shift): count for (function, mask), count in single.items() for shift in (0, 1)
    }
    found = _count_output_functions(doubled, doubled_outputs, identifiers)
    # An output that reads no sample may stand once, or once for each sample.
    return found.keys() == expected.keys() and all(
        count == expected[function, mask] for (function, mask), count in found.items() if mask
    )


def check_dynamic_axes(interpreter: GraphInterpreter, outputs: Sequence[Tensor]) -> None:
    """Refuse the model unless each dynamic axis is the batch. `interpreter` gave `outputs` for size 1."""
    nodes = interpreter.model.graph.node
    dynamic_inputs = [graph_input for graph_input in interpreter.inputs if graph_input.dynamic_axes]

    def make_error(name: str, axis: int, label: str) -> BadInput:
        return BadInput(
            f"input {quote_value(name)}: axis {axis}{f' ({quote_value(label)})' if label else ''} is dynamic "
            "but is not the batch; export the model with a fixed size for that axis"
        )

    is_sequence_first = any(node.op_type == "RNN" for node in nodes)  # [sequence, batch, features]
    for name, _, dynamic_axes in dynamic_inputs:
        for position, (axis, label) in enumerate(dynamic_axes.items()):
            if position or not (axis == 0 or "batch" in label.lower() or is_sequence_first):
                raise make_error(name, axis, label)
    is_evidently_batched = all(0 in graph_input.dynamic_axes for graph_input in interpreter.inputs) and all(
        _preserves_first_axis(node, interpreter) for node in nodes
    )
    if dynamic_inputs and not is_evidently_batched and not _acts_per_sample(interpreter, outputs):
        name, _, dynamic_axes = dynamic_inputs[0]
        raise make_error(name, *min(dynamic_axes.items()))
