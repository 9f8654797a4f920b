"""Whatever the symbols mean, the circuit has a point at which each form has the value of its term.

That point gives each atom its meaning, which is computed here from the atom alone.
"""

from fractions import Fraction
from itertools import product
from math import floor, prod

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from exactnets.trusted.base.errors import SizeLimitExceeded
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.vcgen.encoder import ConditionEncoder, SignLiteral
from exactnets.trusted.vcgen.line_parser import parse_formula
from tests.support import total_semantics
from tests.support.resolved_terms import formulas, interpretations, make_interpretation, make_symbols, terms
from tests.support.total_semantics import COMPARISONS, FUNCTIONS, REAL_SAMPLE, REDUCTIONS, evaluate_node

GATES = {GateKind.RELU: FUNCTIONS["relu"], GateKind.STEP: FUNCTIONS["step"], GateKind.FLOOR: floor}
OPERATIONS = FUNCTIONS | {
    "power": total_semantics.compute_power,
    "reciprocal": lambda z: total_semantics.compute_power(z, -1),
}


class CircuitPoint:
    """`names` interprets the symbols and the open placeholders, and `flags` the inputs that are no atoms."""

    def __init__(self, encoder, names, flags=()):
        self.encoder, self.circuit, self.names = encoder, encoder.circuit, names
        self.values = {0: 1, **dict(flags)}
        self.atoms = {variable: atom for atom, form in encoder.atoms.items() for variable in form.row}

    def evaluate_row(self, row):
        return sum(coefficient * self.evaluate_variable(variable) for variable, coefficient in row.items())

    def evaluate_form(self, form):
        return Fraction(self.evaluate_row(form.row), form.denominator)

    def evaluate_proposition(self, proposition):
        if isinstance(proposition, SignLiteral):
            return COMPARISONS[proposition.relation](self.evaluate_form(proposition.form), 0)
        return (all if proposition.is_conjunction else any)(
            map(self.evaluate_proposition, proposition.operands)
        )

    def evaluate_variable(self, variable):
        if variable not in self.values:
            kind = self.circuit.kinds[variable]
            if kind is GateKind.PRODUCT:
                value = prod(map(self.evaluate_variable, self.circuit.get_factors(variable)))
            elif kind in GATES:
                value = GATES[kind](self.evaluate_form(self.circuit.arguments[variable]))
            else:
                value = self.evaluate_atom(self.atoms[variable])
            assert kind is not GateKind.INTEGER or value % 1 == 0
            self.values[variable] = value
        return self.values[variable]

    def evaluate_atom(self, atom):
        arguments = list(map(self.evaluate_form, atom.arguments))
        if atom.is_symbol:
            return self.names[atom.head](*arguments) if arguments else self.names[atom.head]
        if atom.structure is None:
            return OPERATIONS[atom.head](*arguments)
        if atom.head == "piecewise":
            return next(
                self.evaluate_form(form) for form, p in atom.structure if self.evaluate_proposition(p)
            )
        placeholder, body = atom.structure
        indices = total_semantics.list_integers(*arguments) if arguments else REAL_SAMPLE
        points = (CircuitPoint(self.encoder, self.names | {placeholder: index}) for index in indices)
        if atom.head == "for":
            return int(all(point.evaluate_proposition(body) for point in points))
        return REDUCTIONS[atom.head](point.evaluate_form(body) for point in points)


def make_encoder():
    return ConditionEncoder(Circuit(), make_symbols())


def encode_within_limits(encode, *arguments):
    try:
        return encode(*arguments)
    except SizeLimitExceeded:
        assume(False)


SAMPLE = [make_interpretation(Fraction(1, 2), 0, 2, 3), make_interpretation(-2, 3, -1, 0)]


