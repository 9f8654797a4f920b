"""The conditions under which a term has a value: indices lie in range, divisors are not 0, and so on.

Resolved terms are total, so these conditions are needed to make a verdict independent of default values.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.printer import format_node
from exactnets.trusted.syntax.tree import Comparison, Node

from .affine_terms import list_branches
from .program import IndexRange
from .symbols import (
    TRUE,
    SymbolScope,
    SymbolTable,
    make_implication,
    make_membership,
    make_number,
    quantify_formula,
)

_ZERO = make_number(0)


class Requirement(NamedTuple):
    """A resolved formula that must be shown, with a description for messages."""

    description: str
    formula: Node


def quantify_requirements(
    ranges: Sequence[IndexRange], requirements: Iterable[Requirement]
) -> Iterator[Requirement]:
    for description, formula in requirements:
        yield Requirement(description, quantify_formula(ranges, formula))


def _guard_requirements(guards: Sequence[Node], requirements: Iterable[Requirement]) -> Iterator[Requirement]:
    for description, formula in requirements:
        yield Requirement(description, make_implication(guards, formula))


@dataclass(frozen=True)
class WellDefinedness:
    """Generates the requirements of unresolved nodes, resolved in `scope`. A requirement may be `TRUE`."""

    symbols: SymbolTable

    def require_integer(self, node: Node, scope: SymbolScope) -> Requirement:
        condition = self.symbols.build_integrality_condition(scope.resolve_node(node), scope.open_indices)
        return Requirement(f"{format_node(node)} is an integer" if condition != TRUE else "", condition)

    def require_ranges(self, ranges: Sequence[IndexRange], scope: SymbolScope) -> Iterator[Requirement]:
        for end in (end for bounds in ranges for end in (bounds.low, bounds.high)):
            yield from self.require_value(end, scope)
            yield self.require_integer(end, scope)

    def require_value_over(
        self, ranges: Sequence[IndexRange], node: Node, scope: SymbolScope
    ) -> Iterator[Requirement]:
        """Require that `ranges` are defined, and that `node` has a value at each of their indices."""
        yield from self.require_ranges(ranges, scope)
        inner, resolved_ranges = scope.open_ranges(ranges)
        yield from quantify_requirements(resolved_ranges, self.require_value(node, inner))

    def require_value(self, node: Node, scope: SymbolScope) -> Iterator[Requirement]:
        """Yield the requirements under which `node` is defined in `scope`.

        Connectives and `piecewise` short-circuit, so an operand's requirements are guarded by the earlier
        operands.
        """
        guards: list[Node] = []
        match node:
            case tree.And() | tree.Or() | tree.Implication():
                for operand in tree.get_children(node):
                    yield from _guard_requirements(guards, self.require_value(operand, scope))
                    resolved = scope.resolve_node(operand)
                    guards.append(tree.Not(resolved) if isinstance(node, tree.Or) else resolved)
            case tree.Call("piecewise"):
                for value, condition in list_branches(node):
                    yield from _guard_requirements(guards, self.require_value(condition, scope))
                    resolved = scope.resolve_node(condition)
                    yield from _guard_requirements([*guards, resolved], self.require_value(value, scope))
                    guards.append(tree.Not(resolved))
            case tree.ForAll(index, low, high, body) | tree.Reduction(_, index, low, high, body):
                yield from self.require_value_over([IndexRange(index, low, high)], body, scope)
                if isinstance(node, tree.Reduction) and node.operator in ("max", "min"):
                    is_nonempty = scope.resolve_node(Comparison("<=", low, high))
                    yield Requirement(f"the range of {format_node(node)} is not empty", is_nonempty)
            case tree.ForAllReal(name, body):
                inner, bound_name = scope.open_name(name, is_integer=False)
                for description, formula in self.require_value(body, inner):
                    yield Requirement(
                        description, formula if formula == TRUE else tree.ForAllReal(bound_name, formula)
                    )
            case _:
                for child in tree.get_children(node):
                    yield from self.require_value(child, scope)
                yield from self._require_operation(node, scope)

    def _require_operation(self, node: Node, scope: SymbolScope) -> Iterator[Requirement]:
        match node:
            case tree.Subscript(name, indices):
                for index, (low, high) in zip(indices, scope.bindings[name].bounds, strict=True):
                    yield self.require_integer(index, scope)
                    is_in_range = make_membership(scope.resolve_node(index), low, high)
                    yield Requirement(f"{format_node(node)} is an entry of {name}", is_in_range)
            case tree.Reciprocal(divisor):
                is_nonzero = Comparison("!=", scope.resolve_node(divisor), _ZERO)
                yield Requirement(f"{format_node(divisor)} is not 0", is_nonzero)
            case tree.Power(base, exponent):
                yield self.require_integer(exponent, scope)
                is_defined = tree.Or((Comparison("!=", base, _ZERO), Comparison(">=", exponent, _ZERO)))
                yield Requirement(f"{format_node(node)} does not divide by 0", scope.resolve_node(is_defined))
            case tree.Call("div" | "mod" | "ceil_log2", (*_, argument)):
                is_positive = Comparison(">", scope.resolve_node(argument), _ZERO)
                yield Requirement(f"{format_node(argument)} is positive in {format_node(node)}", is_positive)
