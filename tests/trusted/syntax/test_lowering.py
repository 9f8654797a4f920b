"""Lowering to cases and sequents, compared with Python's evaluation of the same claim."""

from fractions import Fraction
from itertools import product

import pytest

from exactnets import BadInput
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import ZERO, AffineForm, Constraint
from exactnets.trusted.syntax import cases, lowering
from exactnets.trusted.syntax.cases import intersect_all, intersect_cases, simplify_case
from exactnets.trusted.syntax.lowering import Lowering
from exactnets.trusted.syntax.parser import parse_expression

X, Y = AffineForm({1: 1}), AffineForm({2: 1})


def test_simplify_case_preserves_the_set_and_drops_redundant_bounds():
    grid = [[Fraction(1), Fraction(k, 4)] for k in range(-6, 7)]
    rows = [{1: 1}, {1: 2, 0: -1}, {1: 3, 0: -3}, {1: -2}, {1: -1, 0: 1}, {1: -2, 0: 1}, {1: -1, 0: -1}]
    for pair in product([Constraint(row, relation) for row in rows for relation in (">", ">=")], repeat=2):
        actual, points = simplify_case(pair), [p for p in grid if all(c.is_satisfied(p) for c in pair)]
        assert (actual is None) == (not points)
        if points:
            assert [p for p in grid if all(c.is_satisfied(p) for c in actual)] == points
            assert len(actual) == len({row[1] > 0 for row, _ in pair})
    assert simplify_case([X.equals(1), ZERO >= 0, X >= 0, X * 2 >= 0, Y <= -1]) == [
        X >= 0,
        Y <= -1,
        X.equals(1),
    ]
    assert simplify_case([ZERO > 0]) is None and simplify_case([X * 2 >= 0, X >= 0]) == [X * 2 >= 0]
    assert simplify_case([X + Y >= 0, X + Y <= 0]) == [X + Y >= 0, X + Y <= 0]
    big = 2**60  # slopes that floats cannot tell apart
    assert (
        len(simplify_case([X * big + Y >= 0, X * (big + 1) + Y >= 0]))
        == len(simplify_case([X >= 0, X <= 0]))
        == 2
    )


def test_case_limit(monkeypatch):
    monkeypatch.setattr(cases, "MAX_CASES", 4)
    signs = [[[AffineForm({v: 1}) < 0], [AffineForm({v: 1}) > 0]] for v in range(1, 5)]
    assert len(intersect_all(signs[:2])) == len(intersect_all([signs[0], signs[0], signs[0], signs[1]])) == 4
    with pytest.raises(BadInput, match="6 is past"):
        intersect_cases(signs[0], [[], [], []])
    monkeypatch.setattr(cases, "MAX_CASES", 8)
    assert len(intersect_all([signs[0], signs[1], signs[0], signs[2]])) == 8
    simplified = []
    monkeypatch.setattr(cases, "simplify_case", lambda case: simplified.append(case) or case)
    with pytest.raises(BadInput, match="16 is past"):
        intersect_all(signs)
    assert max(map(len, simplified)) == 1  # no disjunction was expanded


def Piecewise(*branches):
    return next(value for value, applies in branches if applies)


PYTHON = {
    "Piecewise": Piecewise,
    "relu": lambda z: max(z, 0),
    "And": lambda *parts: all(parts),
    "Or": lambda *parts: any(parts),
    "Not": lambda part: not part,
    "Implies": lambda a, b: b or not a,
    "Le": lambda a, b: a <= b,
}


def make_lowering():
    circuit = Circuit()
    return Lowering(circuit, {"x": circuit.add_input(), "y": circuit.add_input(), "x[1]": X}, "it")


def satisfies_all(constraints, values):
    return all(constraint.is_satisfied(values) for constraint in constraints)


