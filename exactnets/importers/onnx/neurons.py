"""Nonlinear operators, which add neurons to the graph: activations, extrema, comparisons and recurrences."""

import operator
from fractions import Fraction
from math import floor, inf, trunc

import numpy as np

from exactnets.importers.layering import NeuronGraph
from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.kernel.forms import AffineForm, as_form
from exactnets.trusted.networks.activation import parse_activation

from .arithmetic import add_tensors, multiply_matrices, multiply_tensors, negate_tensor
from .element_types import NUMPY_TYPES, SIGNIFICAND_BITS
from .tensors import (
    ComparisonEntry,
    Entry,
    Tensor,
    align_to_axis,
    has_entries_of,
    has_forms,
    make_real_constant,
    map_entries,
    require_constant,
)

_TIME_STEPS = {"forward": [1], "reverse": [-1], "bidirectional": [1, -1]}  # by an RNN's direction


def add_relu(graph: NeuronGraph, z: Entry, slope: Fraction = Fraction(0)) -> Entry:
    """Return the Leaky-ReLU of `z`, with `slope` below zero. A constant `z` adds no neuron."""
    if isinstance(z, AffineForm):
        return graph.add_neuron(z, slope)
    return z * slope if z < 0 else z


def add_absolute_value(graph: NeuronGraph, z: Entry) -> Entry:
    return add_relu(graph, z, Fraction(-1))


def add_step(graph: NeuronGraph, z: Entry) -> Entry:
    return graph.circuit.add_step(z) if isinstance(z, AffineForm) else int(z >= 0)


def add_floor(graph: NeuronGraph, z: Entry) -> Entry:
    return graph.circuit.add_floor(z) if isinstance(z, AffineForm) else Fraction(floor(z))


def add_extremum(graph: NeuronGraph, entries: list[Entry], sign: int = 1) -> Entry:
    """Return the maximum of `entries`, or the minimum if `sign` is -1, by a balanced tree of neurons."""
    if len(entries) < 2:
        return entries[0]
    middle = len(entries) // 2
    left, right = add_extremum(graph, entries[:middle], sign), add_extremum(graph, entries[middle:], sign)
    if not isinstance(left, AffineForm) and not isinstance(right, AffineForm):
        return left if (left - right) * sign > 0 else right
    if not isinstance(left, AffineForm):
        left, right = right, left
    result = graph.add_neuron((as_form(left) - right) * sign) * sign + right
    return graph.add_merge(result) if isinstance(right, AffineForm) else result


def apply_extremum(graph: NeuronGraph, sign: int, *tensors: Tensor) -> Tensor:
    """Return the elementwise maximum, or the minimum if `sign` is -1. An infinite bound has no effect."""
    finite = [tensor for tensor in tensors if tensor.size != 1 or tensor.item() != -sign * inf]
    result = map_entries(lambda *entries: add_extremum(graph, list(entries), sign), *finite)
    return result.reshape(np.broadcast_shapes(*[tensor.shape for tensor in tensors]))


def apply_leaky_relu(graph: NeuronGraph, x: Tensor, *, alpha: float = float(np.float32(0.01))) -> Tensor:
    slope = Fraction(alpha)
    return map_entries(lambda z: add_relu(graph, z, slope), x)


def apply_prelu(graph: NeuronGraph, x: Tensor, slope: Tensor, *, opset: int) -> Tensor:
    if opset < 7 and slope.ndim == 1:  # one slope for each channel
        slope = align_to_axis(x, slope, 1)
    return map_entries(lambda z, value: add_relu(graph, z, Fraction(value)), x, require_constant(slope))


def apply_clip(
    graph: NeuronGraph, x: Tensor, min: Tensor | float = -inf, max: Tensor | float = inf
) -> Tensor:
    low, high = (make_real_constant(end) if isinstance(end, float) else end.reshape(()) for end in (min, max))
    return apply_extremum(graph, -1, apply_extremum(graph, 1, x, low), high)


def apply_hard_sigmoid(
    graph: NeuronGraph, x: Tensor, *, alpha: float = float(np.float32(0.2)), beta: float = 0.5
) -> Tensor:
    affine = add_tensors(graph, multiply_tensors(x, make_real_constant(alpha)), make_real_constant(beta))
    return apply_clip(graph, affine, 0.0, 1.0)


def apply_threshold(graph: NeuronGraph, x: Tensor, threshold: float, bias: float) -> Tensor:
    """Return `x - bias` where `x > threshold`, and 0 elsewhere."""
    cutoff = Fraction(threshold)
    jump = cutoff - Fraction(bias)

    def convert_entry(z: Entry) -> Entry:
        continuous_part = add_relu(graph, z - cutoff)
        return continuous_part + (1 - add_step(graph, cutoff - z)) * jump if jump else continuous_part

    return map_entries(convert_entry, x)


def apply_shrink(graph: NeuronGraph, x: Tensor, *, bias: float = 0.0, lambd: float = 0.5) -> Tensor:
    positive_part = apply_threshold(graph, x, lambd, bias)
    return map_entries(operator.sub, positive_part, apply_threshold(graph, negate_tensor(x), lambd, bias))


