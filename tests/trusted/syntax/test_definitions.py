"""Derived notation in targets and claims."""

from fractions import Fraction

import pytest

from exactnets import BadInput, approximate, check_lemma, prove
from exactnets.trusted.analysis.targets import Target
from tests.support.dense import HAT


def enclose_at(text, x=Fraction(3, 4)):
    return Target(text, ["x"]).compute_bounds([(x, x)])


@pytest.mark.parametrize(
    ("text", "expansion"),
    [
        ("2x^2 - 3(x + 1)", "2*x^2 - 3*(x + 1)"),
        ("1/2*3x + 2^3 - 2abs(x)", "3*x/2 + 8 - 2*abs(x)"),
        ("2e-1x", "x/5"),
        ("2Pi", "2*pi"),
        ("2e^x", "2*exp(x)"),
        ("ln(x) + log10(x) + log2(x)", "log(x) + log(x)/log(10) + log(x)/log(2)"),
        ("sigmoid(x)", "1/(1 + exp(-x))"),
        ("step(x - 3/4) + step(-x) + ceil(x) + mod(x, 1/2)", "9/4"),
        ("Heaviside(x - 3/4) + sign(-x)", "-1/2"),
    ],
)
def test_derived_notation_equals_its_expansion(text, expansion):
    assert enclose_at(text) == enclose_at(expansion)


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("1/2x", r"\(a/2\)\*x or a/\(2\*x\)"),
        ("e^-2x", r"a\^\(2\*x\)"),
        ("2 x", r"such as \*"),
        ("x(1 - x)", r"write x\*"),
        ("e*x", "write E"),
        ("atan(x)", "expected one of: abs"),
        ("sign(x, 1)", "wrong number of arguments"),
        ("Piecewise((1, 1/(x - 3/4) < oo))", "cannot be shown defined"),
    ],
)
def test_error_suggests_the_valid_syntax(text, hint):
    with pytest.raises(BadInput, match=hint):
        enclose_at(text)


@pytest.mark.parametrize(
    "claim",
    ["-oo < x < oo", "x != inf and -inf <= y", "not oo <= y", "y <= 2abs(x)", "1<2and sign(x)*x == abs(x)"],
)
def test_infinity_and_implicit_products_in_claims(claim):
    assert prove(HAT, show=claim) and prove(HAT, show=f"not ({claim})").verdict == "refuted"


def test_variable_shadows_infinity():
    assert prove(HAT, show="x < oo", reals=["oo"]).verdict == "refuted"


def test_constant_target_has_extra_precision():
    (y,) = approximate("pi", "1e-30").network(["1/3"])
    assert abs(y - Fraction("3.141592653589793238462643383279502884")) <= Fraction(1, 10**30)
    with pytest.raises(BadInput, match="finer than the target's enclosures"):
        approximate("pi + x/10^40", "1e-30")


@pytest.mark.parametrize("activation", ["elu", "celu", "selu"])
def test_activation_with_a_large_alpha(activation):
    assert check_lemma("lemma23", activation=activation, alpha="1e30")
