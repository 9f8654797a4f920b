"""Polynomial claims: sharp constants are proved, and a constant that is less by 10^-30 is refuted."""

import inspect
import sys
from fractions import Fraction as F

import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets import Network, nets, prove
from exactnets.prover.nra.polynomials import PolynomialRing
from exactnets.prover.nra.positivstellensatz.derivations import SignCondition
from exactnets.prover.nra.positivstellensatz.quadratic import refute_quadratic
from exactnets.prover.nra.positivstellensatz.relaxation import RelaxationSolver
from tests.second.adapter import run_second_checker
from tests.second.comparison import round_trip_json
from tests.support.dense import HAT
from tests.support.yarotsky import build_product, build_square

TINY = F(1, 10**30)
LINE, PLANE, SPACE = (Network.from_arrays([[[1] * n]], [[0]]) for n in (1, 2, 3))
UNIT_SQUARE = "0 <= x1 <= 1, 0 <= x2 <= 1"


def interpolate_square(x, m):
    low = F(int(x * 2**m), 2**m)
    return low**2 + (x - low) * (2 * low + F(1, 2**m))


def get_checked_verdict(*arguments, **options):
    result = prove(*arguments, **options)
    if result.certificate is not None:
        assert run_second_checker(round_trip_json(result.certificate.data)).verdict == result.verdict
    return result.verdict


@settings(max_examples=4)
@given(st.integers(1, 4))
def test_yarotskys_square_is_sharp(m):
    bound = F(1, 4 ** (m + 1))
    assert get_checked_verdict(build_square(m), "0 <= x <= 1", f"abs(y - x^2) <= {bound}") == "proved"
    assert get_checked_verdict(build_square(m), "0 <= x <= 1", f"y - x^2 < {bound}") == "refuted"
    (x,) = prove(build_square(m), "0 <= x <= 1", f"abs(y - x^2) <= {bound - TINY}").counterexample
    assert interpolate_square(x, m) - x**2 > bound - TINY


def test_a_square_with_a_perturbed_bias_is_refuted():
    data = build_square(3).to_json()
    data["layers"][-1]["bias"][0] = str(-TINY)
    assert get_checked_verdict(Network.from_json(data), "0 <= x <= 1", "0 <= y - x^2 <= 4^-4") == "refuted"


def test_the_product_of_two_is_sharp():
    network, bound = build_product(2), F(1, 32)
    assert get_checked_verdict(network, UNIT_SQUARE, f"abs(y - x1*x2) <= {bound}") == "proved"
    a, b = prove(network, UNIT_SQUARE, f"abs(y - x1*x2) <= {bound - TINY}").counterexample
    assert (
        abs(
            2 * interpolate_square((a + b) / 2, 2)
            - interpolate_square(a, 2) / 2
            - interpolate_square(b, 2) / 2
            - a * b
        )
        > bound - TINY
    )


@pytest.mark.parametrize(
    ("network", "assume", "show", "expected"),
    [
        (LINE, "true", "(y^2 - 2)^2 >= 0", "proved"),
        (LINE, "true", "(y^2 - 2)^2 >= 10^-30", "refuted"),
        (LINE, "true", "(y^2 - 2)^2 > 0", "unknown"),  # it fails at the square root of 2 alone
        (LINE, "true", "(y^2 - 2)^2 + 10^-30 > 0", "proved"),
        (LINE, "true", "(3*y - 1)^4 > 0", "refuted"),
        (LINE, "0 <= x <= 1", "y^2*(1 - y) <= 4/27", "proved"),
        (LINE, "0 <= x <= 1", "y^2*(1 - y) <= 4/27 - 10^-30", "refuted"),
        (LINE, "x^2 <= 2", "y^4 <= 4", "proved"),
        (LINE, "x^2 == 2", "y^3 == 2*x", "proved"),
        (LINE, "x^2 == 4, x < 0", "y == 2", "refuted"),
        (LINE, "x > 0", "y^2 > 0", "proved"),
        (LINE, "0 < x < 1", "y^2 < 1 - 10^-30", "refuted"),
        (LINE, "true", "y^3 <= 10^9", "refuted"),
        (LINE, "-1 <= x <= 1", "relu(y)^2 + abs(x - 1/2) >= 1/4", "proved"),  # a split after a factor's gate
        (LINE, "true", "floor(x)^2 >= floor(y)", "proved"),
        (LINE, "0 <= x <= 1", "step(x^2 - 1/4) == step(y - 1/2)", "proved"),
        (PLANE, "true", "y^2 >= 4*x1*x2", "proved"),
        (PLANE, "true", "y^2 > 4*x1*x2", "refuted"),
        (PLANE, "x1^2 + x2^2 <= 2", "y <= 2", "proved"),
        (PLANE, "x1^2 + x2^2 <= 2", "y <= 1.99", "refuted"),
        (PLANE, "x1 > 0, 0 <= x2 <= 1", "0 <= x1*x2*(1 - x2) <= x1/4", "proved"),
        (PLANE, UNIT_SQUARE, "x1^2*x2 - x2^3 <= 0.4", "proved"),
        (PLANE, UNIT_SQUARE, "x1^2*x2 - x2^3 <= 0.38", "refuted"),
        (
            SPACE,
            "0 <= x1 <= 1, abs(x2 - x1^2) <= 1/64, abs(x3 - x1*x2) <= 1/64",
            "abs(x3 - x1^3) <= 1/32",
            "proved",
        ),
        (SPACE, "true", "y^2 <= 3*(x1^2 + x2^2 + x3^2)", "proved"),
    ],
)
def test_a_polynomial_claim(network, assume, show, expected):
    assert get_checked_verdict(network, assume, show) == expected


