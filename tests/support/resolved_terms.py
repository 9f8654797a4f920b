"""Strategies for closed, resolved terms and formulas, as a forged certificate might write them.

A binder takes the name of a symbol, so a rule that captures a name changes a value.
"""

import math
from fractions import Fraction

from hypothesis import strategies as st

from exactnets.trusted.vcgen.line_parser import parse_formula
from exactnets.trusted.vcgen.program import Lambda
from exactnets.trusted.vcgen.symbols import LogicSymbol, SymbolTable
from tests.support.total_semantics import evaluate_node

DEFINITION = Lambda(("_0",), parse_formula("sum(t[_1]*_0 for _1 in 1 .. _0) + a"))


def make_symbols():
    """Return the reals a, b, the integers j, n, and the arrays t (real), m (integer) and v (defined)."""
    symbols = SymbolTable()
    for name in "abjn":
        symbols.declare_symbol(LogicSymbol(name, is_integer=name in "jn"))
    for symbol in (LogicSymbol("t", 1), LogicSymbol("m", 1, True), LogicSymbol("v", 1, False, DEFINITION)):
        symbols.declare_symbol(symbol)
    return symbols


def make_interpretation(a, b, j, n):
    scalars = {"a": Fraction(a), "b": Fraction(b), "j": j, "n": n}
    arrays = {"t": lambda z: Fraction(z * z - 3 * z + a, 2), "m": lambda z: math.floor(z + n) % 3 - 1}
    return scalars | arrays | {"v": lambda z: evaluate_node(DEFINITION.body, scalars | arrays | {"_0": z})}


def fill_templates(templates, *parts):
    """Return a strategy for one of `templates`, with a draw of each of `parts` for {0}, {1}, and so on."""
    return st.builds(str.format, st.sampled_from(templates), *parts)


halves, small_integers = st.integers(-4, 6).map(lambda k: Fraction(k, 2)), st.integers(-2, 3)
interpretations = st.builds(make_interpretation, halves, halves, small_integers, small_integers)
binder_names = st.sampled_from(["j", "n", "a"])
small_terms = st.sampled_from(
    ["j", "n", "a", "b", "0", "1", "3", "(-1)", "(1/2)", "(n - 1)", "(j + 1)", "(-a)", "(2*n)", "m[j]"]
)
ranges = fill_templates(
    ["{0} in {1} .. {2}", "{0} in 1 .. {1}", "{0} in -1 .. {2}"], binder_names, *[small_terms] * 2
)
relations = st.sampled_from(["<", "<=", "==", "!=", ">=", ">"])

_OPERATIONS = [
    *("({0} + {1})", "({0} - {1})", "({0}*{1})", "({0}/{1})", "(1/(1/{0}))", "(1/(2*{0}*{1}))"),
    *("({0}^{2})", "({0}^-2)", "((-12)^{2})", "((2/9)^(2*{2} + j))", "(0^{2})", "t[{0}]", "m[{0}]", "v[{2}]"),
    *(f"{name}({{0}})" for name in ("relu", "abs", "step", "floor", "ceil", "ceil_log2", "integer_part")),
    *(f"{name}({{0}}, {{1}})" for name in ("max", "min", "div", "mod", "leaky_relu")),
    *("piecewise(({0}, {1} {4} {2}), ({2}, true))", "piecewise(({0}, a {4} 0), ({1}, j {4} n))"),
    "piecewise(({0}, (for {3}: {1} {4} j)), (1, true))",
    *(f"{name}({{0}} for {{3}})" for name in ("sum", "prod", "max", "min")),
    *("sum({0}*{1} + {2} for {3})", "sum(sum({0}*t[j + n] for {3}) for j in {2} .. 2)"),
]
terms = st.recursive(
    small_terms,
    lambda inner: fill_templates(_OPERATIONS, inner, inner, small_terms, ranges, relations),
    max_leaves=4,
)
formulas = st.recursive(
    fill_templates(["{0} {1} {2}", "{0} {1} 1"], terms, relations, small_terms)
    | st.sampled_from(["true", "false"]),
    lambda inner: fill_templates(
        ["({0} and {1})", "({0} or {1})", "(not {0})", "({0} => {1})", "(for {2}: {0})", "(for real b: {0})"],
        inner,
        inner,
        ranges,
    ),
    max_leaves=4,
)
