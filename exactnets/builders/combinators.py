"""Combinators that build dense networks from other networks: composition, stacking and repetition."""

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from itertools import pairwise

from exactnets.importers.loading import load_network
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.validators import check_length, expect_integer, parse_matrix, parse_vector
from exactnets.trusted.kernel.circuit import MAX_GATES
from exactnets.trusted.kernel.forms import ONE, AffineForm
from exactnets.trusted.networks.activation import RELU, Activation
from exactnets.trusted.networks.affine import AffineMap, build_affine_form
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.residual import ResidualNetwork

from .size_limits import (
    bound_product_weights,
    check_network_size,
    check_weight_digits,
    count_neurons,
    count_weights,
    multiply_maps,
)


def _convert_residual_to_dense(network: ResidualNetwork) -> DenseNetwork:
    """Return an equivalent dense network. Each block becomes a layer of its neuron, relu(x) and relu(-x)."""
    dimension = network.inputs
    width = 2 * dimension + 1
    # After the first layer, a coordinate of the state is a form in at most three neurons.
    weight_bound = sum(3 * (len(z.row) + 2 * dimension) for z, _ in network.blocks)
    check_network_size(width * network.depth, weight_bound + 3 * count_weights([network.output]))

    layers = []
    state, column_count = [AffineForm({i + 1: 1}) for i in range(dimension)], dimension
    for z, v in network.blocks:
        layers.append(
            AffineMap(column_count, (z.substitute_forms([ONE, *state]), *_pair_with_negations(state)))
        )
        state = [
            AffineForm({2 * i + 2: 1, 2 * i + 3: -1}) + AffineForm({1: 1}) * v[i] for i in range(dimension)
        ]
        column_count = width
    return DenseNetwork([*layers, AffineMap(column_count, tuple(network.output.apply_to_forms(state)))])


def _pair_with_negations(forms: Sequence[AffineForm]) -> tuple[AffineForm, ...]:
    """Return z1, -z1, z2, -z2, ... for the forms z1, z2, ..."""
    return tuple(signed for form in forms for signed in (form, -form))


def _load_dense_networks(sources: Sequence[object], function_name: str) -> list[DenseNetwork]:
    """Load each of `sources` as a dense network. An object that occurs several times is loaded once."""
    if not sources:
        raise BadInput(f"{function_name} needs at least one network, found 0")
    loaded: dict[int, DenseNetwork] = {}
    for source in sources:
        if id(source) in loaded:
            continue
        match load_network(source):
            case DenseNetwork() as network:
                loaded[id(source)] = network
            case ResidualNetwork() as residual:
                loaded[id(source)] = _convert_residual_to_dense(residual)
            case other:
                raise BadInput(f"{function_name} takes dense and residual networks, but one is {other.kind}")
    return [loaded[id(source)] for source in sources]


def _list_activations(network: DenseNetwork) -> list[Sequence[Activation]]:
    return [network.get_activations(layer_index) for layer_index in range(network.depth)]


def _chain_networks(networks: Sequence[DenseNetwork], function_name: str) -> DenseNetwork:
    """Return the network that runs `networks` in order. Adjacent affine maps are multiplied into one."""
    neuron_count = sum(map(count_neurons, networks))
    check_network_size(neuron_count, 0)
    layer_factors: list[list[AffineMap]] = [[]]  # for each layer of the result, its factors, innermost first
    for network in networks:
        layer_factors[-1].append(network.layers[0])
        layer_factors += [[layer] for layer in network.layers[1:]]

    weight_count = 0
    for first, *others in layer_factors:
        weight_count += bound_product_weights(first.rows, others) if others else count_weights([first])
        check_network_size(neuron_count, weight_count)

    layers = [reduce(lambda inner, outer: multiply_maps(outer, inner), factors) for factors in layer_factors]
    activations = [layer for network in networks for layer in _list_activations(network)]
    return DenseNetwork(layers, activations, f"{function_name}: network")


def _build_identity(size: int, depth: int, activation: Activation) -> DenseNetwork:
    """Return the identity on R^size, by z = (phi(z) - phi(-z)) / (1 + alpha) for ReLU or Leaky-ReLU."""
    check_network_size(2 * size * depth, 4 * size * depth)
    inputs = [AffineForm({i + 1: 1}) for i in range(size)]
    if not depth:
        return DenseNetwork([AffineMap(size, tuple(inputs))])
    restored = [AffineForm({2 * i + 1: 1, 2 * i + 2: -1}) / (1 + activation.alpha) for i in range(size)]
    first = AffineMap(size, _pair_with_negations(inputs))
    middle = AffineMap(2 * size, _pair_with_negations(restored))
    last = AffineMap(2 * size, tuple(restored))
    return DenseNetwork([first, *[middle] * (depth - 1), last], activation)


def _pad_to_depth(network: DenseNetwork, depth: int, activation: Activation) -> DenseNetwork:
    """Return an equivalent network of the given `depth`. The identity is added at the narrower end."""
    if network.depth == depth:
        return network
    if not activation.is_exact:
        raise BadInput(f"stack: the depths are {network.depth} and {depth}, and {activation} has no identity")
    if not activation.is_piecewise_linear or activation.alpha == -1:
        activation = RELU
    padding = _build_identity(min(network.inputs, network.outputs), depth - network.depth, activation)
    return _chain_networks(
        [padding, network] if network.inputs < network.outputs else [network, padding], "stack"
    )