@settings(max_examples=250)
@given(st.lists(terms, min_size=1, max_size=3), st.lists(interpretations, min_size=3, max_size=3))
@example(
    ["sum(sum(t[n] for n in 1 .. j) for j in 1 .. 3)", "sum(sum(t[j] for n in 1 .. 2) for j in 1 .. 3)"],
    SAMPLE,
)
@example(["sum(sum(t[j]*t[j - n]*n for n in 1 .. j) for j in 1 .. n)", "sum(v[j]*j for j in 1 .. 3)"], SAMPLE)
@example(["sum(max(t[n + j] for n in 1 .. 2) for j in 1 .. 3)", "sum(relu(j - a) for j in 1 .. 3)"], SAMPLE)
@example(["sum(piecewise((1, (for n in 1 .. 2: n < j)), (a, true)) for j in 1 .. 3)"], SAMPLE)
@example(["sum(piecewise((j, a > 0), (1, true)) for j in 1 .. 3)", "sum(2 for j in a .. b)"], SAMPLE)
@example(["floor(relu(a))", "floor(n/2)", "floor(2^n)", "floor(sum(t[j] for j in 1 .. 2))", "2^a"], SAMPLE)
@example(
    ["floor(piecewise((a, j > 0), (1, true)))", "(-1)^(3*n)", "(34/17^2)^n", "0^0", "0^-1", "3^(-1/2)"],
    SAMPLE,
)
def test_each_form_has_the_value_of_its_term(texts, drawn):
    """The terms share one encoder, so they share atoms and placeholders too."""
    encoder, nodes = make_encoder(), list(map(parse_formula, texts))
    forms = [encode_within_limits(encoder.encode_term, node) for node in nodes]
    assert not encoder.collect_placeholders(*forms)
    for interpretation in drawn:
        point = CircuitPoint(encoder, interpretation)
        assert list(map(point.evaluate_form, forms)) == [
            evaluate_node(node, interpretation) for node in nodes
        ]


@settings(max_examples=150)
@given(formulas, st.booleans(), st.lists(interpretations, min_size=3, max_size=3))
@example("(a == 1/2 and b == 0) or (j == -1 and n == 1) or a > 7", True, SAMPLE)
@example("(a != 1/2 or b != 0) and (j != -1 or n != 1)", False, SAMPLE)
@example("for real b: floor(b) == b", True, SAMPLE)
def test_the_premises_are_satisfiable_exactly_where_the_formula_has_the_given_truth(text, truth, drawn):
    encoder, node = make_encoder(), parse_formula(text)
    premises = encoder.make_premises(encode_within_limits(encoder.encode_formula, node, truth))
    flags = [v for v in encoder.circuit.inputs if v not in CircuitPoint(encoder, {}).atoms]
    for interpretation in drawn:
        choices = product((0, 1), repeat=len(flags))
        points = (
            CircuitPoint(encoder, interpretation, zip(flags, choice, strict=True)) for choice in choices
        )
        is_satisfiable = any(
            all(COMPARISONS[relation](point.evaluate_row(row), 0) for row, relation in premises)
            for point in points
        )
        assert is_satisfiable == (evaluate_node(node, interpretation) == truth)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("sum(a*t[j] + 1 for j in 1 .. n)", "a*sum(t[l] for l in 1 .. n) + relu(n)"),
        ("4^(n + 1)", "4*2^n*2^n"),
        ("(-1)^(2*n)", "1"),
        ("1/(2*a*b)", "(1/a)*(1/b)/2"),
        ("1/(1/a)", "a"),
        ("floor(n*j + step(a))", "n*j + step(a)"),
        ("piecewise((b, 0 > 1), (a, j > 0), (a, true))", "a"),
    ],
)
def test_terms_with_one_normal_form_share_it(left, right):
    encoder = make_encoder()
    assert encoder.encode_term(parse_formula(left)) == encoder.encode_term(parse_formula(right))


@pytest.mark.parametrize(
    "template",
    [
        *(f"{name}({{}})" for name in ("relu", "step", "floor", "ceil", "ceil_log2")),
        *("1/({})", "div(7, {})", "div(a, {})", "mod(n, {})", "a^({})", "0^({})", "({})^n", "({})^-1"),
        "sum(max(t[n + j] for n in {} .. 3) for j in 1 .. 3)",
        "sum(piecewise((j, a > {}), (1, true)) for j in 1 .. 3)",
    ],
)
def test_a_term_with_a_constant_argument_has_its_value(template):
    for constant in ("-2", "-1/2", "0", "1/2", "1", "3"):
        encoder, node = make_encoder(), parse_formula(template.format(constant))
        form = encoder.encode_term(node)
        for interpretation in SAMPLE:
            assert CircuitPoint(encoder, interpretation).evaluate_form(form) == evaluate_node(
                node, interpretation
            )
