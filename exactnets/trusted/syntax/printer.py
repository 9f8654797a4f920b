"""The printer of syntax trees. Its text parses to a tree with the same meaning, and has one reading."""

from collections.abc import Iterable
from typing import assert_never

from exactnets.trusted.base.rationals import format_rational

from .tree import (
    And,
    Boolean,
    Call,
    Comparison,
    ForAll,
    ForAllReal,
    Implication,
    Name,
    Negation,
    Node,
    Not,
    Number,
    Or,
    Power,
    Product,
    Reciprocal,
    Reduction,
    Subscript,
    Sum,
    Tuple,
)

_FORMULA, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _NEGATION, _POWER, _ATOM = range(10)


def format_node(node: Node, min_precedence: int = _FORMULA) -> str:
    """Return `node` as text, in brackets if its root has a precedence below `min_precedence`."""
    text, precedence = _format_with_precedence(node)
    return text if precedence >= min_precedence else f"({text})"


def _format_list(nodes: Iterable[Node]) -> str:
    return ", ".join(format_node(node, _OR) for node in nodes)


def _format_range(node: ForAll | Reduction) -> str:
    return f"for {node.index} in {format_node(node.low)} .. {format_node(node.high)}"


def _format_summand(node: Node) -> str:
    match node:
        case Negation(operand):
            return f" - {format_node(operand, _PRODUCT)}"
        case _:
            return f" + {format_node(node, _PRODUCT)}"


def _format_factor(node: Node) -> str:
    match node:
        case Reciprocal(operand):
            return f"/{format_node(operand, _POWER)}"
        case _:
            return f"*{format_node(node, _POWER)}"


def _format_with_precedence(node: Node) -> tuple[str, int]:
    match node:
        case Number(value):
            precedence = _PRODUCT if value.denominator != 1 else _NEGATION if value < 0 else _ATOM
            return format_rational(value), precedence
        case Boolean(truth):
            return "true" if truth else "false", _ATOM
        case Name(name):
            return name, _ATOM
        case Subscript(name, indices):
            return f"{name}[{_format_list(indices)}]", _ATOM
        case Call(name, arguments):
            return f"{name}({_format_list(arguments)})", _ATOM
        case Tuple(operands):
            return f"({_format_list(operands)})", _ATOM
        case Reduction():
            return f"{node.operator}({format_node(node.body, _OR)} {_format_range(node)})", _ATOM
        case Sum(operands):
            return format_node(operands[0], _SUM) + "".join(map(_format_summand, operands[1:])), _SUM
        case Product(operands):
            return format_node(operands[0], _PRODUCT) + "".join(map(_format_factor, operands[1:])), _PRODUCT
        case Negation(operand):
            return f"-{format_node(operand, _POWER)}", _NEGATION
        case Reciprocal():
            return f"1{_format_factor(node)}", _PRODUCT
        case Power(base, exponent):
            return f"{format_node(base, _ATOM)}^{format_node(exponent, _NEGATION)}", _POWER
        case Comparison(operator, left, right):
            symbol = "==" if operator == "=" else operator
            return f"{format_node(left, _SUM)} {symbol} {format_node(right, _SUM)}", _COMPARISON
        case Not(operand):
            return f"not {format_node(operand, _ATOM)}", _NOT
        case And(operands):
            return " and ".join(format_node(operand, _NOT) for operand in operands), _AND
        case Or(operands):
            return " or ".join(format_node(operand, _NOT) for operand in operands), _OR
        case Implication(condition, consequence):
            return f"{format_node(condition, _OR)} => {format_node(consequence)}", _FORMULA
        case ForAll():
            return f"{_format_range(node)}: {format_node(node.body)}", _FORMULA
        case ForAllReal(name, body):
            return f"for real {name}: {format_node(body)}", _FORMULA
        case _:
            assert_never(node)
