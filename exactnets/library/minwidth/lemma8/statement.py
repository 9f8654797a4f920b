"""Lemma 8: an injective activation can replace ReLU, at the same width."""

from fractions import Fraction
from math import ceil

from exactnets.library.minwidth.definitions.geometry import create_unit_cube
from exactnets.library.minwidth.definitions.monotonicity import check_relu_or_leaky_relu
from exactnets.library.minwidth.definitions.narrow_networks import require_hidden_layer
from exactnets.trusted.base.errors import check_limit
from exactnets.trusted.base.rationals import MAX_BITS, abbreviate_rational, count_bits
from exactnets.trusted.base.validators import parse_positive
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import NETWORK_FORMAT, Network
from exactnets.trusted.networks.reader import parse_network as read_network
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.side_conditions import UniformlyClose
from exactnets.trusted.specification.statement import Parameter, Statement

SIGNIFICANT_BITS = 64

HAT = {
    "format": NETWORK_FORMAT,
    "kind": "dense",
    "activation": "relu",
    "layers": [{"weight": [[2], [2]], "bias": [0, -1]}, {"weight": [[1, -2]], "bias": [0]}],
}


def check_hypotheses(network: Network, eps: Fraction) -> None:
    check_relu_or_leaky_relu(require_hidden_layer(network))


def _round_up(value: Fraction) -> Fraction:
    """Return `value`, rounded up to about SIGNIFICANT_BITS significant bits if it has more."""
    if count_bits(value) <= SIGNIFICANT_BITS:
        return value
    exponent = value.numerator.bit_length() - value.denominator.bit_length()
    check_limit(abs(exponent), MAX_BITS // 2, "bits in a bound on a neuron")
    unit = Fraction(2) ** (exponent - SIGNIFICANT_BITS)
    return ceil(value / unit) * unit


def bound_slope_sensitivity(f: DenseNetwork, alpha: Fraction) -> Fraction:
    """Return a Lipschitz constant of the outputs of `f` on the unit cube, in the activation's negative slope.

    It holds for a change to any slope from 0 to `alpha`. Let z be a neuron's argument in f, and z' in the new
    network. The new activation has slopes of at most max(1, alpha), so the neuron's value changes by at most
    max(1, alpha) * |z' - z| + |change of slope| * max(0, -z).
    """
    lows = [Fraction(0)] * f.inputs
    highs = [Fraction(1)] * f.inputs
    sensitivities = [Fraction(0)] * f.inputs
    old_slope = f.activation.alpha
    max_slope = max(Fraction(1), alpha)
    for k, layer in enumerate(f.layers):
        if k:  # apply the activation
            sensitivities = [
                max_slope * e + max(-z, Fraction(0)) for e, z in zip(sensitivities, lows, strict=True)
            ]
            lows = [z if z > 0 else old_slope * z for z in lows]
            highs = [z if z > 0 else old_slope * z for z in highs]
        # Index 0 of these vectors is the constant that multiplies the bias.
        centres = [Fraction(1), *[(low + high) / 2 for low, high in zip(lows, highs, strict=True)]]
        radii = [Fraction(0), *[(high - low) / 2 for low, high in zip(lows, highs, strict=True)]]
        input_sensitivities = [Fraction(0), *sensitivities]
        lows, highs, sensitivities = [], [], []
        for row in layer.rows:
            absolute_row = AffineForm({i: abs(weight) for i, weight in row.row.items()}, row.denominator)
            centre = row.evaluate_at(centres)
            radius = absolute_row.evaluate_at(radii)
            lows.append(-_round_up(radius - centre))
            highs.append(_round_up(radius + centre))
            sensitivities.append(_round_up(absolute_row.evaluate_at(input_sensitivities)))
    return max(sensitivities)


def encode_claims(problem: Problem, network: Network, eps: Fraction) -> None:
    f = require_hidden_layer(network)
    g = require_hidden_layer(problem.expect_network(f.inputs, f.outputs, activation="leaky_relu"))
    alpha = g.activation.alpha
    problem.add_necessary_condition("an injective activation", alpha > 0, str(g.activation))
    problem.add_necessary_condition(f"width {f.width}", g.width == f.width, f"width {g.width}")
    problem.add_sufficient_condition("the weights of the given network", g.layers == f.layers)
    bound = abs(alpha - f.activation.alpha) * bound_slope_sensitivity(f, alpha)
    close = UniformlyClose(f, g, create_unit_cube(f.inputs), eps)
    problem.add_sufficient_condition(
        f"an error of at most {abbreviate_rational(eps)}",
        bound <= eps,
        f"the bound {abbreviate_rational(bound)}",
        close,
    )
    problem.figures |= {"error_bound": bound, "alpha": alpha}


STATEMENT = Statement(
    "An injective activation for ReLU",
    "For a ReLU or Leaky-ReLU network f, a Leaky-ReLU network g of the same width, with a slope alpha > 0, "
    "has |f(x)_i - g(x)_i| <= eps for every x in the unit cube and every output i.",
    [
        Parameter("network", read_network, HAT, "f, with ReLU or Leaky-ReLU; the result's network is g"),
        Parameter("eps", parse_positive, "1/1000", "the uniform error"),
    ],
    encode_claims,
    check_hypotheses,
)
