"""Export a network to ONNX. Each weight is rounded once, to the nearest value of the floating-point type."""

from collections.abc import Sequence
from fractions import Fraction
from math import ldexp
from typing import NamedTuple

import numpy as np

from exactnets.api.formatting import escape_unprintable
from exactnets.precision.measurement import find_precision_failure, measure_precision
from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.networks.activation import RELU, Activation
from exactnets.trusted.networks.affine import AffineMap
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.recurrent import BidirectionalCell, RecurrentCell, RecurrentNetwork
from exactnets.trusted.networks.residual import ResidualNetwork
from exactnets.util.timeout import DeadlineExceeded, get_remaining_seconds, limit_time

from .source import ExportedFile, ExportSource

try:
    from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper
except ImportError:
    raise BadInput("writing ONNX needs the onnx package: pip install onnx") from None

OPSET, IR_VERSION = 18, 8
MAX_WEIGHTS = 200_000_000  # a model is one protobuf message, of under 2 GB
PRECISION_TIMEOUT_SECONDS = 20
_ROUNDING_NOTICE = "A verdict is about the exact weights, in exact arithmetic. This model rounds."


class FloatType(NamedTuple):
    bits: int  # of the significand
    min_exponent: int  # the exponent of the smallest normal number
    code: int  # the ONNX TensorProto data type


FLOAT_TYPES = {"float32": FloatType(24, -126, 1), "float64": FloatType(53, -1022, 11)}


def round_ratio(numerator: int, denominator: int, dtype: str) -> tuple[float, float | None]:
    """Return the nearest `dtype` value to a ratio, with ties to even, and its relative error if it has one.

    `denominator` is positive. Converting through a Python float would round twice.
    """
    bits, min_exponent, _ = FLOAT_TYPES[dtype]
    size = abs(numerator)
    exponent = size.bit_length() - denominator.bit_length()
    exponent -= size << max(-exponent, 0) < denominator << max(exponent, 0)
    ulp_exponent = max(exponent, min_exponent) - bits + 1
    size, denominator = size << max(-ulp_exponent, 0), denominator << max(ulp_exponent, 0)
    significand, remainder = divmod(size, denominator)
    significand += 2 * remainder + significand % 2 > denominator
    if significand and significand.bit_length() + ulp_exponent > 2 - min_exponent:
        raise BadInput(
            f"ONNX export cannot represent a weight of about 2^{exponent}: it is too large for {dtype}"
        )
    error = abs(significand * denominator - size) / size if remainder else None
    return ldexp(-significand if numerator < 0 else significand, ulp_exponent), error


def round_to_nearest(value: Fraction, dtype: str) -> Fraction:
    return Fraction(round_ratio(value.numerator, value.denominator, dtype)[0])


