"""Limits on the size of a network, which the builders check before they allocate it."""

from collections.abc import Iterable, Sequence

from exactnets.trusted.base.errors import check_limit
from exactnets.trusted.base.rationals import MAX_DIGITS
from exactnets.trusted.kernel.circuit import MAX_GATES
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.affine import AffineMap
from exactnets.trusted.networks.dense import DenseNetwork

MAX_NONZERO_WEIGHTS = 20_000_000  # including biases; each takes about 70 bytes
MAX_WEIGHT_BYTES = 2**30


def check_network_size(neuron_count: int, weight_count: int) -> None:
    """Raise `SizeLimitExceeded` if `neuron_count` or the non-zero `weight_count` exceeds its limit."""
    if neuron_count > MAX_GATES or weight_count > MAX_NONZERO_WEIGHTS:
        check_limit(neuron_count, MAX_GATES, "neurons in a network")
        check_limit(weight_count, MAX_NONZERO_WEIGHTS, "non-zero weights in a network")


def count_neurons(network: DenseNetwork) -> int:
    """Return the number of hidden neurons of `network`."""
    return sum(len(layer.rows) for layer in network.layers[:-1])


def count_weights(maps: Iterable[AffineMap]) -> int:
    """Return the number of non-zero weights and biases in `maps`."""
    return sum(len(form.row) for affine_map in maps for form in affine_map.rows)


def bound_product_weights(forms: Sequence[AffineForm], maps: Iterable[AffineMap]) -> int:
    """Return an upper bound on the non-zero weights that result from applying `maps` in order to `forms`.

    The bound also covers each intermediate product. It takes time linear in the size of the arguments.
    """
    max_row_length = len({0}.union(*[form.row for form in forms]))
    row_lengths = [len(form.row) for form in forms]
    bound = 0
    for affine_map in maps:
        column_lengths = [1, *row_lengths]  # column 0 is the bias
        row_lengths = [
            min(max_row_length, sum([column_lengths[column] for column in form.row]))
            for form in affine_map.rows
        ]
        bound = max(bound, sum(row_lengths))
    return bound


def _compute_mean_bits(affine_map: AffineMap) -> int:
    """Return the mean length in bits of a non-zero weight, plus that of a row's denominator."""
    numerator_bits = sum(weight.bit_length() for form in affine_map.rows for weight in form.row.values())
    denominator_bits = sum(form.denominator.bit_length() for form in affine_map.rows)
    return numerator_bits // max(count_weights([affine_map]), 1) + denominator_bits // len(affine_map.rows)


def multiply_maps(outer: AffineMap, inner: AffineMap) -> AffineMap:
    """Return the map x -> outer(inner(x)), after checking the number and the length of its weights."""
    weight_count = bound_product_weights(inner.rows, [outer])
    check_network_size(0, weight_count)
    bits_per_weight = _compute_mean_bits(outer) + _compute_mean_bits(inner)
    check_limit(weight_count * bits_per_weight // 8, MAX_WEIGHT_BYTES, "bytes in the weights of a layer")
    return AffineMap(inner.inputs, tuple(outer.apply_to_forms(inner.rows)))


def check_weight_digits(affine_map: AffineMap) -> None:
    """Raise `SizeLimitExceeded` if a weight of `affine_map` is too long for a network file."""
    numbers = (number for form in affine_map.rows for number in (form.denominator, *form.row.values()))
    digit_count = max(number.bit_length() for number in numbers) * 30_102 // 100_000  # log10(2), rounded down
    check_limit(digit_count, MAX_DIGITS, "digits in a weight")
