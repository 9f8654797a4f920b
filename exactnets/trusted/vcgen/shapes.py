"""The bounds of a program's arrays, as resolved terms. They read parameters and the indices of loops."""

from collections.abc import Mapping, Sequence

from exactnets.trusted.syntax.tree import Comparison, Node

from .program import (
    AssignmentStatement,
    CallStatement,
    Family,
    FamilyStatement,
    LoopStatement,
    ResidualCallStatement,
)
from .symbols import TRUE, ArrayBounds, NameBinding, SymbolScope, make_piecewise

type ValueShapes = Mapping[str, ArrayBounds]


def make_callee_scope(call: CallStatement | ResidualCallStatement, scope: SymbolScope) -> SymbolScope:
    """Return the scope in which the callee's parameters stand for the arguments of `call`."""
    callee_scope = SymbolScope({}, scope.depth, scope.open_indices)
    for parameter in call.callee.parameters:
        function = scope.resolve_lambda(call.arguments[parameter.name])
        binding = NameBinding(function, callee_scope.resolve_bounds(parameter.ranges))
        callee_scope = callee_scope.bind_names({parameter.name: binding})
    return callee_scope


def get_input_shapes(family: Family, scope: SymbolScope) -> ValueShapes:
    return {declaration.name: scope.resolve_bounds(declaration.ranges) for declaration in family.inputs}


def infer_shapes(body: Sequence[FamilyStatement], scope: SymbolScope, shapes: ValueShapes) -> ValueShapes:
    """Return the bounds of each value after `body`, given the bounds `shapes` before it."""
    for statement in body:
        match statement:
            case AssignmentStatement(definitions, False):
                shapes = {**shapes, **{d.name: scope.resolve_bounds(d.ranges) for d in definitions}}
            case CallStatement(targets, ()):
                callee_scope = make_callee_scope(statement, scope)
                outputs = [callee_scope.resolve_bounds(output.ranges) for output in statement.callee.outputs]
                shapes = {**shapes, **dict(zip(targets, outputs, strict=True))}
            case CallStatement(targets, ranges):
                shapes = {**shapes, **dict.fromkeys(targets, scope.resolve_bounds(ranges))}
            case LoopStatement():
                shapes = infer_loop_shapes(statement, scope, shapes, scope.resolve_node(statement.range.high))
    return shapes


def infer_loop_shapes(
    loop: LoopStatement, scope: SymbolScope, entry: ValueShapes, index: Node
) -> ValueShapes:
    """Return the array bounds after the iteration `index` of `loop`, which are `entry` if no iteration has
    run.

    This assumes that the bounds after an iteration do not depend on those before it. An inner loop with zero
    iterations can violate that, so `require_loop_shapes` adds a condition unless the bounds are syntactically
    equal.
    """
    after = infer_shapes(loop.body, scope.bind_term(loop.range.index, index), entry)
    is_entry = Comparison("<", index, scope.resolve_node(loop.range.low))

    def select_bound(on_entry: Node, later: Node) -> Node:
        return later if on_entry == later else make_piecewise((on_entry, is_entry), (later, TRUE))

    return {
        name: tuple(
            (select_bound(low, later_low), select_bound(high, later_high))
            for (low, high), (later_low, later_high) in zip(bounds, after[name], strict=True)
        )
        for name, bounds in entry.items()
    }
