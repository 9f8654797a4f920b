"""Derived notation of claims and targets, as rewrites of the syntax tree. The semantics are sympy's."""

from collections.abc import Container, Mapping
from dataclasses import replace
from fractions import Fraction

from .parser import parse_expression
from .tree import (
    Call,
    Comparison,
    Name,
    Negation,
    Node,
    Number,
    Product,
    SourceSpan,
    Sum,
    map_children,
)

# Keyed by function name and arity. The parameters are a and b.
DEFINITIONS = {
    ("ceil", 1): "-floor(-a)",
    ("ceiling", 1): "-floor(-a)",
    ("frac", 1): "a - floor(a)",
    ("sign", 1): "Piecewise((-1, a < 0), (1, a > 0), (0, true))",
    ("heaviside", 1): "Heaviside(a, 1/2)",
    ("heaviside", 2): "Piecewise((0, a < 0), (1, a > 0), (b, true))",
    ("ln", 1): "log(a)",
    ("log", 2): "log(a)/log(b)",
    ("log2", 1): "log(a, 2)",
    ("log10", 1): "log(a, 10)",
    ("tan", 1): "sin(a)/cos(a)",
    ("cot", 1): "cos(a)/sin(a)",
    ("sec", 1): "1/cos(a)",
    ("csc", 1): "1/sin(a)",
    ("sinh", 1): "(exp(a) - exp(-a))/2",
    ("cosh", 1): "(exp(a) + exp(-a))/2",
    ("erfc", 1): "1 - erf(a)",
    ("sigmoid", 1): "1/(1 + exp(-a))",
    # A claim lowers these two to gates, so only a target uses their definitions.
    ("step", 1): "Heaviside(a, 1)",
    ("mod", 2): "a - b*floor(a/b)",
}
DEFINED_FUNCTIONS = list(dict.fromkeys(name for name, _ in DEFINITIONS))


def _instantiate_template(template: Node, arguments: Mapping[str, Node], span: SourceSpan) -> Node:
    """Return `template` with its parameters replaced. Its own nodes get `span`, so errors quote the call."""
    if isinstance(template, Name):
        return arguments[template.name]
    return replace(
        map_children(template, lambda child: _instantiate_template(child, arguments, span)), span=span
    )


def expand_definition(call: Call) -> Node | None:
    """Return the expression that `call` abbreviates, or None if its function has no definition."""
    definition = DEFINITIONS.get((call.function, len(call.arguments)))
    if definition is None:
        return None
    arguments = dict(zip("ab", call.arguments, strict=False))
    return _instantiate_template(parse_expression(definition, call.function), arguments, call.span)


def _get_infinity_sign(node: Node, variables: Container[str]) -> int:
    """Return 1 for oo, -1 for -oo, and 0 for any other term. A variable shadows the constant."""
    match node:
        case Negation(operand):
            return -_get_infinity_sign(operand, variables)
        case Name("oo" | "inf" as name):
            return int(name not in variables)
    return 0


def eliminate_infinity(node: Node, variables: Container[str]) -> Node:
    """Rewrite a comparison of a term with oo or -oo to a finite one with the same truth value.

    The term stays, multiplied by 0, because it must still be defined. Any other node is returned unchanged.
    """
    if not isinstance(node, Comparison):
        return node
    left_sign = _get_infinity_sign(node.left, variables)
    right_sign = _get_infinity_sign(node.right, variables)
    if bool(left_sign) == bool(right_sign):
        return node
    span = node.span
    zero, left, right = (Number(Fraction(value), span=span) for value in (0, left_sign, right_sign))
    vanishing_term = Product((zero, node.right if left_sign else node.left), span=span)
    return Comparison(node.operator, Sum((vanishing_term, left), span=span), right, span=span)
