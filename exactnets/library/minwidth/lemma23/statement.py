"""Lemma 23: with a ReLU-like activation, width 1 comes within eps of ReLU on an interval."""

from collections.abc import Mapping
from fractions import Fraction
from functools import partial
from typing import cast

from exactnets.library.minwidth.definitions.geometry import create_identity
from exactnets.library.minwidth.definitions.narrow_networks import format_lower_bound
from exactnets.library.minwidth.definitions.substitution import read_relu_like_activation
from exactnets.library.minwidth.definitions.width_one import enclose_relu_distance, find_worst_subinterval
from exactnets.trusted.analysis.activations import enclose_activation, get_asymptotic_slope
from exactnets.trusted.analysis.intervals import EnclosureError, get_endpoints, make_point_interval, round_up
from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.base.rationals import abbreviate_rational, count_bits, parse_rational
from exactnets.trusted.base.validators import (
    allow_none,
    expect_choice,
    parse_interval,
    parse_object,
    parse_positive,
)
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.activation import DEFAULT_PARAMETERS, RELU_LIKE, Activation
from exactnets.trusted.networks.affine import AffineMap
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.side_conditions import UniformlyClose
from exactnets.trusted.specification.statement import Parameter, ParameterValues, Statement

MAX_NUMBER_BITS = 1024  # of each parameter, and of a point of the witness
MAX_BISECTIONS = 6_000
MAX_NEURON_STEPS = 200_000  # bisections times depth

RELU_NETWORK = DenseNetwork([create_identity(1)] * 2)

type Endpoints = tuple[Fraction, Fraction]


def create_activation(activation: str, alpha: Fraction | None, lam: Fraction | None) -> Activation:
    """Return the ReLU-like `activation`, with its default for `alpha` or `lam` where that is None."""
    given = {key: value for key, value in (("alpha", alpha), ("lam", lam)) if value is not None}
    for key in given:
        if key not in DEFAULT_PARAMETERS[activation]:
            raise BadInput(f"{activation} has no parameter {key}")
    return read_relu_like_activation({"name": activation, **given}, activation)


def check_hypotheses(
    activation: str, alpha: Fraction | None, lam: Fraction | None, interval: Endpoints, eps: Fraction
) -> None:
    phi = create_activation(activation, alpha, lam)
    check_limit(
        max(map(count_bits, [phi.alpha, phi.lam, *interval, eps])), MAX_NUMBER_BITS, "bits in a parameter"
    )


def choose_precision(interval: Endpoints, eps: Fraction) -> int:
    """Return the number of bits for the interval arithmetic."""
    return 64 + count_bits(eps) + max(map(count_bits, interval))