def apply_smooth_activation(name: str, graph: NeuronGraph, x: Tensor, /, **parameters: float) -> Tensor:
    """Apply the activation that `name` and `parameters` give, as a network file would."""
    if not has_forms(x):
        raise BadInput(
            f"{name} of a constant is not a rational number; export the model with constant folding"
        )
    exact_parameters = {key: Fraction(value) for key, value in parameters.items()}
    activation = parse_activation({"name": name, **exact_parameters}, "activation")
    return map_entries(lambda z: graph.add_smooth_neuron(z, activation), x)


def apply_selu(
    graph: NeuronGraph,
    x: Tensor,
    *,
    alpha: float = 1.67326319217681884765625,
    gamma: float = 1.05070102214813232421875,
) -> Tensor:
    return apply_smooth_activation("selu", graph, x, alpha=alpha, lam=gamma)


def compare_tensors(left: Tensor, right: Tensor, is_negated: bool) -> Tensor:
    """Return `left >= right` elementwise, or its negation."""

    def compare_entries(left_entry: Entry, right_entry: Entry) -> ComparisonEntry | bool:
        difference = left_entry - right_entry
        if isinstance(difference, AffineForm):
            return ComparisonEntry(difference, is_negated)
        return (difference >= 0) != is_negated

    return map_entries(compare_entries, left, right)


def negate_condition(condition: ComparisonEntry | bool) -> ComparisonEntry | bool:
    if isinstance(condition, ComparisonEntry):
        return ComparisonEntry(condition.difference, not condition.is_negated)
    return not condition


def _select_entry(
    graph: NeuronGraph, condition: ComparisonEntry | bool, then: Entry, otherwise: Entry
) -> Entry:
    """Return `then if condition else otherwise`.

    For the condition z >= 0, `then - otherwise` must be slope * z + jump with constant slope and jump. The
    result is then `otherwise + slope * relu(z) + jump * step(z)`.
    """
    if not isinstance(condition, ComparisonEntry):
        return then if condition else otherwise
    if condition.is_negated:
        then, otherwise = otherwise, then
    gap, z = as_form(then - otherwise), condition.difference
    variable = max(z.row, default=0)
    slope = gap.get_coefficient(variable) / z.get_coefficient(variable) if variable else Fraction(0)
    jump = gap - z * slope
    if any(jump.row):
        raise BadInput("the two branches differ by more than a constant on the condition's boundary")
    result = otherwise + (add_relu(graph, z) * slope if slope else 0)
    return result + add_step(graph, z) * jump.get_coefficient(0) if jump.row else result


def apply_where(graph: NeuronGraph, condition: Tensor, then: Tensor, otherwise: Tensor) -> Tensor:
    return map_entries(lambda *entries: _select_entry(graph, *entries), condition, then, otherwise)


def apply_cast(graph: NeuronGraph, x: Tensor, *, to: int, saturate: int = 1) -> Tensor:
    """Convert `x` to the element type `to`. The interpreter then rounds a real constant to that type."""
    if to not in NUMPY_TYPES:
        raise BadInput(f"a cast to the element type {to} is not supported")
    dtype = np.dtype(NUMPY_TYPES[to])
    if has_entries_of(x, ComparisonEntry):
        return x if dtype.kind == "b" else apply_where(graph, x, make_real_constant(1), make_real_constant(0))
    if to in SIGNIFICAND_BITS:
        return x
    if dtype.kind == "b":
        return map_entries(bool, require_constant(x))
    # A cast between integer types wraps around. That of a real number out of range is undefined, and refused.
    return map_entries(trunc, require_constant(x)) if x.dtype == object else x.astype(dtype)


def apply_rnn(
    graph: NeuronGraph,
    x: Tensor,
    input_weights: Tensor,
    recurrent_weights: Tensor,
    bias: Tensor | None = None,
    sequence_lengths: None = None,
    initial_state: Tensor | None = None,
    *,
    hidden_size: int = 0,
    activations: Tensor | None = None,
    direction: str = "forward",
) -> list[Tensor]:
    """Unroll the recurrence over the first axis of `x`. Return all hidden states, and the final ones."""
    if activations is None or set(activations.tolist()) != {"Relu"} or sequence_lengths is not None:
        raise BadInput(
            "RNN is supported only with the activation Relu, and without sequence_lens; "
            f"found activations = {quote_value(None if activations is None else activations.tolist())}, "
            f"{'without' if sequence_lengths is None else 'with'} sequence_lens"
        )
    sequences, final_states = [], []
    for index, time_step in enumerate(_TIME_STEPS[direction]):
        zero_state = make_real_constant(np.zeros((x.shape[1], recurrent_weights.shape[-1])))
        states = [zero_state if initial_state is None else initial_state[index]]
        biases = [] if bias is None else np.split(bias[index], 2)
        for token in x[::time_step]:
            drive = multiply_matrices(token, input_weights[index].T)
            feedback = multiply_matrices(states[-1], recurrent_weights[index].T)
            states.append(map_entries(lambda *terms: add_relu(graph, sum(terms)), drive, feedback, *biases))
        sequences.append(np.stack(states[1:][::time_step]))
        final_states.append(states[-1])
    return [np.stack(sequences, axis=1), np.stack(final_states)]