COEFFICIENT = st.integers(-3, 3)
RELATIONS = st.sampled_from([">=", ">"])


def decide_by_z3(assume, show):
    solver, names = z3.SolverFor("QF_NRA"), dict(zip(["x1", "x2"], z3.Reals("x1 x2"), strict=True))
    solver.add(*[eval(text, names.copy()) for text in assume], z3.Not(eval(show, names.copy())))
    return {"sat": "refuted", "unsat": "proved"}[str(solver.check())]


@settings(max_examples=80)
@given(
    st.lists(st.tuples(COEFFICIENT, COEFFICIENT, COEFFICIENT, RELATIONS), max_size=4),
    st.tuples(*[COEFFICIENT] * 5, st.integers(0, 9)),
)
def test_a_quadratic_in_the_plane_is_decided_as_z3_decides_it(sides, c):
    assume = ["{}*x1 + {}*x2 + {} {} 0".format(*side) for side in sides]
    show = "{}*x1*x1 + {}*x1*x2 + {}*x2*x2 + {}*x1 + {}*x2 + {} >= 0".format(*c)
    assert get_checked_verdict(PLANE, assume or "true", show) == decide_by_z3(assume, show)


FACTOR = st.tuples(COEFFICIENT, COEFFICIENT, COEFFICIENT).map(lambda c: "({}*x1*x1 + {}*x1 + {})".format(*c))
POLYNOMIAL = st.lists(FACTOR, min_size=1, max_size=3).map("*".join)


@settings(max_examples=60)
@given(st.lists(POLYNOMIAL, max_size=2), POLYNOMIAL)
def test_polynomials_in_one_variable_are_decided_as_z3_decides_them(positive, claimed):
    assume = [f"{text} > 0" for text in positive]
    assert get_checked_verdict(PLANE, assume or "true", f"{claimed} >= 0") == decide_by_z3(
        assume, f"{claimed} >= 0"
    )


@pytest.mark.parametrize(
    ("show", "expected"),
    [
        ("y*(1 - y) <= 1/4", "proved"),
        ("y^2 <= y", "proved"),
        ("abs(x*y - 1/2) <= 1/2", "proved"),
        ("y^2 <= y - 1e-30", "refuted"),
    ],
)
def test_a_claim_that_needs_only_the_range_of_a_deep_network(show, expected):
    assert get_checked_verdict(nets.repeat(HAT, 30), "0 <= x <= 1", show) == expected


def test_a_range_from_simulation_is_not_trusted():
    spike = nets.from_expression(["x", "relu(1 - 10^9*abs(x - 1/7))"])
    passed = nets.from_expression(["2*relu(x1) - 4*relu(x1 - 1/2)", "relu(x2)"])
    network = nets.compose(nets.affine([[1, 2]]), nets.repeat(passed, 8), spike)
    assert [get_checked_verdict(network, "0 <= x <= 1", f"y^2 <= {c}") for c in (4, 16)] == [
        "refuted",
        "proved",
    ]


def test_a_quadratic_that_exceeds_the_recursion_limit_is_undecided():
    ring = PolynomialRing(range(1, 21))
    variables = [ring.get_variable(variable) for variable in ring.variables]
    cube = [SignCondition(bound, ">=") for x in variables for bound in (x, -x + 1)]
    quadratic = SignCondition(sum([x * x - x for x in variables], ring.build_polynomial({})), ">")
    assert refute_quadratic(RelaxationSolver(), cube, quadratic, {}, pytest.fail) is not None
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + 100)
    try:
        assert refute_quadratic(RelaxationSolver(), cube, quadratic, {}, pytest.fail) is None
    finally:
        sys.setrecursionlimit(limit)
