"""Lemma 23, as in Section D.3: one activation at a large scale, or an iterate of the activation."""

from fractions import Fraction
from math import ceil, expm1, floor

from exactnets.builders.construction import Construction
from exactnets.library.entry import LibraryEntry, PublishedVariant
from exactnets.library.minwidth.definitions.substitution import bound_uniform_error, substitute_activation
from exactnets.library.minwidth.definitions.width_one import enclose_relu_distance, find_worst_subinterval
from exactnets.trusted.analysis.activations import enclose_activation, get_asymptotic_slope
from exactnets.trusted.analysis.intervals import get_endpoints, make_point_interval
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.networks.activation import Activation
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network

from . import statement as lemma23
from .scale_selection import estimate_leaky_iterations
from .statement import RELU_NETWORK, Endpoints, build_iterate, choose_precision, create_activation, is_stuck

ERRATA = [
    "For ELU and SELU with alpha > 1, standard SELU included, the printed iterates do not converge to ReLU: "
    "with alpha = 2, one step does not move x = -1 up, so every iterate stays at or below -1. "
    "phi(n*x)/(lam*n) is within alpha/n of ReLU.",
    "For CELU, and for ELU with alpha = 1, the printed iterates converge but need about 2*alpha/eps layers. "
    "The scaled form is used for these too.",
]
MAX_ITERATES = 50_000


def _build_iterates(phi: Activation, n: int) -> Construction:
    if n > MAX_ITERATES:
        raise BadInput(f"{phi} needs about {n:,} layers for this eps, past the limit of {MAX_ITERATES:,}")
    return Construction(build_iterate(phi, n))


def build_construction(
    activation: str, alpha: Fraction | None, lam: Fraction | None, interval: Endpoints, eps: Fraction
) -> Construction:
    phi = create_activation(activation, alpha, lam)
    if activation == "leaky_relu":
        excess = max(-interval[0], eps) / eps
        n = estimate_leaky_iterations(phi.alpha, excess)
        if n <= MAX_ITERATES and phi.alpha**n * excess > 1:  # the estimate was one too low
            n += 1
        return _build_iterates(phi, n)
    margin = 1 + Fraction(
        1, 2 ** (choose_precision(interval, eps) - 16)
    )  # large enough for the enclosures to resolve
    n = floor(bound_uniform_error(phi, 1) / eps * margin) + 1
    return Construction(substitute_activation(RELU_NETWORK, phi, n))


def _find_stuck_point(phi: Activation, low: Fraction, eps: Fraction, bits: int) -> Fraction | None:
    """Return a point that satisfies `is_stuck`, by bisection, or None.

    With alpha > 1 the step has a fixed point in (-alpha, 0), and decreases every negative point above it.
    """
    left, right, s = -phi.alpha, Fraction(0), Fraction(-1)
    for _ in range(bits):
        x = max(s, low)
        if (x < -eps or x == low) and is_stuck(phi, x, eps, 2 * bits):
            return x
        is_increased = get_endpoints(enclose_activation(phi, make_point_interval(s), 2 * bits))[
            1
        ] > s * get_asymptotic_slope(phi)
        left, right = (s, right) if is_increased else (left, s)
        s = (left + right) / 2
    return None


def _count_required_iterations(phi: Activation, low: Fraction, eps: Fraction) -> int:
    """Return the number of iterations that bring `low` within `eps` of 0. Above MAX_ITERATES it is an
    estimate.

    The step is increasing, so `low` is the worst case.
    """
    alpha = float(phi.alpha)
    scale = float(phi.alpha if phi.name == "celu" else 1)
    x, threshold = min(float(low), 0), -float(eps) * (1 - 1e-10)
    for n in range(1, MAX_ITERATES + 1):
        x = alpha * expm1(x / scale)
        if x >= threshold:
            return n
    # Near 0 a step adds about 1/(2 * scale) to 1/|x|; with alpha < 1 it also multiplies x by about alpha.
    remaining = ceil(2 * Fraction(scale) * (1 / eps + 1 / Fraction(x)))
    if phi.name != "celu" and alpha < 1:
        remaining = min(remaining, estimate_leaky_iterations(phi.alpha, Fraction(x / threshold)))
    return MAX_ITERATES + max(remaining, 1)


def build_as_printed(
    activation: str, alpha: Fraction | None, lam: Fraction | None, interval: Endpoints, eps: Fraction
) -> Construction:
    phi = create_activation(activation, alpha, lam)
    if activation not in ("elu", "celu", "selu"):
        return build_construction(activation, alpha, lam, interval, eps)
    if activation != "celu" and phi.alpha > 1:
        stuck = _find_stuck_point(phi, interval[0], eps, choose_precision(interval, eps))
        if stuck is not None:
            return Construction(build_iterate(phi, 1), witness={"stuck": stuck})
    return _build_iterates(phi, _count_required_iterations(phi, interval[0], eps))


def _find_violating_point(h: DenseNetwork, interval: Endpoints, eps: Fraction) -> Fraction | None:
    """Return a point where |h - relu| > eps, or None. A local search starts from the worst subinterval."""
    low, high = interval
    bits = choose_precision(interval, eps)
    max_steps = lemma23.get_bisection_limit(h)
    worst = find_worst_subinterval(h, low, high, eps, bits, min(max_steps, 200 + 4 * bits))
    if worst.upper_bound <= eps:
        return None

    def evaluate_point(x: Fraction) -> tuple[Fraction, Fraction]:
        """Return a lower bound on the distance at `x`, and `x`."""
        return enclose_relu_distance(h, x, x, 2 * bits)[0], x

    distance, x = max(evaluate_point(worst.low), evaluate_point(worst.high))
    step = worst.high - worst.low
    for _ in range(min(max_steps, 2 * bits)):
        if distance > eps:
            return x
        neighbours = [min(max(x + offset, low), high) for offset in (-step, step)]
        neighbour_distance, neighbour = max(map(evaluate_point, neighbours))
        if neighbour_distance > distance:
            distance, x = neighbour_distance, neighbour
        else:
            step /= 2
    return None


def adopt_network(network: Network, interval: Endpoints, eps: Fraction, **others: object) -> Construction:
    if not isinstance(network, DenseNetwork) or (network.inputs, network.width, network.outputs) != (1, 1, 1):
        return Construction(network)
    x = _find_violating_point(network, interval, eps)
    return Construction(network, witness=None if x is None else {"point": x})


LIBRARY_ENTRY = LibraryEntry(
    build_construction,
    ERRATA,
    published_variant=PublishedVariant(build_as_printed, {"activation": "elu", "alpha": 2}),
    adopt_network=adopt_network,
)
