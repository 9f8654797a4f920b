"""The forward pass of each kind of network, in a given arithmetic."""

from collections.abc import Sequence

from exactnets.trusted.base.validators import Vector
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.activation import MIXED, RELU, Activation
from exactnets.trusted.networks.affine import AffineMap
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.recurrent import BidirectionalCell, RecurrentCell, RecurrentNetwork
from exactnets.trusted.networks.residual import ResidualNetwork

from .arithmetic import Arithmetic, Number

type Values = list[Number]


def _evaluate_row(arithmetic: Arithmetic, form: AffineForm, values: Values) -> Number:
    """Return the form at `values`. The products are added in the order of the inputs, and the bias last."""
    from_ratio, _, add, multiply = arithmetic
    total, row, denominator = None, form.row, form.denominator
    for variable in sorted(row):
        if variable:
            term = multiply(from_ratio(row[variable], denominator), values[variable - 1])
            total = term if total is None else add(total, term)
    if total is None:
        return from_ratio(row.get(0, 0), denominator)
    return add(total, from_ratio(row[0], denominator)) if 0 in row else total


def _apply_layer(arithmetic: Arithmetic, layer: AffineMap, values: Values) -> Values:
    return [_evaluate_row(arithmetic, row, values) for row in layer.rows]


def _add_vectors(arithmetic: Arithmetic, left: Values, right: Values) -> Values:
    return list(map(arithmetic.add, left, right, strict=True))


def _run_cell(
    arithmetic: Arithmetic,
    activation: Activation,
    cell: RecurrentCell | BidirectionalCell,
    tokens: list[Values],
) -> list[Values]:
    """Return the cell's state at each token."""
    if isinstance(cell, BidirectionalCell):
        forward_states = _run_cell(arithmetic, activation, cell.forward, tokens)
        backward_states = _run_cell(arithmetic, activation, cell.backward, tokens[::-1])[::-1]
        return [
            _add_vectors(
                arithmetic,
                _apply_layer(arithmetic, cell.A, forward),
                _apply_layer(arithmetic, cell.B, backward),
            )
            for forward, backward in zip(forward_states, backward_states, strict=True)
        ]
    states: list[Values] = []
    for token in tokens:
        preactivations = _apply_layer(arithmetic, cell.drive, token)
        if states and cell.recurrent is not None:
            feedback = _apply_layer(arithmetic, cell.recurrent, states[-1])
            preactivations = _add_vectors(arithmetic, feedback, preactivations)
        states.append(list(map(arithmetic.get_activation(activation), preactivations)))
    return states


def _run_dense(arithmetic: Arithmetic, network: DenseNetwork, values: Values) -> Values:
    shared = None if network.activation == MIXED else arithmetic.get_activation(network.activation)
    for index, layer in enumerate(network.layers[:-1]):
        neurons = zip(network.get_activations(index), _apply_layer(arithmetic, layer, values), strict=True)
        values = [(shared or arithmetic.get_activation(activation))(z) for activation, z in neurons]
    return _apply_layer(arithmetic, network.layers[-1], values)


def _run_residual(arithmetic: Arithmetic, network: ResidualNetwork, state: Values) -> Values:
    relu = arithmetic.get_activation(RELU)
    for preactivation, output_weights in network.blocks:
        neuron = relu(_evaluate_row(arithmetic, preactivation, state))
        for index, weight in enumerate(output_weights):
            if weight:
                update = arithmetic.multiply(arithmetic.from_ratio(*weight.as_integer_ratio()), neuron)
                state[index] = arithmetic.add(state[index], update)
    return _apply_layer(arithmetic, network.output, state)


def run_forward_pass(network: Network, tokens: Sequence[Vector], arithmetic: Arithmetic) -> list[Values]:
    """Return the outputs at each token. A network that is not recurrent takes exactly one token."""
    inputs = [[arithmetic.from_ratio(*entry.as_integer_ratio()) for entry in token] for token in tokens]
    match network:
        case RecurrentNetwork():
            for cell in network.cells:
                inputs = _run_cell(arithmetic, network.activation, cell, inputs)
            return [_apply_layer(arithmetic, network.output, state) for state in inputs]
        case DenseNetwork():
            return [_run_dense(arithmetic, network, *inputs)]
        case ResidualNetwork():
            return [_run_residual(arithmetic, network, *inputs)]
    raise TypeError(f"no forward pass for a network of the kind {network.kind}")
