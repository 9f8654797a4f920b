"""Targets over a sequence. One text defines the target at every token `t` of `T`, and is expanded for each.

x1[i]                 input 1 of token i; x1 alone is x1[t]. A token outside 1..T is 0.
sum(e, (s, a, b))     the sum of e for s = a, ..., b; likewise product, min and max
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction

from exactnets.trusted.base.errors import check_limit, suggest_name
from exactnets.trusted.syntax.parser import limit_recursion, parse_expression
from exactnets.trusted.syntax.passes import SyntaxPass
from exactnets.trusted.syntax.tree import (
    Boolean,
    Call,
    Name,
    Node,
    Number,
    Product,
    Subscript,
    Sum,
    Tuple,
    iterate_nodes,
    map_children,
)

from .targets import MAX_TARGET_CHARACTERS, Target
from .terms import AtomTable, BranchCondition

MAX_TERMS = 200_000  # nodes of one target, summed over its expansions for all tokens

type Counters = Mapping[str, int]  # the values of t, T and the indices of the enclosing reductions


def _evaluate_condition(condition: BranchCondition) -> bool:
    """Return the truth value of a condition whose forms are constant."""
    if condition.kind in ("all", "any"):
        return (all if condition.kind == "all" else any)(map(_evaluate_condition, condition.parts))
    value = condition.form.get_coefficient(0)
    return value > 0 if condition.kind == ">" else value >= 0


def _is_numeric(node: Node) -> bool:
    """Return whether every leaf of `node` is a number."""
    return not any(isinstance(child, Name | Subscript | Boolean) for child in iterate_nodes(node))


class _SequenceExpander(SyntaxPass):
    """Substitutes counters, unrolls reductions and resolves token indices."""

    def __init__(self, dx: int, T: int, location: str) -> None:
        self.inputs = {f"x{j}": f"x{j}" for j in range(1, dx + 1)} | ({"x": "x1"} if dx == 1 else {})
        self.T, self.location, self.node_count = T, location, 0

    def expand_node(self, node: Node, counters: Counters) -> Node:
        """Return `node` at the token `counters["t"]`, with constant subscripts and no reduction."""
        self.node_count += 1
        check_limit(self.node_count, MAX_TERMS, f"{self.location}: terms, once expanded for each token")
        match node:
            case Name(name) if name in counters:
                return Number(Fraction(counters[name]), span=node.span)
            case Name(name) if name in self.inputs:
                return self._select_token(node, counters["t"])
            case Subscript():
                return self._expand_subscript(node, counters)
            case Call(function="sum" | "product") | Call(function="min" | "max", arguments=(*_, Tuple())):
                return self._expand_reduction(node, counters)
            case Call(function="piecewise"):
                return replace(node, arguments=tuple(self._expand_live_branches(node, counters)))
        return map_children(node, lambda child: self.expand_node(child, counters))

    def _evaluate_integer(self, node: Node, counters: Counters) -> int:
        expanded = self.expand_node(node, counters)
        form = AtomTable({}, 0, self.location).lower_form(expanded) if _is_numeric(expanded) else None
        if form is None or not form.is_constant or form.denominator != 1:
            raise self.make_error(
                node, "must be an integer, computed from t, T and summation indices by + - * /"
            )
        return form.get_coefficient(0).numerator

    def _decide_condition(self, condition: Node) -> bool | None:
        """Return the truth value of an expanded condition, or None unless it compares rational constants."""
        if not _is_numeric(condition):
            return None
        table = AtomTable({}, 0, self.location)
        lowered = table.lower_condition(condition, True)
        return None if table.atoms else _evaluate_condition(lowered)

    def _select_token(self, node: Name | Subscript, token: int) -> Subscript:
        return Subscript(self.inputs[node.name], (Number(Fraction(token)),), span=node.span)

    def _expand_subscript(self, node: Subscript, counters: Counters) -> Node:
        if node.name not in self.inputs:
            raise self.make_error(node, f"is not an input; {suggest_name(node.name, self.inputs)}")
        if len(node.indices) != 1:
            raise self.make_error(node, f"takes one token index, but has {len(node.indices)}")
        token = self._evaluate_integer(node.indices[0], counters)
        if 1 <= token <= self.T:
            return self._select_token(node, token)
        if _is_numeric(node.indices[0]):
            raise self.make_error(node, f"is not a token; they are counted from 1 to T = {self.T}")
        return Number(Fraction(0), span=node.span)

    def _expand_reduction(self, call: Call, counters: Counters) -> Node:
        match call.arguments:
            case body, Tuple((Name(index), low, high)):
                if index in counters or index in self.inputs:
                    raise self.make_error(
                        call, f"needs a new name for its index, since {index} is already defined"
                    )
                first, last = self._evaluate_integer(low, counters), self._evaluate_integer(high, counters)
                terms = tuple(self.expand_node(body, {**counters, index: i}) for i in range(first, last + 1))
            case _:
                raise self.make_error(call, f"must have the form {call.function}(term, (s, first, last))")
        if call.function == "sum":
            return Sum((Number(Fraction(0), span=call.span), *terms), span=call.span)
        if call.function == "product":
            return Product((Number(Fraction(1), span=call.span), *terms), span=call.span)
        if not terms:
            raise self.make_error(call, f"has no terms at t = {counters['t']}")
        return replace(call, arguments=terms)

    def _expand_live_branches(self, piecewise: Call, counters: Counters) -> Iterator[Node]:
        """Yield the branches that may apply at this token, so that a dead one adds no dependency."""
        for branch in piecewise.arguments:
            value, condition = self.split_branch(branch)
            condition = self.expand_node(condition, counters)
            truth = self._decide_condition(condition)
            if truth is not False:
                yield Tuple((self.expand_node(value, counters), condition), span=branch.span)
            if truth:
                return


def expand_sequence_target(text: str, dx: int, T: int, location: str) -> list[Target]:
    """Return the target `text` at each of `T` tokens, over the variables x1[1], ..., x<dx>[1], x1[2], ..."""
    check_limit(len(text), MAX_TARGET_CHARACTERS, f"{location}: characters in a target")
    names = [f"x{j}[{t}]" for t in range(1, T + 1) for j in range(1, dx + 1)]
    tree, expander = parse_expression(text, location), _SequenceExpander(dx, T, location)
    with limit_recursion(location):
        trees = [expander.expand_node(tree, {"t": t, "T": T}) for t in range(1, T + 1)]
    return [Target(text, names, f"{location} at t = {t}", tree) for t, tree in enumerate(trees, 1)]
