"""The rows of a member's weight matrices, as resolved terms. It mirrors `member.py`, and inlines callees.

A row is affine in *sources*: symbols such as `#3[j]` that stand for the inputs, or for the neurons of one
term of one statement. In a row, two reads are of one neuron exactly if their sources and indices are equal.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, assert_never

from exactnets.trusted.base.errors import check_limit
from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Comparison, Name, Node

from .affine_terms import list_neurons
from .program import (
    AffineTerm,
    AssignmentStatement,
    CallStatement,
    ConstantTerm,
    Family,
    FamilyStatement,
    IndexRange,
    Lambda,
    LoopStatement,
    NeuronTerm,
    PiecewiseTerm,
    RangeSumTerm,
    ResidualCallStatement,
    ScaledTerm,
    SumTerm,
    ValueTerm,
)
from .shapes import ValueShapes, get_input_shapes, infer_loop_shapes, infer_shapes, make_callee_scope
from .sizes import MAX_INLINED_STATEMENTS, NeuronContext, SizeAnalysis, list_neuron_sites
from .symbols import TRUE, NameBinding, SymbolScope, add_offset, apply_lambda, make_number, make_piecewise
from .type_checker import find_memory_layer

# Stands for a value whose row is not known: one that an iteration computes without a layer of its own.
UNKNOWN_SOURCE = "#unknown"

type SymbolicValues = Mapping[str, Lambda]


class SymbolicRow(NamedTuple):
    """The member has the row `term` at most once for each index of `context` at which its conditions hold."""

    context: NeuronContext
    term: Node


@dataclass(frozen=True)
class _Position:
    """Where a statement stands. `call_indices` tell apart the calls that run side by side."""

    scope: SymbolScope
    context: NeuronContext = ()
    call_indices: tuple[Node, ...] = ()

    def add_condition(self, condition: Node) -> _Position:
        return replace(self, context=(*self.context, condition))

    def enter_context(self, context: NeuronContext) -> _Position:
        """Return the position under the unresolved ranges and conditions of `context`."""
        position = self
        for item in context:
            if isinstance(item, IndexRange):
                scope, ranges = position.scope.open_ranges([item])
                position = replace(position, scope=scope, context=(*position.context, *ranges))
            else:
                position = position.add_condition(position.scope.resolve_node(item))
        return position

    def bind_values(self, values: SymbolicValues) -> _Position:
        return replace(
            self, scope=self.scope.bind_names({name: NameBinding(f) for name, f in values.items()})
        )


def _select_value(condition: Node, if_true: Lambda, if_false: Lambda, scope: SymbolScope) -> Lambda:
    """Return the lambda that is `if_true` where `condition` holds, and `if_false` elsewhere.

    Its parameters are not open in `scope`, so they capture no name of `condition`.
    """
    parameters = tuple(f"_{scope.depth + k}" for k in range(len(if_true.parameters)))
    a, b = (apply_lambda(function, tuple(map(Name, parameters))) for function in (if_true, if_false))
    return Lambda(parameters, make_piecewise((a, condition), (b, TRUE)))


@dataclass
class RowAnalysis:
    family: Family
    rows: list[SymbolicRow] = field(default_factory=list)
    source_names: set[str] = field(default_factory=lambda: {UNKNOWN_SOURCE})
    statement_count: int = 0

    def _add_source(self) -> str:
        self.source_names.add(name := f"#{len(self.source_names)}")
        return name

    def _make_source_value(self, rank: int, position: _Position) -> Lambda:
        parameters = tuple(f"_{position.scope.depth + k}" for k in range(rank))
        return Lambda(
            parameters, tree.Subscript(self._add_source(), (*position.call_indices, *map(Name, parameters)))
        )

    def _add_row(self, position: _Position, node: Node) -> None:
        self.rows.append(SymbolicRow(position.context, position.scope.resolve_node(node)))

    def collect_rows(self, scope: SymbolScope) -> list[SymbolicRow]:
        """Return the rows of the family's member. `scope` binds its parameters."""
        family, position = self.family, _Position(scope)
        inputs = {d.name: self._make_source_value(d.arity, position) for d in family.inputs}
        values = self._run_body(family.body, position, inputs, get_input_shapes(family, scope))
        for output in family.outputs:
            indices = tuple(Name(bounds.index) for bounds in output.ranges)
            entry = tree.Subscript(output.name, indices) if indices else Name(output.name)
            self._add_row(position.bind_values(values).enter_context(output.ranges), entry)
        return self.rows

    def _resolve_term(
        self,
        term: AffineTerm,
        position: _Position,
        sources: Mapping[NeuronTerm, str],
        index_names: frozenset[str],
    ) -> Node:
        """Return `term` with each neuron read from its source, at the `index_names` that it reads."""
        scope = position.scope
        match term:
            case ConstantTerm(node) | ValueTerm(node):
                return scope.resolve_node(node)
            case NeuronTerm(call):
                names = sorted(index_names & tree.collect_free_names(call))
                return tree.Subscript(
                    sources[term], (*position.call_indices, *(scope.resolve_node(Name(n)) for n in names))
                )
            case ScaledTerm(weight, operand):
                return tree.Product(
                    (scope.resolve_node(weight), self._resolve_term(operand, position, sources, index_names))
                )
            case SumTerm(operands):
                return tree.Sum(
                    tuple(self._resolve_term(operand, position, sources, index_names) for operand in operands)
                )
            case RangeSumTerm(bounds, operand):
                inner, (resolved,) = scope.open_ranges([bounds])
                body = self._resolve_term(
                    operand, replace(position, scope=inner), sources, index_names | {bounds.index}
                )
                return tree.Reduction("sum", resolved.index, resolved.low, resolved.high, body)
            case PiecewiseTerm(branches):
                return make_piecewise(
                    *(
                        (self._resolve_term(t, position, sources, index_names), scope.resolve_node(c))
                        for t, c in branches
                    )
                )
            case _:
                assert_never(term)

    def _run_assignment(
        self, statement: AssignmentStatement, position: _Position, values: SymbolicValues
    ) -> SymbolicValues:
        if self.family.memory and statement is find_memory_layer(self.family):
            values = {
                **values,
                **{d.name: self._make_source_value(len(d.ranges), position) for d in statement.definitions},
            }
        position = position.bind_values(values)
        for neuron, context in list_neuron_sites(statement):
            self._add_row(position.enter_context(context), neuron.call.arguments[0])
        sources = {neuron: self._add_source() for neuron in list_neurons(statement)}
        assigned = {}
        for definition in statement.definitions:
            inner = position.enter_context(definition.ranges)
            names = [bounds.index for bounds in definition.ranges]
            term = self._resolve_term(definition.term, inner, sources, frozenset(names))
            new_ranges = inner.context[len(position.context) :]
            assigned[definition.name] = Lambda(
                tuple(r.index for r in new_ranges if isinstance(r, IndexRange)), term
            )
            if statement.is_block:  # its weights into the state
                self.rows.append(SymbolicRow(inner.context, term))
        return values if statement.is_block else assigned if sources else {**values, **assigned}

    def _run_loop(
        self, loop: LoopStatement, position: _Position, values: SymbolicValues, shapes: ValueShapes
    ) -> SymbolicValues:
        """Record the rows of `loop`, and return the values after it.

        The first iteration reads `values`, and each later one the values of the previous iteration.
        """
        ((low, high),), name = position.scope.resolve_bounds([loop.range]), loop.range.index
        unknown = {n: Lambda(f.parameters, tree.Subscript(UNKNOWN_SOURCE, ())) for n, f in values.items()}

        def run_iteration(at: _Position, index: Node, before: SymbolicValues) -> SymbolicValues:
            head = infer_loop_shapes(loop, at.scope, shapes, add_offset(index, -1))
            return self._run_body(loop.body, replace(at, scope=at.scope.bind_term(name, index)), before, head)

        def get_values_after(at: _Position, index: Node) -> SymbolicValues:
            if self.family.kind == "resnet":
                return values
            row_count, after = len(self.rows), run_iteration(at, index, unknown)
            del self.rows[row_count:]
            return after

        run_iteration(position.add_condition(Comparison("<=", low, high)), low, values)
        later = position.enter_context((IndexRange(name, add_offset(loop.range.low, 1), loop.range.high),))
        index = later.scope.resolve_node(Name(name))
        run_iteration(later, index, get_values_after(later, add_offset(index, -1)))
        last, is_skipped = get_values_after(position, high), Comparison("<", high, low)
        if self.family.kind == "resnet":
            return values
        return {n: _select_value(is_skipped, values[n], last[n], position.scope) for n in values if n in last}

    def _run_callee(
        self, call: CallStatement | ResidualCallStatement, position: _Position, inputs: Sequence[Lambda]
    ) -> SymbolicValues:
        scope, callee = make_callee_scope(call, position.scope), call.callee
        values = {
            declaration.name: function for declaration, function in zip(callee.inputs, inputs, strict=True)
        }
        return self._run_body(
            callee.body, replace(position, scope=scope), values, get_input_shapes(callee, scope)
        )

    def _run_call(
        self, call: CallStatement, position: _Position, values: SymbolicValues, shapes: ValueShapes
    ) -> SymbolicValues:
        inner = position.bind_values(values).enter_context(call.ranges)
        indices = tuple(r.index for r in inner.context[len(position.context) :] if isinstance(r, IndexRange))
        inner = replace(inner, call_indices=(*position.call_indices, *map(Name, indices)))
        final = self._run_callee(
            call, inner, [inner.scope.resolve_lambda(given.function) for given in call.inputs]
        )
        outputs = [final[output.name] for output in call.callee.outputs]
        assigned = {
            name: Lambda(indices, f.body) if indices else f
            for name, f in zip(call.targets, outputs, strict=True)
        }
        depth = SizeAnalysis().measure_body([call], position.scope, shapes).depth
        has_layers = Comparison(">=", depth, make_number(1))
        for name in call.kept:  # its row enters the first layer, and each later layer copies it
            scope, ranges = position.scope.open_bounds(values[name].parameters, shapes[name])
            copy = self._make_source_value(len(ranges), position)
            entry = [Name(bounds.index) for bounds in ranges]
            later_layers = IndexRange(scope.open_name("layer")[1], make_number(2), depth)
            self.rows.append(
                SymbolicRow((*position.context, has_layers, *ranges), apply_lambda(values[name], entry))
            )
            self.rows.append(
                SymbolicRow((*position.context, later_layers, *ranges), apply_lambda(copy, entry))
            )
            assigned[name] = _select_value(has_layers, copy, values[name], position.scope)
        return assigned

    def _run_body(
        self,
        body: Sequence[FamilyStatement],
        position: _Position,
        values: SymbolicValues,
        shapes: ValueShapes,
    ) -> SymbolicValues:
        self.statement_count += len(body)
        check_limit(self.statement_count, MAX_INLINED_STATEMENTS, "statements in a family and its callees")
        for statement in body:
            match statement:
                case AssignmentStatement():
                    values = self._run_assignment(statement, position, values)
                case LoopStatement():
                    values = self._run_loop(statement, position, values, shapes)
                case CallStatement():
                    values = self._run_call(statement, position, values, shapes)
                case ResidualCallStatement(state):
                    scope = position.bind_values(values).scope
                    parts = [
                        values[p.name] if isinstance(p, Name) else Lambda((), scope.resolve_node(p))
                        for p in state
                    ]
                    self._run_callee(statement, position, parts)
            shapes = infer_shapes([statement], position.scope, shapes)
        return values
