"""Lemma 22: a network of width 1 with a monotone activation is monotone, so it cannot approximate a bump."""

from fractions import Fraction
from itertools import pairwise
from math import prod

from exactnets.library.minwidth.definitions.monotonicity import is_nondecreasing
from exactnets.library.minwidth.definitions.narrow_networks import check_width_below, require_hidden_layer
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.validators import expect_choice, parse_object
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.side_conditions import Monotone
from exactnets.trusted.specification.statement import Statement

THIRD = Fraction(1, 3)


def require_narrow_network(network: Network) -> DenseNetwork:
    """Return `network`, or raise BadInput unless it is dense from R to R, of width 1, with a monotone
    activation.
    """
    f = require_hidden_layer(network)
    if (f.inputs, f.outputs) != (1, 1):
        raise BadInput(f"the network must map R to R, but maps R^{f.inputs} to R^{f.outputs}")
    check_width_below(f, 2, "max(dx, dy, 2)")
    if not is_nondecreasing(f.activation):
        raise BadInput(f"the network's activation must be monotone, but is {f.activation}")
    return f


def compute_slope_sign(f: DenseNetwork) -> int:
    """Return the sign of the product of the weights of `f`."""
    weights = [layer.rows[0].get_coefficient(1) for layer in f.layers]
    return prod([(w > 0) - (w < 0) for w in weights])


def _compute_relu_distance(f: DenseNetwork) -> Fraction:
    """Return the integral of |f - f*| over [0, 1], where each layer computes a * clip(x, low, high) + b."""
    a, b = Fraction(1), Fraction(0)
    low, high = Fraction(0), Fraction(1)
    for k, layer in enumerate(f.layers):
        if k and max(a * low, a * high) + b <= 0:
            a = b = Fraction(0)
        elif k and a * low + b < 0:
            low = -b / a
        elif k and a * high + b < 0:
            high = -b / a
        a, b = layer.rows[0].get_coefficient(1) * a, layer.evaluate_at([b])[0]
    total = Fraction(0)
    for left, right in pairwise(sorted({low, high, *[k * THIRD for k in range(4)]})):
        target = 1 if THIRD <= left < 2 * THIRD else 0
        p, q = (a * min(max(x, low), high) + b - target for x in (left, right))
        # The error is linear from p to q: its area is a trapezoid, or two triangles if the sign changes.
        total += (right - left) * (abs(p + q) if p * q >= 0 else (p * p + q * q) / abs(p - q)) / 2
    return total


def certify_lower_bound(
    problem: Problem, network: Network, witness: object, location: str = "witness"
) -> Fraction:
    """Check that `network` is monotone in the direction that `witness` gives, and return the bound."""
    f = require_narrow_network(network)
    signs = {"increasing": 1, "decreasing": -1}
    direction = expect_choice(*signs)(
        parse_object(witness, location, ["monotone"])["monotone"], f"{location}.monotone"
    )
    name = f"weights whose product makes the network {direction}"
    problem.add_sufficient_condition(
        name, compute_slope_sign(f) * signs[direction] >= 0, content=Monotone(f, signs[direction])
    )
    problem.notes.append(
        f"The network of width 1 is weakly {direction}, so on [0, 1] it is at L^1 distance at least 1/3 "
        "from the indicator of (1/3, 2/3)."
    )
    return THIRD


def encode_claims(problem: Problem) -> None:
    problem.figures["lower_bound"] = certify_lower_bound(problem, problem.network, problem.witness)
    if problem.network.activation.name == "relu":
        problem.figures["distance"] = _compute_relu_distance(require_narrow_network(problem.network))


STATEMENT = Statement(
    "Width 1 is not enough",
    "A dense `network` from R to R of width 1, with a monotone activation, is monotone. So its L^1 distance "
    "on [0, 1] from the indicator of (1/3, 2/3) is at least 1/3. For ReLU the exact distance is given too.",
    [],
    encode_claims,
)
