"""Every instance of every law is true in the total semantics."""

from fractions import Fraction
from itertools import product

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from exactnets.trusted.syntax.tree import Name
from exactnets.trusted.vcgen.laws import ARITHMETIC_LAWS, state_law
from exactnets.trusted.vcgen.line_parser import parse_formula
from exactnets.trusted.vcgen.symbols import LogicSymbol, SymbolTable
from tests.support.paths import ROOT
from tests.support.resolved_terms import (
    fill_templates,
    formulas,
    interpretations,
    make_interpretation,
    make_symbols,
    ranges,
    relations,
    small_terms,
    terms,
)
from tests.support.total_semantics import REAL_SAMPLE, evaluate_node

GRID = [Fraction(k, 2) for k in (-4, -2, -1, 0, 1, 2, 3, 4, 6)]
REDUCTION_LAWS = [
    *product(("empty", "first", "last", "nonnegative"), ("sum", "prod")),
    *product(["extremum"], ("max", "min")),
]
several_interpretations = st.lists(interpretations, min_size=4, max_size=4)


def state_instance(law, *arguments):
    return state_law(law, [parse_formula(argument) for argument in arguments], make_symbols())


def assert_valid(formula, drawn_interpretations):
    assert all(evaluate_node(formula, interpretation) for interpretation in drawn_interpretations)


@pytest.mark.parametrize("law", ARITHMETIC_LAWS)
def test_an_arithmetic_law_holds_on_a_grid_with_zero_negatives_and_fractions(law):
    names = ARITHMETIC_LAWS[law][0].split()
    symbols = SymbolTable()
    formula = state_law(law, [symbols.declare_symbol(LogicSymbol(name)).body for name in names], symbols)
    assert_valid(
        formula, [dict(zip(names, point, strict=True)) for point in product(GRID, repeat=len(names))]
    )


@pytest.mark.parametrize("law", ARITHMETIC_LAWS)
@settings(max_examples=15)
@given(terms, small_terms, small_terms, several_interpretations)
def test_an_arithmetic_law_holds_of_any_terms(law, first, second, third, drawn):
    argument_count = len(ARITHMETIC_LAWS[law][0].split())
    assert_valid(state_instance(law, *[first, second, third][:argument_count]), drawn)


@settings(max_examples=200)
@given(terms, several_interpretations)
def test_the_integrality_condition_implies_an_integer_value(term, drawn):
    node = parse_formula(term)
    condition = make_symbols().build_integrality_condition(node)
    for interpretation in drawn:
        assert not evaluate_node(condition, interpretation) or evaluate_node(node, interpretation) % 1 == 0


@pytest.mark.parametrize(("law", "operator"), REDUCTION_LAWS)
@given(terms, ranges, several_interpretations)
@example(
    "n", "n in 1 .. n - 1", [make_interpretation(0, 0, 0, 3)]
)  # the range reads a symbol named like the index
@example("-n", "n in 1 .. n - 1", [make_interpretation(0, 0, 0, 3)])
@example("j + 2", "j in 1/3 .. 2/3", [make_interpretation(0, 0, 0, 0)])  # it is not empty, but has no integer
@example("j + 2", "j in 1/2 .. 5/2", [make_interpretation(0, 0, 0, 0)])
def test_a_law_of_reductions_holds(law, operator, body, index_range, drawn):
    assert_valid(state_instance(law, f"{operator}({body} for {index_range})"), drawn)


@settings(max_examples=60)
@given(formulas, ranges, small_terms, several_interpretations)
@example("j != 1/2", "j in 0 .. 1", "1/2", [make_interpretation(0, 0, 0, 0)])
@example("(for n in 1 .. 1: j != n + 1)", "j in 1 .. 1", "n", [make_interpretation(0, 0, 0, 1)])
def test_an_instance_of_a_quantifier_holds(body, index_range, term, drawn):
    assert_valid(state_instance("instance", f"for {index_range}: {body}", term), drawn)


@given(formulas, st.sampled_from(["a", "b", "j", "1/2"]), several_interpretations)
def test_an_instance_of_a_real_quantifier_holds(body, term, drawn):
    assert_valid(state_instance("instance", f"for real a: {body}", term), drawn)


@pytest.mark.parametrize(
    "template",
    [
        "t[{0}]",
        "v[{1}]",
        "div({0}, {1})",
        "{0}^{1}",
        "ceil_log2({0})",
        "sum({0} for {2})",
        "max({0} for {2})",
    ],
)
@given(st.lists(st.tuples(small_terms, small_terms, ranges), min_size=2, max_size=2), several_interpretations)
def test_congruence_holds(template, arguments, drawn):
    assert_valid(state_instance("congruence", *(template.format(*parts) for parts in arguments)), drawn)


@given(
    fill_templates(
        ["piecewise(({0}, {1}), (2, j {2} n), (3, true))", "piecewise(({0}, {1}))"],
        terms,
        formulas,
        relations,
    ),
    several_interpretations,
)
def test_the_cases_of_a_piecewise_term_hold(term, drawn):
    assert_valid(state_instance("cases", term), drawn)


@pytest.mark.parametrize("law", ["least_witness", "greatest_witness"])
@given(formulas, ranges, interpretations)
def test_some_integer_is_a_witness(law, body, index_range, interpretation):
    formula = state_instance(law, f"for {index_range}: {body}", "w")
    assert any(evaluate_node(formula, interpretation | {"w": w}) for w in range(-6, 7))


@given(formulas, interpretations)
def test_some_real_is_a_witness(body, interpretation):
    formula = state_law("real_witness", [parse_formula(f"for real a: {body}"), Name("w")], make_symbols())
    assert any(evaluate_node(formula, interpretation | {"w": w}) for w in REAL_SAMPLE)


@pytest.mark.parametrize(("law", "expected"), [("least_witness", 2), ("greatest_witness", 4)])
def test_a_witness_is_the_first_or_the_last_failure(law, expected):
    formula = state_instance(law, "for j in 1 .. 5: j < 2 or j > 4", "w")
    assert [w for w in range(-2, 9) if evaluate_node(formula, {"w": w})] == [expected]


def test_the_format_page_states_each_arithmetic_law():
    page = (ROOT / "docs" / "family-format.md").read_text(encoding="utf-8")
    for name, (arguments, formula) in ARITHMETIC_LAWS.items():
        assert f"| `{name}` | {', '.join(arguments.split())} | `{formula}`" in page