class _OnnxGraphBuilder:
    """Accumulates nodes and initializers, and counts the weights that rounding changed.

    Each `add_` method returns the name of the tensor that it adds.
    """

    def __init__(self, dtype: str) -> None:
        self.dtype = dtype
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self.max_relative_error = 0.0
        self.scalars: dict[Fraction | int, str] = {}
        self.count = self.weights = self.changed = 0

    def make_name(self, stem: str) -> str:
        self.count += 1
        return f"{stem}_{self.count}"

    def _round_and_record(self, numerator: int, denominator: int) -> float:
        value, error = round_ratio(numerator, denominator, self.dtype)
        if error is not None:
            self.changed += 1
            self.max_relative_error = max(self.max_relative_error, error)
        return value

    def round_weight(self, value: Fraction) -> float:
        self.weights += 1
        return self._round_and_record(value.numerator, value.denominator)

    def add_initializer(self, stem: str, array: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(array, name := self.make_name(stem)))
        return name

    def add_weights(self, stem: str, shape: Sequence[int], entries: Sequence[Fraction]) -> str:
        check_limit(self.weights + len(entries), MAX_WEIGHTS, "weights in an ONNX file")
        return self.add_initializer(
            stem, np.array(list(map(self.round_weight, entries)), self.dtype).reshape(shape)
        )

    def add_scalar(self, value: Fraction | int) -> str:
        if value not in self.scalars:
            self.scalars[value] = self.add_weights("constant", [], [Fraction(value)])
        return self.scalars[value]

    def add_node(self, operator: str, *inputs: str, **attributes: object) -> str:
        name = self.make_name(operator.lower())
        self.nodes.append(helper.make_node(operator, inputs, [name], name, None, None, None, **attributes))
        return name

    def add_affine(self, layer: AffineMap, x: str) -> str:
        self.weights += len(layer.rows) * (layer.inputs + 1)
        check_limit(self.weights, MAX_WEIGHTS, "weights in an ONNX file")
        matrix = np.zeros((len(layer.rows), layer.inputs + 1), self.dtype)  # column 0 is the bias
        for index, form in enumerate(layer.rows):
            matrix[index, list(form.row)] = [
                self._round_and_record(n, form.denominator) for n in form.row.values()
            ]
        weight, bias = (
            self.add_initializer("weight", matrix[:, 1:]),
            self.add_initializer("bias", matrix[:, 0]),
        )
        return self.add_node("Gemm", x, weight, bias, transB=1)

    def add_scaling(self, z: str, factor: Fraction) -> str:
        return z if factor == 1 else self.add_node("Mul", z, self.add_scalar(factor))

    def add_softplus(self, z: str) -> str:
        if self.dtype == "float32":
            return self.add_node("Softplus", z)
        exponential = self.add_node("Exp", self.add_node("Neg", self.add_node("Abs", z)))
        total = self.add_node("Add", exponential, self.add_scalar(1))
        # ONNX has no log1p, so a first-order term corrects the rounding error of the sum.
        correction = self.add_node(
            "Div", self.add_node("Sub", exponential, self.add_node("Sub", total, self.add_scalar(1))), total
        )
        return self.add_node(
            "Add", self.add_node("Relu", z), self.add_node("Add", self.add_node("Log", total), correction)
        )

    def add_mixed_activation(self, z: str, activations: Sequence[Activation]) -> str:
        """Apply one activation per neuron, by applying each to all of `z` and selecting with a mask."""
        first, *others = dict.fromkeys(activations)
        values = self.add_activation(z, first)
        for phi in others:
            mask = self.add_initializer("mask", np.array([other == phi for other in activations]))
            values = self.add_node("Where", mask, self.add_activation(z, phi), values)
        return values

    def add_activation(self, z: str, phi: Activation) -> str:
        """Apply `phi` to `z`. Attributes are float32, so float64 uses operators that have none."""
        (name, alpha, lam), add_node = phi, self.add_node
        if name in ("relu", "floor", "tanh", "sigmoid"):
            return add_node(name.capitalize(), z)
        if name == "step":
            return add_node(
                "Cast", add_node("GreaterOrEqual", z, self.add_scalar(0)), to=FLOAT_TYPES[self.dtype].code
            )
        if name == "softplus":
            return self.add_scaling(self.add_softplus(self.add_scaling(z, alpha)), 1 / alpha)
        if name == "gelu":
            root_half = round_to_nearest(Fraction(2**-0.5), self.dtype)
            doubled_cdf = add_node("Add", add_node("Erf", self.add_scaling(z, root_half)), self.add_scalar(1))
            return self.add_scaling(add_node("Mul", z, doubled_cdf), Fraction(1, 2))
        if name in ("silu", "mish"):
            return add_node(
                "Mul", z, add_node("Sigmoid", z) if name == "silu" else add_node("Tanh", self.add_softplus(z))
            )
        if self.dtype == "float32":
            operator = {"leaky_relu": "LeakyRelu", "elu": "Elu", "celu": "Celu", "selu": "Selu"}[name]
            return add_node(
                operator,
                z,
                alpha=self.round_weight(alpha),
                **({"gamma": self.round_weight(lam)} if lam else {}),
            )
        positive_part = add_node("Relu", z)
        negative_part = add_node("Sub", z, positive_part)
        if name != "leaky_relu":
            negative_part = self.add_scaling(negative_part, 1 / alpha) if name == "celu" else negative_part
            negative_part = add_node("Sub", add_node("Exp", negative_part), self.add_scalar(1))
        return self.add_scaling(
            add_node("Add", positive_part, self.add_scaling(negative_part, alpha)), lam or Fraction(1)
        )

    def make_value_info(self, name: str, *shape: int | str) -> ValueInfoProto:
        return helper.make_tensor_value_info(name, FLOAT_TYPES[self.dtype].code, shape)

    def add_recurrent_cell(self, cell: RecurrentCell, phi: Activation, x: str, backward: bool = False) -> str:
        """Add the cell's state at every token, as a Scan over the rows of its input term."""
        drive, size = self.add_affine(cell.drive, x), cell.size
        if cell.recurrent is None:
            return self.add_activation(drive, phi)
        outer_nodes, self.nodes = self.nodes, []
        previous_state, token = self.make_name("state"), self.make_name("drive")
        next_state = self.add_activation(
            self.add_node("Add", self.add_affine(cell.recurrent, previous_state), token), phi
        )
        row = self.add_node("Squeeze", next_state, self.add_initializer("axis", np.zeros(1, np.int64)))
        inputs = [self.make_value_info(previous_state, 1, size), self.make_value_info(token, size)]
        outputs = [self.make_value_info(next_state, 1, size), self.make_value_info(row, size)]
        body = helper.make_graph(self.nodes, self.make_name("step"), inputs, outputs)
        self.nodes, start = outer_nodes, self.add_weights("start", [1, size], [Fraction(0)] * size)
        directions = {"scan_input_directions": [int(backward)], "scan_output_directions": [int(backward)]}
        states = self.add_node("Scan", start, drive, body=body, num_scan_inputs=1, **directions)
        self.nodes[-1].output.insert(
            0, self.make_name("last")
        )  # the first output of a Scan is its final state
        return states


