"""Lemma 21: the witnesses are null vectors of the first layer, and of the transpose of the last."""

from fractions import Fraction

from exactnets.builders.construction import Construction
from exactnets.builders.null_space import find_null_vector
from exactnets.library.entry import LibraryEntry
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.activation import RELU, Activation
from exactnets.trusted.networks.affine import AffineMap
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network

from .statement import require_narrow_network

ERRATA = [
    "As printed, width max(dx, dy) is not dense, which contradicts Theorem 1. The lemma holds for width "
    "max(dx, dy) - 1."
]


def _create_cyclic_layer(input_count: int, output_count: int) -> AffineMap:
    """Return the map whose output i is x_i - 2 * x_(i+1) + 1/2, with input indices modulo `input_count`."""
    rows = [
        AffineForm({i % input_count + 1: 1}) - AffineForm({(i + 1) % input_count + 1: 2})
        for i in range(output_count)
    ]
    return AffineMap(input_count, tuple(row + Fraction(1, 2) for row in rows))


def build_narrow_network(dx: int, dy: int, activation: Activation = RELU) -> DenseNetwork:
    """Build a network whose width is one less than the minimum width."""
    width = max(dx, dy, 2) - 1
    return DenseNetwork(
        [
            _create_cyclic_layer(dx, width),
            _create_cyclic_layer(width, width),
            _create_cyclic_layer(width, dy),
        ],
        activation,
    )


def compute_witness(network: Network) -> dict[str, object]:
    f = require_narrow_network(network)
    witness: dict[str, object] = {}
    if f.width < f.inputs:
        witness["direction"] = find_null_vector(f.layers[0].weight)
    if f.width < f.outputs:
        witness["normal"] = find_null_vector(list(zip(*f.layers[-1].weight, strict=True)))
    return witness


def adopt_network(network: Network) -> Construction:
    return Construction(network, witness=compute_witness(network))


def build_construction() -> Construction:
    return adopt_network(build_narrow_network(3, 1))


LIBRARY_ENTRY = LibraryEntry(build_construction, ERRATA, adopt_network=adopt_network)