def get_bisection_limit(h: DenseNetwork) -> int:
    return min(MAX_BISECTIONS, MAX_NEURON_STEPS // len(h.layers))


def build_iterate(phi: Activation, n: int) -> DenseNetwork:
    """Build n iterations of x -> phi(x) / slope, the printed form for Leaky-ReLU, ELU, CELU and SELU."""
    x = AffineForm({1: 1})
    return DenseNetwork([AffineMap(1, (x,)), *[AffineMap(1, (x / get_asymptotic_slope(phi),))] * n], phi)


def is_stuck(phi: Activation, s: Fraction, eps: Fraction, precision: int) -> bool:
    """Return whether one step maps `s` to a value that is below -eps and at most `s`.

    The step is increasing for these activations, so by induction every iterate is then below -eps at any x <=
    s.
    """
    step = get_endpoints(enclose_activation(phi, make_point_interval(s), precision))[
        1
    ] / get_asymptotic_slope(phi)
    return phi.name in ("elu", "selu") and step <= s and step < -eps


def _check_relu_distance(
    problem: Problem, h: DenseNetwork, witness: Mapping[str, object], interval: Endpoints, eps: Fraction
) -> None:
    """Add the condition |h - relu| <= eps on `interval`.

    A point of `witness`, or bisection, may refute it.
    """
    low, high = interval
    precision = choose_precision(interval, eps)
    name = f"|h(x) - relu(x)| <= {abbreviate_rational(eps)}"
    content = UniformlyClose(h, RELU_NETWORK, (interval,), eps)
    points = {key: parse_rational(value, f"witness.{key}") for key, value in witness.items()}
    check_limit(
        max(map(count_bits, points.values()), default=0),
        4 * MAX_NUMBER_BITS,
        "bits in a point of the witness",
    )

    def refute_at(x: Fraction, reason: str) -> None:
        problem.add_necessary_condition(
            name, False, f"at x = {abbreviate_rational(x)}: {reason}", (x,), content
        )

    s = points.get("stuck")
    is_iterate = h.layers == build_iterate(h.activation, h.depth).layers
    if is_iterate and s is not None and low <= s and is_stuck(h.activation, s, eps, 2 * precision):
        refute_at(
            min(s, high),
            f"h_n(x) < -{abbreviate_rational(eps)} for every n, "
            f"since one step does not move {abbreviate_rational(s)} up",
        )
        return

    x = points.get("point")
    if x is not None and low <= x <= high:
        lower_bound, _ = enclose_relu_distance(h, x, x, 2 * precision)
        if lower_bound > eps:
            refute_at(x, f"a distance of at least {format_lower_bound(lower_bound, 6)}")
            return

    worst = find_worst_subinterval(h, low, high, eps, precision, get_bisection_limit(h))
    if worst.lower_bound > eps:
        refute_at(worst.low, f"a distance of at least {format_lower_bound(worst.lower_bound, 6)}")
        return
    found = f"a bound of about {format_lower_bound(worst.upper_bound, 6)}"
    problem.add_sufficient_condition(
        f"{name} on the whole interval", worst.upper_bound <= eps, found, content
    )
    problem.figures["error_bound"] = min(round_up(worst.upper_bound, 20), eps)


def encode_claims(
    problem: Problem,
    activation: str,
    alpha: Fraction | None,
    lam: Fraction | None,
    interval: Endpoints,
    eps: Fraction,
) -> None:
    h = cast(DenseNetwork, problem.expect_network(1, 1, activation=activation))
    phi = create_activation(activation, alpha, lam)
    if h.activation != phi or not h.depth:
        raise BadInput(f"the network must have a hidden layer of {phi}, but has {h.depth} of {h.activation}")
    witness = parse_object(
        {} if problem.witness is None else problem.witness, "witness", [], ["point", "stuck"]
    )
    problem.require_at_most("width", h.width, 1)
    if h.width == 1:
        try:
            _check_relu_distance(problem, h, witness, interval, eps)
        except EnclosureError as error:
            raise BadInput(f"a neuron's value cannot be enclosed: {error}") from None


def _get_default_value(key: str, parameters: ParameterValues) -> str | None:
    return DEFAULT_PARAMETERS[parameters["activation"]].get(key)


STATEMENT = Statement(
    "ReLU from a ReLU-like activation",
    "A network h of width 1 with this activation has |h(x) - relu(x)| <= eps for every x in the interval.",
    [
        Parameter(
            "activation",
            expect_choice(*RELU_LIKE),
            "softplus",
            "softplus, leaky_relu, elu, celu, selu, gelu, silu or mish",
        ),
        Parameter(
            "alpha",
            allow_none(parse_positive),
            partial(_get_default_value, "alpha"),
            "the activation's alpha; PyTorch's",
        ),
        Parameter(
            "lam",
            allow_none(parse_positive),
            partial(_get_default_value, "lam"),
            "the lambda of selu; PyTorch's",
        ),
        Parameter("interval", parse_interval, [-10, 10], "[low, high]"),
        Parameter("eps", parse_positive, "1/100", "the distance allowed"),
    ],
    encode_claims,
    check_hypotheses,
)
