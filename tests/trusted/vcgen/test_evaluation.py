"""Exact evaluation of terms and formulas, and its agreement with what the conditions prove."""

from fractions import Fraction

import pytest

from exactnets.trusted.vcgen.evaluation import FamilyEvaluator, UndefinedTerm
from exactnets.trusted.vcgen.line_parser import parse_formula
from tests.support.families import find_open_condition, format_identity_family

VALUES_AT_ONE_HALF = {
    "max(a, 2)": 2,
    "min(a, 2)": "1/2",
    "relu(-a)": 0,
    "relu(a)": "1/2",
    "leaky_relu(-a, 3)": "-3/2",
    "leaky_relu(a, 3)": "1/2",
    "step(a - a)": 1,
    "step(-a)": 0,
    "abs(-a)": "1/2",
    "floor(-a)": -1,
    "ceil(a)": 1,
    "ceil_log2(a)": -1,
    "ceil_log2(3*a)": 1,
    "ceil_log2(8*a)": 2,
    "div(7, a)": 14,
    "mod(-7, 2)": 1,
    "a^(4*a)": "1/4",
    "0^0": 1,
    "piecewise((1/0, a > 1), (2, a > 0), (3, true))": 2,
    "sum(a*j for j in 1 .. 3)": 3,
    "sum(a for j in 1 .. 3)": "3/2",
    "sum(1/0 for j in 3 .. 1)": 0,
    "prod(j for j in 2 .. 4)": 24,
    "prod(j for j in 1 .. 0)": 1,
    "max(a - j for j in 1 .. 3)": "-1/2",
    "min(a - j for j in 1 .. 3)": "-5/2",
}


@pytest.mark.parametrize(("term", "expected"), VALUES_AT_ONE_HALF.items())
def test_a_term_has_its_value(term, expected):
    assert FamilyEvaluator().evaluate_term(parse_formula(term), {"a": Fraction(1, 2)}) == Fraction(expected)


@pytest.mark.parametrize("term", ["max(j for j in 1 .. 0)", "sum(j for j in 1 .. 3/2)", "0^-1", "mod(1, -1)"])
def test_an_undefined_term_has_no_value(term):
    with pytest.raises(UndefinedTerm):
        FamilyEvaluator().evaluate_term(parse_formula(term), {})


def test_a_quantifier_includes_both_ends():
    formula = parse_formula("for j in 1 .. 3: j != x")
    truths = [FamilyEvaluator().evaluate_formula(formula, {"x": x}) for x in range(5)]
    assert truths == [True, False, False, False, True]


@pytest.mark.parametrize("template", ["a {} 1", "not a {} 1", "a {} 1 or false", "true and a {} 1 and a < 2"])
@pytest.mark.parametrize("operator", ["<", "<=", "==", "!=", ">=", ">"])
def test_a_comparison_is_proved_exactly_where_it_holds(template, operator):
    claim = template.format(operator)
    for a in range(3):
        expected = eval(claim, {"a": a, "true": True, "false": False})
        assert FamilyEvaluator().evaluate_formula(parse_formula(claim), {"a": a}) == expected
        text = format_identity_family(f"real a; assume a == {a}", claim)
        assert (find_open_condition(text, effort=0) is None) == expected
