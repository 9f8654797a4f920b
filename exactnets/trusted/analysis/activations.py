"""Interval enclosures of the smooth activations, ReLU and Leaky-ReLU."""

from copy import copy
from fractions import Fraction

from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.networks.activation import RELU, Activation
from exactnets.trusted.networks.network import Network

from .elementary import erf, exp, log, sqrt, tanh
from .intervals import (
    ONE_INTERVAL,
    ZERO_INTERVAL,
    Interval,
    absolute,
    add,
    hull,
    make_point_interval,
    maximum,
    minimum,
    multiply,
    negate,
    reciprocal,
    round_outward,
    subtract,
)

HALF: Interval = (1, 1, 2)


def substitute_relu(network: Network) -> Network:
    """Return `network` if its activation is exact, and otherwise a copy with ReLU as its activation."""
    if network.activation.is_exact:
        return network
    relu_network = copy(network)
    relu_network.activation = RELU
    return relu_network


def get_asymptotic_slope(phi: Activation) -> Fraction:
    """Return the limit of the derivative of `phi` at +infinity."""
    return phi.lam if phi.name == "selu" else Fraction(1)


def bound_relu_distance(phi: Activation) -> Fraction:
    """Return an upper bound on |phi(z) / slope - relu(z)| over all real z, for a smooth ReLU-like `phi`.

    Softplus is within log(2)/alpha of ReLU. ELU, CELU and SELU/lam equal it for z >= 0, and lie in
    (-alpha, 0) elsewhere. At t = |z|, GELU is within t exp(-t^2/2), and SiLU and Mish within t exp(-t).
    """
    return 1 / phi.alpha if phi.name == "softplus" else phi.alpha or Fraction(1)


def _enclose_softplus_tail(t: Interval, bits: int) -> Interval:
    """Enclose log(1 + exp(-t))."""
    return log(round_outward(add(ONE_INTERVAL, exp(negate(t), bits)), bits), bits)


def enclose_half_line(
    phi: Activation, z: Interval, is_nonnegative: bool, bits: int
) -> tuple[Interval, Interval]:
    """Return a slope s, as a point interval, and an enclosure of phi(z) - s * z.

    Requires z >= 0 if `is_nonnegative`, and z <= 0 otherwise.
    """
    t = absolute(z)
    alpha = make_point_interval(phi.alpha)
    slope = make_point_interval(get_asymptotic_slope(phi)) if is_nonnegative else ZERO_INTERVAL
    if phi.is_piecewise_linear:
        return ONE_INTERVAL if is_nonnegative else alpha, ZERO_INTERVAL
    if phi.name == "softplus":
        return slope, multiply(_enclose_softplus_tail(multiply(alpha, t), bits), reciprocal(alpha))
    if phi.name in ("elu", "celu", "selu"):
        if is_nonnegative:
            return slope, ZERO_INTERVAL
        z = multiply(z, reciprocal(alpha)) if phi.name == "celu" else z
        return slope, multiply(
            make_point_interval(phi.alpha * get_asymptotic_slope(phi)), subtract(exp(z, bits), ONE_INTERVAL)
        )
    # The others are z * g(z), with g from 0 to 1. `tail` is 1 - g(z) for z >= 0, else g(z).
    if phi.name == "gelu":
        tail = multiply(HALF, subtract(ONE_INTERVAL, erf(multiply(t, sqrt(HALF, bits)), bits)))
    elif phi.name == "silu":
        tail = multiply(HALF, subtract(ONE_INTERVAL, tanh(multiply(t, HALF), bits)))
    elif phi.name == "mish":  # log(1 + exp(t)) = t + log(1 + exp(-t))
        tail = (
            subtract(ONE_INTERVAL, tanh(add(t, _enclose_softplus_tail(t, bits)), bits))
            if is_nonnegative
            else tanh(_enclose_softplus_tail(t, bits), bits)
        )
    else:
        raise BadInput(f"the activation must be ReLU-like, but is {phi}")
    return slope, negate(multiply(t, tail))


def enclose_activation(phi: Activation, z: Interval, bits: int) -> Interval:
    """Enclose `phi` on the interval `z`."""

    def enclose_side(interval: Interval, is_nonnegative: bool) -> Interval:
        slope, remainder = enclose_half_line(phi, interval, is_nonnegative, bits)
        return add(multiply(slope, interval), remainder)

    if phi.name == "tanh":
        return tanh(z, bits)
    if phi.name == "sigmoid":
        return multiply(HALF, add(ONE_INTERVAL, tanh(multiply(HALF, z), bits)))
    if z[0] >= 0 or z[1] <= 0:
        return round_outward(enclose_side(z, z[0] >= 0), bits)
    return round_outward(
        hull(enclose_side(minimum(z, ZERO_INTERVAL), False), enclose_side(maximum(z, ZERO_INTERVAL), True)),
        bits,
    )