def _raise_map_to_power(base: AffineMap, exponent: int) -> AffineMap:
    """Return `base` composed with itself `exponent` >= 1 times, by repeated squaring."""
    power = base
    for bit in f"{exponent:b}"[1:]:
        power = multiply_maps(power, power)
        if bit == "1":
            power = multiply_maps(base, power)
        check_weight_digits(power)
    return power


def _join_block_diagonally(maps: Sequence[AffineMap]) -> AffineMap:
    """Return the map that applies each of `maps` to its own consecutive range of inputs."""
    rows, offset = [], 0
    for affine_map in maps:
        for form in affine_map.rows:
            shifted = {column + offset if column else 0: weight for column, weight in form.row.items()}
            rows.append(AffineForm(shifted, form.denominator))
        offset += affine_map.inputs
    return AffineMap(offset, tuple(rows))


def _check_stacked_size(networks: Sequence[DenseNetwork], depth: int) -> None:
    """Check the total size of `networks`, with their outputs and the padding that brings each to `depth`."""
    neuron_count = weight_count = 0
    for network in networks:
        padding_neurons = 2 * min(network.inputs, network.outputs) * (depth - network.depth)
        neuron_count += count_neurons(network) + padding_neurons + network.outputs
        weight_count += count_weights(network.layers) + 2 * padding_neurons
        if padding_neurons:  # the padding doubles the rows or the columns of the adjacent map
            weight_count += count_weights([network.layers[0 if network.inputs < network.outputs else -1]])
        check_network_size(neuron_count, weight_count)


def affine(weight: object, bias: object = None) -> DenseNetwork:
    """Return the network x -> weight.x + bias, of depth 0. `weight` has a row for each output."""
    rows = parse_matrix(weight, "weight")
    biases = [Fraction(0)] * len(rows) if bias is None else parse_vector(bias, "bias")
    check_length(biases, len(rows), "bias", "one for each row of the weight")
    return DenseNetwork([AffineMap(len(rows[0]), tuple(map(build_affine_form, rows, biases, strict=True)))])


def identity(size: object = 1, depth: object = 0) -> DenseNetwork:
    """Return the identity on R^size. If `depth` is positive, it is a ReLU network of width 2*size."""
    input_count = expect_integer(1, MAX_GATES)(size, "size")
    return _build_identity(input_count, expect_integer(0, MAX_GATES)(depth, "depth"), RELU)


def compose(*networks: object) -> DenseNetwork:
    """Return x -> outer(inner(x)) for `compose(outer, inner)`. Depths add, and the width is the maximum."""
    operands = _load_dense_networks(networks, "compose")
    for position, (outer, inner) in enumerate(pairwise(operands), 1):
        if inner.outputs != outer.inputs:
            raise BadInput(
                f"compose: network {position} has {outer.inputs} inputs, "
                f"but network {position + 1}, which runs before it, has {inner.outputs} outputs"
            )
    return _chain_networks(operands[::-1], "compose")


def repeat(network: object, times: object) -> DenseNetwork:
    """Return `network` composed with itself `times` times, at the same width. For 0 it is the identity."""
    (operand,) = _load_dense_networks([network], "repeat")
    count = expect_integer(0, MAX_GATES)(times, "times")
    if operand.inputs != operand.outputs:
        raise BadInput(f"repeat: the network has {operand.inputs} inputs, but {operand.outputs} outputs")
    if count == 0:
        return identity(operand.inputs)
    if count == 1:
        return _chain_networks([operand], "repeat")
    if operand.depth == 0:
        return DenseNetwork([_raise_map_to_power(operand.layers[0], count)])

    first, *middle, last = operand.layers
    weight_count = count_weights([first, last]) + count * count_weights(middle)
    weight_count += (count - 1) * bound_product_weights(last.rows, [first])
    check_network_size(count * count_neurons(operand), weight_count)
    period = [multiply_maps(first, last), *middle]
    layers = [first, *middle, *period * (count - 1), last]
    return DenseNetwork(layers, _list_activations(operand) * count, "repeat: network")


def stack(*networks: object) -> DenseNetwork:
    """Return x -> (f(x), g(x)) for `stack(f, g)`. Widths add, and identities pad to the maximum depth."""
    operands = _load_dense_networks(networks, "stack")
    input_count = operands[0].inputs
    for position, operand in enumerate(operands, 1):
        if operand.inputs != input_count:
            raise BadInput(
                f"stack: network 1 has {input_count} inputs; network {position} has {operand.inputs}"
            )
    deepest = max(operands, key=lambda operand: operand.depth)
    _check_stacked_size(operands, deepest.depth)
    operands = [_pad_to_depth(operand, deepest.depth, deepest.activation) for operand in operands]

    first_maps, *later_maps = zip(*[operand.layers for operand in operands], strict=True)
    first = AffineMap(input_count, tuple(row for affine_map in first_maps for row in affine_map.rows))
    activations = [
        [activation for operand in operands for activation in operand.get_activations(layer_index)]
        for layer_index in range(deepest.depth)
    ]
    return DenseNetwork([first, *map(_join_block_diagonally, later_maps)], activations, "stack: network")
