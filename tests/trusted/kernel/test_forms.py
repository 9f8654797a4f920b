"""Forms and circuits, against plain arithmetic on Fractions."""

import operator
from fractions import Fraction
from math import gcd

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactnets import BadInput
from exactnets.trusted.format1.polynomials import parse_polynomial
from exactnets.trusted.kernel import circuit as circuits
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import ONE, AffineForm, Constraint, as_form, compute_dot_product
from tests.support.dense import rationals

VARIABLES = [ONE, AffineForm({1: 1}), AffineForm({2: 1})]
forms = st.tuples(rationals(), rationals(), rationals()).map(lambda c: compute_dot_product(c, VARIABLES))
points = st.tuples(st.just(Fraction(1)), rationals(), rationals())


def evaluate_reference(form, point):
    assert form.denominator > 0 and all(form.row.values()) and gcd(form.denominator, *form.row.values()) == 1
    return sum(Fraction(c, form.denominator) * point[variable] for variable, c in form.row.items())


@given(forms, forms, rationals(), points)
def test_arithmetic_agrees_with_fractions(f, g, k, point):
    a, b = evaluate_reference(f, point), evaluate_reference(g, point)
    assert f.evaluate_at(point) == a
    results = [f + g, f - g, f - f, -f, f * k, k * f, f + k, k + f, f - k, k - f, f / (k or 1), f - 0]
    assert [evaluate_reference(form, point) for form in results] == [
        a + b,
        a - b,
        0,
        -a,
        a * k,
        a * k,
        a + k,
        a + k,
        a - k,
        k - a,
        a / (k or 1),
        a,
    ]
    assert evaluate_reference(f.substitute_forms([ONE, g, f]), point) == evaluate_reference(f, [1, b, a])


@pytest.mark.parametrize("q", [2, 3, 4])
def test_small_denominators_are_kept_and_cancelled(q):
    x, y = VARIABLES[1:]
    assert AffineForm({1: q}, q) == x
    assert (x + y).substitute_forms([ONE, y / q, x]) == AffineForm({1: q, 2: 1}, q)


@given(forms, forms, points, st.booleans())
def test_comparisons_and_their_negations(f, g, point, tie):
    other = f.evaluate_at(point) if tie else g
    b = other if tie else g.evaluate_at(point)
    tests = [operator.lt, operator.le, operator.gt, operator.ge]
    for constraint, truth in [
        (f.equals(other), f.evaluate_at(point) == b),
        *[(t(f, other), t(f.evaluate_at(point), b)) for t in tests],
    ]:
        assert constraint.is_satisfied(point) is truth
        assert sum(negation.is_satisfied(point) for negation in constraint.list_negations()) == (not truth)


def test_rows_follow_the_certificate_format():
    x = VARIABLES[1]
    assert (x < 1) == Constraint({1: -1, 0: 1}, ">") and (x * 0).row == {}
    assert x.equals(0).list_negations() == (Constraint({1: -1}, ">"), Constraint({1: 1}, ">"))
    assert as_form(2) == AffineForm({0: 2}) != x and x != "x" and as_form(x) is x
    assert (x / Fraction(1, 10**400) / 10**400) == x  # past the range of floats
    assert len({x, x + 0, x / 2}) == 2


def test_the_gate_count_is_limited(monkeypatch):
    monkeypatch.setattr(circuits, "MAX_GATES", 1000)
    circuit = Circuit()
    with pytest.raises(BadInput, match="1,024 is past the limit"):
        for _ in range(1024):
            circuit.add_input()
    assert (len(circuit), circuit.kinds[0]) == (1024, "one")


def test_invalid_operations_raise():
    with pytest.raises(TypeError, match="between"):
        _ = 0 <= VARIABLES[1] <= 1
    with pytest.raises(ZeroDivisionError):
        VARIABLES[1] / 0


@pytest.mark.parametrize("operation", [operator.mul, operator.truediv])
def test_a_nonlinear_operation_names_its_cause(operation):
    with pytest.raises(TypeError, match="another form: the result would not be affine"):
        operation(VARIABLES[1], VARIABLES[2])


@pytest.mark.parametrize("operand", [0.5, "1/2", None])
@pytest.mark.parametrize(
    "operation", [operator.add, operator.sub, operator.mul, operator.truediv, operator.ge, AffineForm.equals]
)
def test_an_inexact_operand_is_rejected_by_its_type(operation, operand):
    with pytest.raises(TypeError, match=f"type {type(operand).__name__}: expected an int or a Fraction"):
        operation(VARIABLES[1], operand)


@given(rationals(), rationals())
def test_a_circuit_evaluates_its_gates(a, b):
    circuit = Circuit()
    x, y = circuit.add_input(), circuit.add_input()
    outputs = [
        circuit.add_maximum(x, y),
        circuit.add_minimum(x, y),
        circuit.add_linear(x - y),
        circuit.add_relu(x / 3),
    ]
    values = circuit.evaluate_variables([a, b])
    assert [form.evaluate_at(values) for form in outputs] == [max(a, b), min(a, b), a - b, max(a / 3, 0)]


@pytest.mark.parametrize("variable", [-1, 2, 3])
def test_a_gate_references_only_earlier_variables(variable):
    circuit = Circuit()
    circuit.add_input()
    with pytest.raises(BadInput, match="earlier"):
        circuit.add_relu(AffineForm({1: 1, variable: 1}))


@pytest.mark.parametrize("point", [[], [Fraction(1, 2)], [Fraction(1)] * 2])
def test_a_point_must_fit_the_inputs(point):
    circuit = Circuit()
    circuit.add_input(integer=True)
    with pytest.raises(BadInput):
        circuit.evaluate_variables(point)


def test_an_absent_variable_has_the_coefficient_0():
    assert [AffineForm({1: 2}, 3).get_coefficient(v) for v in range(3)] == [0, Fraction(2, 3), 0]


def test_a_form_with_a_polynomial_is_in_lowest_terms_too():
    assert AffineForm({1: parse_polynomial("4*p_a")}, 6) == AffineForm({1: parse_polynomial("2*p_a")}, 3)


def test_a_form_without_variables_is_constant():
    assert [form.is_constant for form in (ONE * 0, ONE * 3, VARIABLES[1] + 1)] == [True, True, False]


@pytest.mark.parametrize("sign", [-1, 0, 1])
def test_a_constraint_is_decided_exactly_at_its_boundary(sign):
    x, values = VARIABLES[1], [Fraction(1), Fraction(sign, 10**30)]
    results = [constraint.is_satisfied(values) for constraint in (x > 0, x >= 0, x.equals(0))]
    assert results == [sign > 0, sign >= 0, sign == 0]
