"""Edge cases of the lowering that generated claims rarely reach."""

import pytest

from exactnets import BadInput
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.syntax.cases import simplify_case
from exactnets.trusted.syntax.lowering import Lowering
from exactnets.trusted.syntax.parser import parse_expression

x, u = AffineForm({1: 1}), AffineForm({2: 1})


def lower_text(text):
    circuit = Circuit()
    return Lowering(circuit, {"x": circuit.add_input()}, "here").lower_form(parse_expression(text, "here"))


def test_nearly_parallel_constraints_are_both_kept():
    assert len(simplify_case([x * 3**50 + u >= 0, x * (3**50 + 1) + u >= 1])) == 2


def test_strict_and_weak_opposite_bounds_are_contradictory():
    assert simplify_case([x > 0, x <= 0]) is None


def test_repeated_floor_shares_one_gate():
    assert lower_text("floor(x) + floor(x)") == AffineForm({2: 2})
    assert lower_text("mod(x, 1)") == x - u


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Piecewise((1, x > 0), (2, True))", "cannot hold a Piecewise"),
        ("Piecewise((1, False))", "cannot hold a Piecewise"),
        ("x^40*x^40", "here: the degree of a product"),
        ("x^1000000000000", "here: the degree of a product"),
        ("mod(x)", "takes two arguments"),
        ("maxx(x)", "is not a known function"),
        ("piecewize(x)", "is not a known function"),
        ("1/2x", "column 4 .* found 'x'"),
    ],
)
def test_invalid_term_is_rejected(text, message):
    with pytest.raises(BadInput, match=message):
        lower_text(text)
