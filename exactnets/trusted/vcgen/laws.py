"""The laws that a certificate may instantiate. Each instance is true whatever the symbols stand for.

Terms have the total meaning that `encoder.py` gives them.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Comparison, ForAll, ForAllReal, Name, Node, Reduction

from .affine_terms import list_branches
from .line_parser import parse_formula
from .symbols import (
    SymbolTable,
    add_offset,
    conjoin_formulas,
    make_implication,
    make_membership,
    make_number,
)

# By name: the arguments, and the formula. The arguments d and e must be integers.
ARITHMETIC_LAWS = {
    "integer": ("e", "integer_part(e) == e"),
    "reciprocal": ("z", "(z != 0 => z*(1/z) == 1), (z == 0 => 1/z == 0)"),
    "quotient": ("a b", "b > 0 => 0 <= a - b*div(a, b) < b"),
    "logarithm": ("z", "z > 0 => 2^ceil_log2(z) < 2*z <= 2*2^ceil_log2(z)"),
    "power_positive": ("b e", "(b > 0 => b^e > 0), (b >= 0 => b^e >= 0)"),
    "power_zero": ("b e", "e == 0 => b^e == 1"),
    "power_successor": ("b d e", "e == d + 1, b != 0 or d >= 0 => b^e == b*b^d"),
    "power_sum": ("b d e", "b != 0 or d >= 0 and e >= 0 => b^(d + e) == b^d*b^e"),
    "power_increasing": ("b d e", "b >= 1, e >= d + 1 => b*b^d <= b^e"),
    "power_decreasing": ("b d e", "0 < b <= 1, e >= d + 1 => b*b^d >= b^e"),
    "power_base": ("a b e", "0 <= a <= b, e >= 0 => a^e <= b^e"),
    "power_product": ("a b e", "(a*b)^e == a^e*b^e"),
    "power_power": ("b d e", "(b^d)^e == b^(d*e)"),
    "bernoulli": ("b e", "b >= 0, e >= 0 => b^e >= 1 + e*(b - 1)"),
}
# Each gives a new name to a value at which a quantified formula fails, if it fails anywhere.
WITNESS_LAWS = ("least_witness", "greatest_witness", "real_witness")

# The index of the quantifiers that the laws add. It is no symbol, so it captures nothing in a closed term.
_ENTRY = Name("_entry")

_parse_law = cache(parse_formula)


def substitute_index(node: ForAll | Reduction, term: Node) -> Node:
    return tree.substitute_names(node.body, {node.index: term})


def _quantify_entries(node: Reduction, formula: Node) -> Node:
    """Return the formula which says that `formula` holds at each `_ENTRY` in the range of `node`."""
    return ForAll(_ENTRY.name, node.low, node.high, formula)


def _state_congruence(a: Node, b: Node) -> Node | None:
    """Return the formula that `a` equals `b` if their arguments are equal, or None if their heads differ."""
    match a, b:
        case Reduction(), Reduction() if a.operator == b.operator:
            bodies = Comparison("=", substitute_index(a, _ENTRY), substitute_index(b, _ENTRY))
            ends = [Comparison("=", a.low, b.low), Comparison("=", a.high, b.high)]
            return make_implication([*ends, _quantify_entries(a, bodies)], Comparison("=", a, b))
        case (tree.Subscript(name), tree.Subscript(other)) | (tree.Call(name), tree.Call(other)) if (
            name != other
        ):
            return None
        case (
            (tree.Subscript(), tree.Subscript())
            | (tree.Call(), tree.Call())
            | (tree.Power(), tree.Power())
            | (tree.Reciprocal(), tree.Reciprocal())
        ):
            if len(tree.get_children(a)) == len(tree.get_children(b)):
                pairs = zip(tree.get_children(a), tree.get_children(b), strict=True)
                return make_implication([Comparison("=", u, v) for u, v in pairs], Comparison("=", a, b))
    return None


def _state_cases(node: tree.Call) -> Node:
    formulas, earlier = [], list[Node]()
    for value, condition in list_branches(node):
        formulas.append(make_implication([*earlier, condition], Comparison("=", node, value)))
        earlier.append(tree.Not(condition))
    return conjoin_formulas(formulas)


def _state_reduction_law(name: str, node: Reduction, symbols: SymbolTable) -> Node | None:
    low, high, is_nonempty = node.low, node.high, Comparison("<=", node.low, node.high)
    match name, node.operator:
        case "empty", "sum" | "prod":
            return tree.Or((is_nonempty, Comparison("=", node, make_number(node.operator == "prod"))))
        case "last" | "first", "sum" | "prod":
            end = high if name == "last" else low
            rest = (
                replace(node, high=add_offset(high, -1))
                if name == "last"
                else replace(node, low=add_offset(low, 1))
            )
            combine = tree.Sum if node.operator == "sum" else tree.Product
            unfolded = Comparison("=", node, combine((rest, substitute_index(node, end))))
            return make_implication([symbols.build_integrality_condition(end), is_nonempty], unfolded)
        case "nonnegative", "sum" | "prod":
            zero = make_number(0)
            return tree.Implication(
                ForAll(node.index, low, high, Comparison(">=", node.body, zero)), Comparison(">=", node, zero)
            )
        case "extremum", "max" | "min":
            entry = substitute_index(node, _ENTRY)
            smaller, larger = (entry, node) if node.operator == "max" else (node, entry)
            is_bound = _quantify_entries(node, Comparison("<=", smaller, larger))
            is_attained = tree.Not(_quantify_entries(node, Comparison("<", smaller, larger)))
            guards = [symbols.build_integrality_condition(low), is_nonempty]
            return tree.And((is_bound, make_implication(guards, is_attained)))
    return None


def _state_witness(name: str, node: Node, witness: Name) -> Node | None:
    """Return the witness law `name` for the quantified `node`, or None if it does not apply.

    A range is finite, so a formula that fails in it has a least and a greatest failing index.
    """
    if name == "real_witness" and isinstance(node, ForAllReal):
        return tree.Or((node, tree.Not(tree.substitute_names(node.body, {node.name: witness}))))
    if name == "real_witness" or not isinstance(node, ForAll):
        return None
    is_least = name == "least_witness"
    holding = (
        replace(node, high=add_offset(witness, -1)) if is_least else replace(node, low=add_offset(witness, 1))
    )
    failure = (
        make_membership(witness, node.low, node.high),
        tree.Not(substitute_index(node, witness)),
        holding,
    )
    return tree.Or((node, tree.And(failure)))


def state_law(name: str, arguments: Sequence[Node], symbols: SymbolTable) -> Node:
    """Return the instance of the law `name` at the closed, resolved `arguments`.

    For one of the `WITNESS_LAWS`, the caller has seen to it that the name is new.
    """
    formula: Node | None = None
    match name, arguments:
        case _ if name in ARITHMETIC_LAWS and len(arguments) == len(ARITHMETIC_LAWS[name][0].split()):
            values = dict(zip(ARITHMETIC_LAWS[name][0].split(), arguments, strict=True))
            guards = [symbols.build_integrality_condition(values[key]) for key in ("d", "e") if key in values]
            formula = make_implication(
                guards, tree.substitute_names(_parse_law(ARITHMETIC_LAWS[name][1]), values)
            )
        case "instance", [ForAll() as node, term]:
            guards = [
                node,
                symbols.build_integrality_condition(term),
                make_membership(term, node.low, node.high),
            ]
            formula = make_implication(guards, substitute_index(node, term))
        case "instance", [ForAllReal() as node, term]:
            formula = tree.Implication(node, tree.substitute_names(node.body, {node.name: term}))
        case "congruence", [a, b]:
            formula = _state_congruence(a, b)
        case "cases", [tree.Call("piecewise") as node]:
            formula = _state_cases(node)
        case _, [Reduction() as node]:
            formula = _state_reduction_law(name, node, symbols)
        case _, [node, Name() as witness] if name in WITNESS_LAWS:
            formula = _state_witness(name, node, witness)
    if formula is None:
        raise BadInput(f"{quote_value(name)} is no law with these {len(arguments)} arguments")
    return formula
