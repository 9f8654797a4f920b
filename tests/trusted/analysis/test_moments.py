"""Means and covariances on subdomains, compared with values computed by hand and with quadrature."""

from fractions import Fraction as F

import mpmath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets.trusted.analysis.distance import Distance
from exactnets.trusted.analysis.intervals import get_endpoints
from exactnets.trusted.analysis.moments import MeanModeler, enclose_covariance, enclose_power_mean
from exactnets.trusted.analysis.subdomains import Subdomain, TaylorModel, make_exact_model
from exactnets.trusted.analysis.targets import Target
from tests.support.dense import build_dense

SEGMENT = Subdomain([TaylorModel(0, 0, 1, [-1, 1])], F(2), True, (0, 0))
COORDINATES = st.fractions(F(1, 4), 2, max_denominator=16)
TARGETS = {
    "sin(3*x1)*x2": lambda u, v: mpmath.sin(3 * u) * v,
    "exp(x1*x2) - x1^3": lambda u, v: mpmath.exp(u * v) - u**3,
    "sqrt(x1 + x2^2)*log(x1)*cos(x2)": lambda u, v: mpmath.sqrt(u + v * v) * mpmath.log(u) * mpmath.cos(v),
    "tanh(x1 - x2)/x2 + 2^x1": lambda u, v: mpmath.tanh(u - v) / v + 2**u,
}


def make_triangle(*vertices):
    models = [make_exact_model(F(0), [*map(F, column)]) for column in zip(*vertices, strict=True)]
    return Subdomain(models, F(1), True, (0, 0, 0))


def enclose_target_mean(text, subdomain):
    target = Target(text, ["x1", "x2"])
    return get_endpoints(MeanModeler(target.terms, subdomain).enclose_mean(target.form))


@pytest.mark.parametrize(
    ("text", "expected"),
    [("3*x1 - 1", F(0)), ("x1*x2", F(1, 12)), ("x1^2", F(1, 6)), ("(x1 + x2)^2", F(1, 2))],
)
def test_mean_of_a_quadratic_is_exact(text, expected):
    low, high = enclose_target_mean(text, make_triangle((0, 0), (1, 0), (0, 1)))
    assert expected - F(1, 10**15) < low <= expected <= high < expected + F(1, 10**15)


def test_covariance_widens_by_the_remainders():
    """On [-1, 1], x has the variance 1/3. The slopes are 2 and -3, and the remainders' radii 1 and 1/2."""
    u, v = TaylorModel(-1, 1, 1, [-2, 2]), TaylorModel(4, 6, 2, [6, -6])
    radius = 2 * F(1, 2) + 3 * 1 + 1 * F(1, 2)
    assert get_endpoints(enclose_covariance(SEGMENT, u, v)) == (-2 - radius, -2 + radius)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("values", "p", "expected"),
    [
        ([1, 5], 1, 3),
        ([-1, 3], 1, F(5, 4)),
        ([-1, 3], 2, F(7, 3)),
        ([-1, 0, 1], 1, F(1, 3)),
        ([-1, 1, 1], 1, F(1, 2)),
        ([-9, 1, 1], 1, F(7, 3) + 2 * (F(243, 100) - F(7, 3))),
        ([-1, 1, 1, 1], 1, F(9, 16)),
        ([-1, -1, 1, 1], 1, None),
    ],
)
def test_power_mean_of_an_affine_error_is_exact(values, p, expected, sign):
    simplex, total = Subdomain([], F(1), True, [0] * len(values)), sign * sum(values)
    error = TaylorModel(3, 3, 3, [3 * sign * value - 3 for value in values])
    actual = enclose_power_mean(simplex, error, (total, total, len(values)), p)
    assert (actual and get_endpoints(actual)) == (expected and (expected, expected))


def test_power_mean_covers_both_ends_of_the_remainder():
    """The error is within 1 of a line from -2 to 6, so its negative part has a mean from 1/16 to 9/16."""
    actual = enclose_power_mean(SEGMENT, TaylorModel(-1, 1, 1, [-2, 6]), (2, 3, 1), 1)
    assert get_endpoints(actual) == (2 + F(1, 8), 3 + F(9, 8))


@pytest.mark.parametrize("text", TARGETS)
@settings(max_examples=8)
@given(st.tuples(*[COORDINATES] * 6), st.sampled_from([1, 4, 32]))
def test_mean_on_a_triangle_contains_the_quadrature(text, numbers, divisor):
    a, b, c, d, e, f = numbers
    c, d, e, f = c / divisor, d / divisor / 9, -e / divisor / 9, f / divisor
    low, high = enclose_target_mean(text, make_triangle((a, b), (a + c, b + d), (a + e, b + f)))

    def evaluate_integrand(s, t):
        t *= 1 - s
        return (
            2
            * (1 - s)
            * TARGETS[text](float(a) + s * float(c) + t * float(e), float(b) + s * float(d) + t * float(f))
        )

    expected = mpmath.quad(evaluate_integrand, [0, 1], [0, 1], method="gauss-legendre", maxdegree=3)
    assert float(low) - 1e-9 <= expected <= float(high) + 1e-9


@pytest.mark.parametrize("p", [1, 2])
def test_moments_tighten_the_bounds_of_the_same_tree(p):
    distance = Distance(build_dense(([[0]], [0])), ["exp(x)"], ((F(0), F(1)),), p, None)
    tree = [1, *[1, 1, 0, 0, 1, 0, 0] * 2]
    (low, high), (tight_low, tight_high) = (
        distance.replay_tree({"by": by, "tree": tree}, "witness") for by in ("pieces", "moments")
    )
    assert low <= tight_low <= float((mpmath.exp(p) - 1) / p) <= tight_high <= high
    assert tight_high - tight_low < (high - low) / 4
