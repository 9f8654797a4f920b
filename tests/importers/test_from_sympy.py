"""A converted sympy expression has the value that sympy gives it, at generated points."""

from fractions import Fraction

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Eq, Ne, Piecewise, Rational, Symbol, oo

from exactnets import BadInput, approximate, prove
from exactnets.importers.from_sympy import to_claim_text, to_expression_text
from exactnets.trusted.analysis.sequences import expand_sequence_target
from exactnets.trusted.analysis.targets import Target
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.syntax.lowering import Lowering
from exactnets.trusted.syntax.parser import parse_expression
from tests.support.dense import HAT, build_dense

x, y, s, t = sp.symbols("x y s t")
HALF = Rational(1, 2)
POINTS = [Rational(k, 2) for k in (-3, -1, 0, 1, 2)]
IDENTITY = build_dense(([[1]], [0]))


def extend_terms(inner):
    binary_functions = [sp.Max, sp.Min, sp.Add, sp.Mul, lambda a, b: Piecewise((a, x < y), (b, True))]
    unary_functions = [sp.floor, sp.ceiling, sp.frac, sp.sign, sp.Heaviside, sp.Abs]
    others = [lambda a: sp.Mod(a, -3 * HALF), lambda a: sp.Heaviside(a, 3), lambda a: a**2, lambda a: -a / 3]
    unary = st.builds(lambda f, a: f(a), st.sampled_from(unary_functions + others), inner)
    return unary | st.builds(lambda f, a, b: f(a, b), st.sampled_from(binary_functions), inner, inner)


def extend_formulas(inner):
    connectives = [
        sp.And,
        sp.Or,
        sp.Implies,
        sp.Xor,
        sp.Equivalent,
        Eq,
        Ne,
        sp.Nand,
        lambda a, b: sp.ITE(x > y, a, b),
    ]
    return st.builds(sp.Not, inner) | st.builds(
        lambda f, a, b: f(a, b), st.sampled_from(connectives), inner, inner
    )


TERMS = st.recursive(st.sampled_from([x, y, x - HALF, 2 * y + x]), extend_terms, max_leaves=3)
RELATIONS = st.sampled_from([Eq, Ne, sp.Lt, sp.Le, sp.Gt, sp.Ge])
COMPARISONS = st.builds(lambda f, a, b: f(a, b), RELATIONS, TERMS, st.sampled_from([y, HALF, 0, oo, -oo]))


@settings(max_examples=60)
@given(st.recursive(COMPARISONS, extend_formulas, max_leaves=3), st.sampled_from(POINTS))
def test_claim_truth_value_agrees_with_sympy(claim, b):
    circuit = Circuit()
    lowering = Lowering(circuit, {"x": circuit.add_input(), "y": circuit.add_input()}, "it")
    cases = lowering.lower_cases(parse_expression(to_expression_text(claim, "it"), "it"))
    for a in POINTS:
        values = circuit.evaluate_variables([Fraction(a), Fraction(b)])
        assert any(all(c.is_satisfied(values) for c in case) for case in cases) == bool(
            claim.xreplace({x: a, y: b})
        )


@pytest.mark.parametrize(
    "claim",
    [
        Ne(x > 0, y > 0),
        Eq((x > 0) & (y > 0), x > y),
        sp.Xor(x > 0, y > 0, x > y),
        sp.Equivalent(x > 0, y > 0, x > y),
        Ne(sp.Contains(x, sp.Interval(0, 1)), sp.Contains(y, sp.Interval(-1, 0))),
        Piecewise((y <= x, x < 0), (y > x, x < 1), (y > 0, True)),
        sp.piecewise_fold(y <= Piecewise((x, x < HALF), (-x, True))),
        sp.Interval(0, oo).as_relational(x),
        sp.Contains(x, sp.Interval.Lopen(0, 1)),
    ],
    ids=str,
)
def test_boolean_forms_agree_with_sympy(claim):
    for a in POINTS:
        for b in POINTS[1:4]:
            result = prove(build_dense(([[0]], [str(b)])), Eq(x, a), claim)
            assert bool(result) == bool(claim.subs({x: a, y: b}))


FUNCTIONS = "exp sin cos tan cot sec csc sinh cosh tanh erf erfc floor ceiling frac sign Heaviside Abs re im"


@pytest.mark.parametrize(
    "target",
    [
        *(getattr(sp, name)(x - HALF / 7) for name in FUNCTIONS.split()),
        sp.log(x + 2, 10) * sp.GoldenRatio - sp.pi * sp.E + sp.conjugate(x),
        sp.Abs(sp.exp(x)) / sp.sqrt(x + 2) + sp.Mod(x, Rational(2, 3)) + 2 ** sp.UnevaluatedExpr(x + 1),
        Piecewise((100, Eq(x > HALF / 2, x > -1)), (x, x < oo)),
        sp.Max(x, 0).diff(x),
    ],
    ids=str,
)
def test_target_value_agrees_with_sympy(target):
    converted = Target(to_expression_text(target, "it"), ["x"])
    for a in POINTS:
        low, high = converted.compute_bounds([(Fraction(a), Fraction(a))])
        value = Fraction(str(sp.N(target.subs(x, a).doit(), 40)))
        assert abs(low - value) + abs(high - value) < Fraction(1, 10**14)