@pytest.mark.parametrize(
    "text",
    [
        *(f"x {relation} y / 2" for relation in ("<", "<=", ">", ">=", "==", "!=")),
        "x * 2 ** 2 + 2 * y ** 1 - -x * 2 ** -1 > 1",
        "max(x, y, 0) == min(1, abs(x - y)) + relu(y)",
        "relu(1/2) + relu(-1) + abs(-1) > x + relu(0)",
        "x < 0 or y < 0 or not (x < 1 and y == 1)",
        "not (x != 0 or False) and True",
        "And(Or(x < 0, Le(y, x), y > 1), Not(x == y), Implies(x < 1, y != 0))",
        "Piecewise((x, x < 0), (Piecewise((y, y > 0), (1, True)), x < 1), (2, True)) >= 1",
        "Piecewise((x, x < 1)) >= 0 and (y < 1 or x > 0)",
        "-Piecewise((x, x < 0 or y < 0)) + Piecewise((1, y < 1)) >= 1",
        "Piecewise((1, Piecewise((y, y != 0)) > 0), (0, x < 0), (2, True)) == 1",
    ],
)
@pytest.mark.parametrize("truth", [True, False])
def test_cases_and_sequents_agree_with_python(text, truth):
    reader, node = make_lowering(), parse_expression(text, "it")
    actual, facts = reader.lower_cases(node, truth), reader.lower_facts(node, truth)
    for x, y in product([Fraction(-1), Fraction(0), Fraction(1, 2), Fraction(1), Fraction(2)], repeat=2):
        values = reader.circuit.evaluate_variables([x, y])
        is_undefined = any(satisfies_all(undefined.case, values) for undefined in reader.undefined_cases)
        try:
            expected = eval(text, PYTHON | {"x": x, "y": y}) == truth
        except StopIteration:
            assert is_undefined
            continue
        assert not is_undefined
        assert any(satisfies_all(case, values) for case in actual) == expected
        assert (
            all(
                satisfies_all(conclusions, values)
                for premises, conclusions in facts
                if satisfies_all(premises, values)
            )
            == expected
        )


def test_constants_and_repeated_terms_add_no_gates():
    reader = make_lowering()
    reader.lower_cases(parse_expression("max(1, 2) < abs(x [ 1 ]) < 3", "it"))
    assert reader.circuit.kinds == ["one", "real", "real", "relu"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Not(x < 0, y < 0)", "where a comparison"),
        ("Implies(x < 0)", "where a comparison"),
        ("Le(x, y, 1)", "where a comparison"),
        ("Not[x < 0]", "where a comparison"),
        ("z[1] > 0", "not a variable"),
        ("x[2] > 0", "not a variable"),
        ("le[x]", "where a comparison"),
        ("true[1]", "where a comparison"),
        ("2^x > 0", "exponent is not a constant"),
        ("0^-1 > 0", "has no value"),
        ("Piecewise((x, true, true)) > 0", "not a branch"),
        ("Piecewise(x + y) > 0", "not a branch"),
    ],
)
def test_invalid_formula_is_rejected(text, cause):
    with pytest.raises(BadInput, match=cause):
        make_lowering().lower_cases(parse_expression(text, "it"))


@pytest.mark.parametrize("text", ["x/200 + y/3 > 0", "200*200*0 > 0"])
def test_bit_limit_applies_to_intermediate_results(monkeypatch, text):
    monkeypatch.setattr(lowering, "MAX_BITS", 8)
    with pytest.raises(BadInput, match="bits in a number"):
        make_lowering().lower_cases(parse_expression(text, "it"))


def test_piece_limit(monkeypatch):
    monkeypatch.setattr(cases, "MAX_CASES", 3)
    two_pieces = "Piecewise((0, x < 0), (1, True))"
    with pytest.raises(BadInput, match="4 is past"):
        make_lowering().lower_term(parse_expression(f"{two_pieces} + {two_pieces}", "it"))
    with pytest.raises(BadInput, match="4 is past"):
        make_lowering().lower_term(
            parse_expression("Piecewise((0, x < 0), (1, x < 1), (2, x < 2), (3, True))", "it")
        )
    with pytest.raises(BadInput, match="4 is past"):
        make_lowering().lower_facts(parse_expression("x == 0 or (y > 0 and y > 1)", "it"))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("floor(2*x) - floor(-7/2)", lambda x, y: (2 * x) // 1 + 4),
        ("step(x - y) + 2*step(0) + step(-1)", lambda x, y: (x >= y) + 2),
        ("mod(x + y, 3/2) + Mod(x, -2) + mod(-1, 3)", lambda x, y: (x + y) % Fraction(3, 2) + x % -2 + 2),
        ("(x - y/2)^3 - x*abs(y)*3 + x^0", lambda x, y: (x - y / 2) ** 3 - x * abs(y) * 3 + 1),
        ("floor(x*y)^2 * (x + 1)", lambda x, y: (x * y // 1) ** 2 * (x + 1)),
    ],
)
def test_values_of_discontinuous_and_product_gates(text, value):
    circuit = Circuit()
    names = {"x": circuit.add_input(), "y": circuit.add_input()}
    ((_, form),) = Lowering(circuit, names, "it").lower_term(parse_expression(text, "it"))
    for point in product([Fraction(k, 2) for k in range(-4, 5)], repeat=2):
        assert form.evaluate_at(circuit.evaluate_variables(point)) == value(*point)


def test_discontinuous_gates_are_shared_between_claims():
    circuit = Circuit()
    names = {"x": circuit.add_input()}
    for text in ("floor(x/2) + step(x)", "mod(x, 2) + step(x)"):
        Lowering(circuit, names, "it").lower_term(parse_expression(text, "it"))
    assert circuit.kinds[2:] == ["floor", "step"]
