"""Substitution of the activation (Section D.2): Lemma 23's network h_n replaces each ReLU.

For Leaky-ReLU, h_n is the n-fold composition. For the other activations, h_n(z) = phi(n * z) / (slope * n).
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from exactnets.trusted.analysis.activations import bound_relu_distance, get_asymptotic_slope
from exactnets.trusted.analysis.intervals import (
    MAX_EXPONENT,
    ONE_INTERVAL,
    ZERO_INTERVAL,
    EnclosureError,
    Interval,
    add,
    enclose_form,
    get_endpoints,
    make_interval,
    make_point_interval,
    maximum,
    minimum,
    multiply,
    raise_to_integer,
    round_outward,
    round_up,
)
from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.base.validators import Box, Vector, expect_integer
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.activation import RELU, RELU_LIKE, Activation, parse_activation
from exactnets.trusted.networks.affine import AffineMap
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.reader import parse_network
from exactnets.trusted.specification.problem import Problem

from .geometry import create_identity

PRECISION_BITS = 64
MAX_ITERATED_DEPTH = 1_000_000  # hidden layers, after each ReLU has become n Leaky-ReLUs


def read_relu_like_activation(value: object, location: str) -> Activation:
    """Read one of the paper's eight ReLU-like activations."""
    phi = parse_activation(value, location)
    if phi.name not in RELU_LIKE:
        found = "relu itself" if phi == RELU else phi
        raise BadInput(f"{location} must be one of the eight ReLU-like activations, and not {found}")
    if phi.name == "leaky_relu" and not 0 < phi.alpha < 1:
        raise BadInput(f"leaky_relu needs 0 < alpha < 1, but alpha is {abbreviate_rational(phi.alpha)}")
    return phi


def bound_uniform_error(phi: Activation, n: int) -> Fraction:
    """Return a bound on |phi(n * z) / (slope * n) - relu(z)| over all real z (Section D.3)."""
    if phi.is_piecewise_linear:
        raise BadInput(f"phi must not be piecewise linear: scaling does not make {phi.name} converge to relu")
    return bound_relu_distance(phi) / n


def substitute_activation(original: DenseNetwork, phi: Activation, n: int) -> DenseNetwork:
    """Return `original` with h_n for each ReLU.

    Adjacent affine maps are merged, so the width is unchanged.
    """
    layers = []
    if phi.name == "leaky_relu":
        check_limit(original.depth * n, MAX_ITERATED_DEPTH, f"layers, with {n:,} of {phi} for each ReLU")
        for layer in original.layers[:-1]:
            layers += [layer, *[create_identity(len(layer.rows))] * (n - 1)]
        return DenseNetwork([*layers, original.layers[-1]], phi)

    for k, layer in enumerate(original.layers):
        # After an activation, the inputs are p/q times their original values. Index 0 of a row is its bias.
        p, q = (get_asymptotic_slope(phi) * n).as_integer_ratio() if k else (1, 1)
        output_scale = n if k < original.depth else 1
        rows = [
            AffineForm(
                {index: weight * output_scale * (q if index else p) for index, weight in row.row.items()},
                row.denominator * p,
            )
            for row in layer.rows
        ]
        layers.append(AffineMap(layer.inputs, tuple(rows)))
    return DenseNetwork(layers, phi)


class SubstitutionBounds(NamedTuple):
    """For each output: a bound on its distance from the original's, and an interval for the original's."""

    errors: Vector
    box: Box


def _enclose_row(row: AffineForm, values: Sequence[Interval]) -> Interval:
    return round_outward(enclose_form(row, values.__getitem__), PRECISION_BITS)


def bound_substitution_error(
    original: DenseNetwork, phi: Activation, n: int, box: Box, errors: Vector | None = None
) -> SubstitutionBounds:
    """Compare `original` at x in `box` with its substitution at any x' such that |x' - x| <= `errors`.

    Each neuron has an interval for its value in the original, and one for the difference. If the arguments z
    and z' differ by at most e, then h_n(z') and relu(z) differ by at most e + eta, where eta bounds |h_n -
    relu|. For Leaky-ReLU, h_n is 1-Lipschitz, so eta is needed only at z, where it is alpha^n * |min(z, 0)|.
    """
    is_leaky = phi.name == "leaky_relu"
    eta = (
        raise_to_integer(make_point_interval(phi.alpha), n, PRECISION_BITS)
        if is_leaky
        else make_point_interval(round_up(bound_uniform_error(phi, n), PRECISION_BITS))
    )
    values = [make_interval(low, high) for low, high in box]
    differences = [make_interval(-e, e) for e in errors or [Fraction(0)] * len(box)]
    try:
        for k, layer in enumerate(original.layers):
            values = [_enclose_row(row, [ONE_INTERVAL, *values]) for row in layer.rows]
            differences = [_enclose_row(row, [ZERO_INTERVAL, *differences]) for row in layer.rows]
            if k < original.depth:
                etas = [multiply(eta, minimum(z, ZERO_INTERVAL)) if is_leaky else eta for z in values]
                differences = [
                    add(e, multiply((-1, 1, 1), eta_j)) for e, eta_j in zip(differences, etas, strict=True)
                ]
                values = [maximum(z, ZERO_INTERVAL) for z in values]
    except EnclosureError:
        raise BadInput(
            f"the bounds on the error of substituting {phi} for ReLU pass the limit of 2^{MAX_EXPONENT}"
        ) from None
    return SubstitutionBounds(
        tuple(round_up(get_endpoints(e)[1], PRECISION_BITS) for e in differences),
        tuple(map(get_endpoints, values)),
    )


def read_relu_original[N: Network](g: N, witness: Mapping[str, object]) -> tuple[N, int]:
    """Read the ReLU network from which `witness` claims that `g` is derived, and the n of h_n."""
    f = parse_network(witness["original"], "witness.original")
    if not isinstance(f, type(g)) or (f.kind, f.activation) != (g.kind, RELU):
        raise BadInput(
            f"witness.original must be a {g.kind} ReLU network, "
            f"but has the kind {f.kind} and the activation {f.activation}"
        )
    if (f.inputs, f.outputs) != (g.inputs, g.outputs):
        raise BadInput(
            f"witness.original must map R^{g.inputs} to R^{g.outputs}, as the network does, "
            f"but maps R^{f.inputs} to R^{f.outputs}"
        )
    return f, expect_integer(1, 1 << MAX_EXPONENT)(witness["n"], "witness.n")


def _describe_mismatch(g: DenseNetwork, original: DenseNetwork, n: int) -> str:
    """Return the first difference between `g` and the substitution of `original`, or "" if there is none."""
    phi = g.activation
    expected_depth = original.depth * (n if phi.name == "leaky_relu" else 1)
    if g.depth != expected_depth:
        return f"depth {g.depth}, not {abbreviate_rational(expected_depth)}"
    expected = substitute_activation(original, phi, n)
    for k, (layer, expected_layer) in enumerate(zip(g.layers, expected.layers, strict=True)):
        if layer != expected_layer:
            return f"another map in layers[{k}]"
    return ""


def check_substitution(problem: Problem, g: DenseNetwork, original: DenseNetwork, n: int) -> None:
    """Add the sufficient condition that `g` is `original` with h_n for each ReLU."""
    mismatch = _describe_mismatch(g, original, n)
    problem.add_sufficient_condition(
        "the network is its ReLU original with h_n for each ReLU", not mismatch, mismatch
    )