@pytest.mark.parametrize(
    "target",
    [
        sp.Sum(s, (s, 3, t - 1)),
        sp.Product(s + 2, (s, 4, t)),
        sp.Sum(s * y, (s, y, 1), (y, 1, t)),
        sp.Sum(1, (Symbol("s", integer=True), 1, Symbol("t", integer=True, positive=True))),
    ],
    ids=str,
)
def test_reversed_limits_agree_with_sympy(target):
    for k, converted in enumerate(expand_sequence_target(to_expression_text(target, "it"), 1, 4, "it"), 1):
        value = Fraction(target.subs(dict.fromkeys(target.free_symbols, k)).doit())
        assert converted.compute_bounds([(Fraction(0), Fraction(1))] * 4) == (value, value)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (sp.Float(0.1), "1/10"),
        (sp.Float(0.1) * 3, "0.30000000000000004"),
        (sp.Float(0.9999999999999999), "0.9999999999999999"),
        (sp.Float("1e400", 15), "1e400"),
        (sp.Float("1.3", 30), "1.3"),
        (sp.Float("0." + "9" * 40), "1 - 1e-40"),
    ],
)
def test_float_is_the_shortest_decimal_that_rounds_to_it(value, expected):
    assert prove(IDENTITY, Eq(x, value), f"y == {expected}")


@given(st.floats(allow_nan=False, allow_infinity=False, allow_subnormal=False))
def test_float_rounds_back_to_the_same_double(value):
    decimal = Fraction(to_expression_text(sp.Float(value), "bound"))
    assert float(decimal) == value
    assert len(repr(value)) > 16 or decimal == Fraction(repr(value))


def test_float_below_the_maximum_is_refuted():
    assert prove(HAT, x >= 0, y <= 0.9999999999999999).verdict == "refuted"


def test_piecewise_of_formulas_needs_a_default_branch():
    with pytest.raises(BadInput, match="last condition must be True"):
        prove(HAT, show=Piecewise((y > 0, x > 0), (y < 1, x < 0)))


def test_exponentially_large_formula_is_rejected_before_printing():
    with pytest.raises(BadInput, match="characters in an expression"):
        to_claim_text(sp.Xor(*[Symbol(f"x{i}") > 0 for i in range(1, 41)]), "show")


@pytest.mark.parametrize("fact", ["nonnegative", "positive", "integer", "nonzero", "rational", "imaginary"])
def test_unfounded_symbol_assumption_is_rejected(fact):
    declared = Symbol("x", **{fact: True})
    with pytest.raises(BadInput, match="is declared"):
        prove(HAT, show=Ne(declared + y, 7, evaluate=False))
    with pytest.raises(BadInput, match="is declared"):
        approximate(declared + 1, "1/4")


def test_implied_symbol_assumption_is_accepted():
    n, real = Symbol("n", integer=True), Symbol("x", real=True)
    assert prove(HAT, [Eq(real, n), n >= 0, n <= 1], Eq(y, 0), integers=[n])
    with pytest.raises(BadInput, match="under integers"):
        prove(HAT, show=y <= 1, reals=[n])
    with pytest.raises(BadInput, match="is declared nonnegative"):
        prove(HAT, show=sp.IndexedBase("y", nonnegative=True)[1] <= 1)
    with pytest.raises(BadInput, match="'pi' is not a variable"):
        approximate(Symbol("pi") * x, "1/4")


@pytest.mark.parametrize(
    "truth_value", [y != 0, y == 0, [y >= 0, y != 0], [], [[]], Symbol("y", positive=True) > 0]
)
def test_truth_value_is_rejected_as_a_conclusion(truth_value):
    with pytest.raises(BadInput, match="not a claim|shows nothing|decided"):
        prove(HAT, x >= 0, truth_value)


@pytest.mark.parametrize("truth_value", [x == 0, [x >= 0, x != 0], Symbol("x", nonnegative=True) >= 0])
def test_truth_value_is_rejected_as_an_assumption(truth_value):
    with pytest.raises(BadInput, match="not a claim|decided"):
        prove(HAT, truth_value, y <= 1)


def test_relu_and_step_as_undefined_functions():
    relu, step = sp.symbols("relu step", cls=sp.Function)
    assert to_claim_text(Eq(relu(x), step(y)), "it") == "relu(x) == step(y)"
    assert prove(HAT, show=Eq(y, 2 * x * sp.Heaviside(x) - 4 * relu(x - HALF)))


@pytest.mark.parametrize(
    ("name", "claim"), [("pi", Eq(y + sp.pi, x)), ("oo", sp.Gt(y + 1, oo + x, evaluate=False))]
)
def test_variable_cannot_shadow_a_sympy_constant(name, claim):
    with pytest.raises(BadInput, match="rename the variable"):
        prove(IDENTITY, f"{name} == 0", claim, reals=[name])
