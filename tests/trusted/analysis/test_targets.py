"""Targets, against sympy's own evaluation of the same text."""

from fractions import Fraction as F
from itertools import product

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets.plotting.target_evaluation import evaluate_target
from exactnets.trusted.analysis.targets import Target
from exactnets.trusted.base.errors import BadInput

NAMES = ["x1", "x2"]
CUBE = [(F(0), F(1))] * 2
ACCEPTED = [
    "sin(3*x1)*x2",
    "sqrt(x1) + x2^(1/3)",
    "sqrt(1 - x1^2)",
    "1/(x1^2 - x1 + 1)",
    "x1^x2 + 2^-x1 + x2^pi",
    "log(exp(-100*x1)) + tanh(9*x2 - 4) - cos(pi*x1)/E",
    "Max(x1, x2, 1/3) * Min(x1 - x2, 0) + Abs(x1 - 2*x2)^3 + erf(x1 - x2)",
    "sqrt((x1 - 1/3)*(x1 - 1/3)) + (x2 - 1/2)^3",
    "Piecewise((log(x1), x1 > 1/2), (0, True))",
    "Piecewise((sqrt(3*x1 - 1), x1 >= 1/3), (5, x1 < 1/3))",
    "Piecewise((1, x1 <= 1/3), (2, x1 > 1/3))",
    "Piecewise((sqrt(x1 - x2), x1 > x2), (sqrt(x2 - x1) - 1, True))",
    "Piecewise((sqrt(1 - x1^2 - x2^2), x1^2 + x2^2 <= 1), (-1, True))",
    "Piecewise((7, Eq(x1, 1/2)), (1, (x1 < pi/4) & (x2 > 1/4)), (x2, (x1 > 0.9) | ~(x2 < 1/8)), (-3, True))",
    "Piecewise((Piecewise((1/x1, x2 < 1/2), (2, x2 >= 1/2)), Abs(x1 - 1/2) < 1/4), (0, True))",
]
COORDINATES = st.integers(0, 24).map(lambda k: F(k, 24))
SIDES = st.tuples(COORDINATES, COORDINATES).map(sorted)


@pytest.mark.parametrize("text", ACCEPTED)
def test_enclosures_contain_the_values(text):
    target, reference = Target(text, NAMES), sympy.sympify(text, rational=True)
    global_bounds, tolerance = target.compute_bounds(CUBE), F(1, 10**40)

    @settings(max_examples=12)
    @given(st.tuples(SIDES, SIDES))
    def check_box(box):
        for at in product(*box):
            exact = reference.xreplace(
                {sympy.Symbol(n): sympy.Rational(x) for n, x in zip(NAMES, at, strict=True)}
            )
            value, point_bounds = F(str(exact.evalf(50))), target.compute_bounds([(x, x) for x in at])
            assert all(
                low - tolerance <= value <= high + tolerance
                for low, high in (global_bounds, target.compute_bounds(box), point_bounds)
            )
            assert point_bounds[1] - point_bounds[0] < F(1, 10**9)

    check_box()
    at = [F(3, 7), F(2, 11)]
    assert evaluate_target(target, [at])[0] == pytest.approx(
        float(target.compute_bounds([(x, x) for x in at])[0])
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x2 + 1/x1", "'1/x1' cannot be shown defined and bounded near x1 = 0"),
        ("log(x1 - 1)", "'log(x1 - 1)'"),
        ("1/(3*x1 - 1)", "near x1 = 1/3"),
        ("1/(999983*x1 - 1)", "near x1 = 1/999983"),
        ("1/(1000003*x1 - 1)", "near x1 = 1/1000000"),
        ("1/(x1 - x2)", "'1/(x1 - x2)'"),
        ("sqrt(x1 - 1e-30)", "negative"),
        ("x1^(x2 - 1/2)", "negative power"),
        ("1/x1 - 1/x1", "'1/x1'"),
        ("0*log(x1)", "'log(x1)'"),
        ("log(x1)^0", "'log(x1)'"),
        ("1/0", "'1/0'"),
        ("exp(exp(20*x1))", "larger than the limit"),
        ("9^9^9^9", "larger than the limit"),
        ("Piecewise((1, x1 < 1/3), (2, x1 > 1/3))", "no branch"),
        ("Piecewise((1/x1, x1 > 0), (0, True))", "'1/x1'"),
        ("Piecewise((1, 1/x1 > 1/x1), (0, True))", "'1/x1'"),
        ("Piecewise(1, 2)", "is not a branch"),
        ("Piecewise((1, x1))", "a comparison is expected"),
        ("x3", "is not a variable"),
        ("x", "is not a variable"),
        ("sinn(x1)", "did you mean sin?"),
        ("sin(x1, x2)", "takes one argument"),
        ("x1 < 1", "a number is expected"),
    ],
)
def test_error_names_the_cause(text, message):
    with pytest.raises(BadInput) as error:
        Target(text, NAMES).compute_bounds(CUBE)
    assert message in str(error.value)


def test_names():
    assert Target("x[2] + relu(x1[ 3 ])", ["x1[1]", "x1[2]", "x1[3]"]).reads == (1, 2)
    assert Target("Piecewise((1, x2 > 0), (pi, True))", NAMES).reads == (1,)
    assert Target("2*x", ["x1"]).compute_bounds([(F(1, 3), F(1))]) == (F(2, 3), 2)


def test_discontinuity_on_the_boundary_is_a_null_set():
    step, left = Target("Piecewise((0, x < 1/2), (1, True))", ["x1"]), [(F(0), F(1, 2))]
    assert (step.compute_bounds(left), step.compute_bounds(left, almost_everywhere=True)) == ((0, 1), (0, 0))
    assert step.compute_bounds([(F(1, 2), F(1, 2))], almost_everywhere=True) == (1, 1)
    flat = Target("Piecewise((1, relu(x - 1/2) <= 0), (0, True))", ["x1"])
    assert flat.compute_bounds(left, almost_everywhere=True) == (1, 1)


def test_the_spellings_of_pi_and_of_eulers_number():
    two = [(F(2), F(2))]
    assert Target("PI*x", ["x"]).compute_bounds(two) == Target("pi*x", ["x"]).compute_bounds(two)
    assert Target("e^(x + 1)", ["x"]).compute_bounds(two) == Target("exp(x + 1)", ["x"]).compute_bounds(two)
    assert Target("e^3", ["e"]).compute_bounds(two) == (8, 8)
    for text, hint in [("e", "write E"), ("pii", "did you mean pi")]:
        with pytest.raises(BadInput, match=hint):
            Target(text, ["x"])
