"""The conditions under which a statement builds its layers, so that a family has a member."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Comparison, Name, Node, split_conjuncts

from .program import (
    AssignmentStatement,
    CallStatement,
    FamilyStatement,
    IndexRange,
    LoopStatement,
    ResidualCallStatement,
    describe_node,
)
from .shapes import ValueShapes, infer_loop_shapes, infer_shapes, make_callee_scope
from .sizes import SizeAnalysis
from .symbols import SymbolScope, add_offset, conjoin_formulas, quantify_formula
from .well_definedness import Requirement, WellDefinedness, quantify_requirements


@dataclass(frozen=True)
class MembershipRules:
    definedness: WellDefinedness

    def require_statement(self, statement: FamilyStatement, scope: SymbolScope) -> Iterator[Requirement]:
        """Yield the requirements of `statement` itself. Those of a loop's body are not among them."""
        match statement:
            case AssignmentStatement(definitions, is_block):
                for definition in definitions:
                    yield from self.definedness.require_value_over(definition.ranges, definition.node, scope)
                    if is_block and definition.ranges:
                        entry = _make_entry(definition.name, [bounds.index for bounds in definition.ranges])
                        yield from self.definedness.require_value_over(definition.ranges, entry, scope)
            case LoopStatement(bounds):
                yield from self.definedness.require_ranges([bounds], scope)
                is_counted = scope.resolve_node(Comparison(">=", bounds.high, add_offset(bounds.low, -1)))
                yield Requirement(f"the loop over {bounds.index} has 0 or more iterations", is_counted)
            case CallStatement():
                yield from self.definedness.require_ranges(statement.ranges, scope)
                inner, ranges = scope.open_ranges(statement.ranges)
                yield from quantify_requirements(ranges, self._require_call(statement, inner))
                if ranges:
                    yield _require_equal_depths(statement, inner, ranges)
            case ResidualCallStatement():
                yield from self._require_call(statement, scope)

    def _require_call(
        self, call: CallStatement | ResidualCallStatement, scope: SymbolScope
    ) -> Iterator[Requirement]:
        """Yield the requirements on the arguments and inputs of `call`, including the callee's hypotheses.

        The callee's own conditions show that its ranges are well defined, given those hypotheses.
        """
        callee, callee_scope = call.callee, make_callee_scope(call, scope)
        for parameter in callee.parameters:
            function = call.arguments[parameter.name]
            if parameter.arguments:
                formula: Node = Comparison("=", function.body, function.body)
                for name in reversed(function.parameters):
                    formula = tree.ForAllReal(name, formula)
                yield from self.definedness.require_value(formula, scope)
                continue
            inner, ranges = scope.open_bounds(
                function.parameters, callee_scope.bindings[parameter.name].bounds
            )
            yield from quantify_requirements(ranges, self.definedness.require_value(function.body, inner))
            if parameter.is_integer:
                yield from quantify_requirements(
                    ranges, [self.definedness.require_integer(function.body, inner)]
                )
        for hypothesis in (part for formula in callee.hypotheses for part in split_conjuncts(formula)):
            description = f"{callee.name} is called with {describe_node(hypothesis)}"
            yield Requirement(description, callee_scope.resolve_node(hypothesis))
        for position, declaration in enumerate(callee.inputs):
            if isinstance(call, CallStatement):
                indices, body = call.inputs[position].function.parameters, call.inputs[position].function.body
            else:
                indices, body = tuple(bounds.index for bounds in declaration.ranges), call.state[position]
                body = _make_entry(call.state[position].name, indices) if indices else body
            inner, ranges = scope.open_bounds(indices, callee_scope.resolve_bounds(declaration.ranges))
            yield from quantify_requirements(ranges, self.definedness.require_value(body, inner))

    def require_loop_shapes(
        self, loop: LoopStatement, scope: SymbolScope, entry: ValueShapes, index: Node
    ) -> Iterator[Requirement]:
        """Require that the iteration `index` leaves the bounds that `infer_loop_shapes` gives for it."""
        inner = scope.bind_term(loop.range.index, index)
        head = infer_loop_shapes(loop, scope, entry, add_offset(index, -1))
        expected, found = infer_shapes(loop.body, inner, entry), infer_shapes(loop.body, inner, head)
        for name in entry:
            if found[name] != expected[name]:
                ends = zip(sum(found[name], ()), sum(expected[name], ()), strict=True)
                description = f"each iteration of the loop over {loop.range.index} sets the length of {name}"
                yield Requirement(description, conjoin_formulas(Comparison("=", a, b) for a, b in ends))


def _make_entry(name: str, indices: Sequence[str]) -> Node:
    return tree.Subscript(name, tuple(map(Name, indices)))


def _require_equal_depths(
    call: CallStatement, scope: SymbolScope, ranges: Sequence[IndexRange]
) -> Requirement:
    depth = SizeAnalysis().measure_callee(call, scope).depth
    first_depth = tree.substitute_names(depth, {bounds.index: bounds.low for bounds in ranges})
    formula = quantify_formula(ranges, Comparison("=", depth, first_depth))
    return Requirement(f"the calls of {call.callee.name} side by side have one depth", formula)