def _add_network(graph: _OnnxGraphBuilder, network: Network, x: str) -> str:
    if isinstance(network, DenseNetwork):
        for k, layer in enumerate(network.layers[:-1]):
            x = graph.add_mixed_activation(graph.add_affine(layer, x), network.get_activations(k))
        return graph.add_affine(network.layers[-1], x)
    if isinstance(network, ResidualNetwork):
        for z, v in network.blocks:
            neuron = graph.add_activation(graph.add_affine(AffineMap(network.inputs, (z,)), x), RELU)
            x = graph.add_node(
                "Add", x, graph.add_node("MatMul", neuron, graph.add_weights("v", [1, len(v)], v))
            )
        return graph.add_affine(network.output, x)
    if not isinstance(network, RecurrentNetwork):
        raise BadInput(f"ONNX export does not support {network.kind} networks")
    for cell in network.cells:
        if isinstance(cell, BidirectionalCell):
            forward_states = graph.add_recurrent_cell(cell.forward, network.activation, x)
            backward_states = graph.add_recurrent_cell(cell.backward, network.activation, x, backward=True)
            x = graph.add_node(
                "Add", graph.add_affine(cell.A, forward_states), graph.add_affine(cell.B, backward_states)
            )
        else:
            x = graph.add_recurrent_cell(cell, network.activation, x)
    return graph.add_affine(network.output, x)


def _check_precision(source: ExportSource, dtype: str) -> tuple[list[str], tuple[str, ...]]:
    """Return remarks and warnings on whether `dtype` has enough bits for the network's exact values."""
    if source.query is None or not source.result:
        return ["The bits that it needs are not measured: that takes the certificate of a proof."], ()
    warning = f"{dtype} may have too few bits for this network; `exactnets precision` takes longer, and tells"
    try:
        with limit_time(PRECISION_TIMEOUT_SECONDS):
            if find_precision_failure(source.query, dtype) is None:
                return [f"Run in {dtype}, it hit its values at every input tried."], ()
            warning = f"the network needs more bits than {dtype} has: run in {dtype}, it misses its values"
            measurement, bits = measure_precision(source.query), FLOAT_TYPES[dtype].bits
            if measurement.bits is not None and measurement.bits > bits:
                required = f"the network needs {measurement.bits:,} bits"
                warning = f"{required}, and {dtype} has {bits}: it misses its values"
            warning += "; --dtype float64 is enough" * (measurement.failures["float64"] is None)
    except BadInput as error:
        return [f"The bits that it needs are not measured: {error}."], ()
    except DeadlineExceeded:
        if (
            remaining_seconds := get_remaining_seconds()
        ) is not None and remaining_seconds <= 0:  # the user's timeout aborts the export
            raise
    return [], (warning,)


def export_onnx(source: ExportSource, dtype: str = "float32") -> ExportedFile:
    if (network := source.network) is None:
        raise BadInput("ONNX export requires a network, but this result has none")
    graph = _OnnxGraphBuilder(dtype)
    _add_network(graph, network, "x")
    graph.nodes[-1].output[0] = "y"
    rows = "tokens" if isinstance(network, RecurrentNetwork) else "batch"
    x, y = graph.make_value_info("x", rows, network.inputs), graph.make_value_info("y", rows, network.outputs)
    model = helper.make_model(
        helper.make_graph(graph.nodes, network.kind, [x], [y], graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="exactnets",
        doc_string="\n".join(map(escape_unprintable, [*source.build_header(), _ROUNDING_NOTICE])),
    )
    remarks = [f"It maps x: {dtype}[{rows}, {network.inputs}] to y: {dtype}[{rows}, {network.outputs}]."]
    if graph.changed:
        remarks.append(
            f"Rounding to {dtype} changed {graph.changed:,} of {graph.weights:,} weights, by at most "
            f"{graph.max_relative_error:.2g} of their size. "
            "What was proved of the exact network may fail for this one."
        )
    else:
        remarks.append(f"Every weight is exact in {dtype}.")
    remark, warnings = _check_precision(source, dtype)
    return ExportedFile(model.SerializeToString(deterministic=True), [*remarks, *remark], warnings)
