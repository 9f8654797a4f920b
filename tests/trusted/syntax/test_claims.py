"""Claims as text and as sympy expressions, through `prove`."""

from fractions import Fraction

import pytest
import sympy
from hypothesis import given

from exactnets import BadInput, check_lemma, prove
from tests.support.dense import HAT, build_dense, rationals

x, y = sympy.symbols("x y")
HALF = sympy.Rational(1, 2)


@pytest.mark.parametrize(
    "claim",
    [
        "2^3^2 == 512 and -2^2 == -4 and 2**-1 = 0.5",
        "1 - 2 - 3 == -4 and 12/3/2 == 2 and 1/2*4 == 2 and 2*3^2 + 1 == 19",
        "0.1 + 0.2 == 0.3 and 1e-30 > 0",
        "true or false and false",
        "not 1 < 0 and not (true and false)",
        "(x >= 0) | ~(x >= 0) & (1 ≤ 1)",
        "Implies(x > 1, y < 0) and Or(Ne(x, 0), Eq(y, 0))",
        "max(1, 2, 3) == 3 and min(x, x + 1) == x1 and abs(-2) == 2 and relu(-1) == 0",
        "y1 == relu(2*x) - 2*Max(0, 2*x - 1)",
        "Piecewise((1, x >= 0), (2, x >= 0), (1, True)) == 1",
    ],
)
def test_true_claim_is_proved_and_its_negation_refuted(claim):
    assert prove(HAT, show=claim)
    assert prove(HAT, show=f"not ({claim})").verdict == "refuted"


@pytest.mark.parametrize(
    "claim",
    [
        sympy.Eq(y, sympy.Max(0, 1 - sympy.Abs(2 * x - 1))),
        sympy.Eq(y, sympy.Piecewise((2 * x, x < HALF), (2 - 2 * x, True))),
        sympy.Piecewise((y, x < HALF), (1 - y, True)) >= 0,
        sympy.ITE(x < HALF, y >= x, y <= sympy.Min(1, 3 - 2 * x)),
        sympy.Implies(sympy.Ne(x, HALF), y < 1),
        (y < 1) | sympy.Eq(x, 0.5),
        [y >= 0, "y <= 1"],
    ],
    ids=str,
)
def test_sympy_claims(claim):
    assert prove(HAT, (x >= 0) & (x <= 1), claim)
    assert prove(build_dense(([[-3]], [5])), [x >= 0, x <= 1], claim).verdict == "refuted"


def test_short_sympy_float_is_read_as_its_decimal():
    assert prove(HAT, sympy.Eq(x, 0.1), "y == 1/5")


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        ("x^65 >= 0", "the degree of a product: 65 is past"),
        ("x^40 * y^40 >= 0", "the degree of a product: 80 is past"),
        ("(x + y + abs(x) + abs(y) + 1)^60 >= 0", "products of terms"),
        ("mod(x, y) >= 0", "divides by a variable"),
        ("mod(x, 0) >= 0", "division by zero"),
        ("1/x >= 0", "divides by a variable"),
        ("2^x >= 0", "exponent is not a constant"),
        ("y >= 1/0", "division by zero"),
        ("y >= 2^(1/2)", "not an integer"),
        ("y >= 9^9^9^9", "limit"),
        ("y >= " + "*".join(["1e90000"] * 20), "limit"),
        ("sin(x) <= 1", "not allowed in a claim"),
        ("abs(y - Sqrt(x)) <= 1", "use measure.error"),
        ("|y| <= 1", "write abs"),
        ("x <= 1/2 => y == 2x", "'=>' is not an operator of claims; write Implies"),
        ("x <= 1/2 -> y == 2x", "'->' is not an operator"),
        ("u <= y", "list further ones under reals or integers"),
        ("y2 >= 0", "'y2' is not a variable"),
        ("y + 1", "where a comparison is expected"),
        ("(y > 0) + 1 > 0", "where a number is expected"),
        ("abs(x, y) > 0", "one argument"),
        ("Piecewise(x) > 0", "not a branch"),
        ("y >= ", "column 6"),
        ("y >= 2 x", "column 8"),
        ("__import__('os').system('true')", "column 12"),
        ("(" * 200 + "y" + ")" * 200 + " > 0", "nest"),
        (" or ".join(f"(x > {i} and y > {i})" for i in range(3)) + " or z", "where a comparison"),
        (sympy.sin(x) > 0, "not allowed in a claim"),
        (sympy.gamma(x) > 0, "uses gamma"),
        (sympy.Function("Max")(x, 1) > 0, "does not read"),
        (sympy.Symbol("1 or true") > 0, "not a variable"),
        (["y > 0)", "(true"], "column 6"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_invalid_claim_is_rejected(claim, cause):
    with pytest.raises(BadInput, match=cause):
        prove(HAT, show=claim)


@pytest.mark.parametrize("side", ["assume", "show"])
def test_error_names_assume_or_show(side):
    with pytest.raises(BadInput, match=f"^{side}: "):
        prove(HAT, **{"show": "y >= 0", side: "x >"})


def test_case_limit():
    wide = build_dense(([[1] * 20], [0]))
    with pytest.raises(BadInput, match="cases in a claim"):
        prove(wide, [f"x{i} < 0 or x{i} > 1" for i in range(1, 21)], "y > 0")


@pytest.mark.parametrize(
    ("assume", "show"),
    [
        ("0 <= x <= 1", "y == Piecewise((2*x, x < 1/2), (2 - 2*x, x > 1/2))"),
        ("0 <= x <= 1, Piecewise((x, x != 1/2)) >= 0", "y < 1"),
        ("0 <= x <= 1, 0 <= Piecewise((1, Piecewise((x, x != 1/2)) >= 0), (0, True)) <= 1", "y < 1"),
    ],
)
def test_piecewise_must_be_total_on_the_domain(assume, show):
    with pytest.raises(BadInput, match="branch .* x = 1/2"):
        prove(HAT, assume, show)
    assert prove(HAT, [assume, "x != 1/2"], show)


@pytest.mark.parametrize("assume", ["1 < x < 1", "y > 1", "false", "x == 0, y == 1"])
def test_unsatisfiable_assumptions_are_reported(assume):
    result = prove(HAT, assume, "y == 7")
    assert result and "no input meets the assumptions" in result.notes[0]


@given(rationals(-1, 2))
def test_specification_accepts_only_the_network_outputs(point):
    result = check_lemma("lemma16", M=2, delta="1/64")
    digit, remainder = result.network([point])
    values = dict(zip(sympy.symbols("x y1 y2"), [point, digit, remainder], strict=True))
    assert result.specification.subs(values) == sympy.true
    values[sympy.Symbol("y2")] = remainder / 2 + Fraction(1, 1000)
    assert bool(result.specification.subs(values)) == (not 0 <= point <= 1)


def test_specification_round_trips_through_prove():
    for result in (check_lemma("lemma17"), check_lemma("lemma7"), prove(HAT, "x >= 1", "y <= -abs(x - 1)")):
        assert prove(result.network, show=result.specification)
