"""Upper bounds on the width, the depth and the number of neurons of a member, as resolved terms.

They mirror `member.py`: each bound counts at least what that module builds. Callees are inlined.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from exactnets.trusted.base.errors import check_limit
from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Node, collect_free_names

from .affine_terms import list_neurons, list_operands
from .program import (
    AffineTerm,
    AssignmentStatement,
    CallStatement,
    FamilyStatement,
    IndexRange,
    LoopStatement,
    NeuronTerm,
    PiecewiseTerm,
    RangeSumTerm,
    ResidualCallStatement,
    SizeKind,
)
from .shapes import ValueShapes, get_input_shapes, infer_loop_shapes, infer_shapes, make_callee_scope
from .symbols import TRUE, SymbolScope, add_offset, conjoin_formulas, make_number, make_piecewise

MAX_INLINED_STATEMENTS = 20_000

_ZERO, _ONE = make_number(0), make_number(1)

# What surrounds a neuron in its statement: ranges, and the conditions of piecewise terms.
type NeuronContext = tuple[IndexRange | Node, ...]


class LayerWidth(NamedTuple):
    """At each index of `ranges`, one layer has at most `neuron_count` neurons."""

    ranges: tuple[IndexRange, ...]
    neuron_count: Node


@dataclass
class BodySize:
    """`depth` is exactly the number of layer statements that run. The member omits those with no neuron."""

    layers: list[LayerWidth] = field(default_factory=list)
    depth_terms: list[Node] = field(default_factory=list)
    neuron_terms: list[Node] = field(default_factory=list)

    @property
    def depth(self) -> Node:
        return add_terms(self.depth_terms)

    @property
    def neuron_count(self) -> Node:
        return add_terms(self.neuron_terms)


def add_terms(terms: Sequence[Node]) -> Node:
    return _ZERO if not terms else terms[0] if len(terms) == 1 else tree.Sum(tuple(terms))


def sum_over_context(context: Sequence[IndexRange | Node], term: Node) -> Node:
    """Return the sum of `term` over the indices of `context` at which its conditions hold."""
    for item in reversed(context):
        if isinstance(item, IndexRange):
            term = tree.Reduction("sum", item.index, item.low, item.high, term)
        else:
            term = make_piecewise((term, item), (_ZERO, TRUE))
    return term


def _iterate_neuron_contexts(
    term: AffineTerm, context: NeuronContext
) -> Iterator[tuple[NeuronTerm, NeuronContext]]:
    match term:
        case NeuronTerm():
            yield term, context
        case RangeSumTerm(bounds, operand):
            yield from _iterate_neuron_contexts(operand, (*context, bounds))
        case PiecewiseTerm(branches):
            for position, (operand, condition) in enumerate(branches):
                guard = conjoin_formulas(
                    [*(tree.Not(earlier) for _, earlier in branches[:position]), condition]
                )
                yield from _iterate_neuron_contexts(operand, (*context, guard))
        case _:
            for operand in list_operands(term):
                yield from _iterate_neuron_contexts(operand, context)


def _reduce_context(neuron: NeuronTerm, context: NeuronContext) -> NeuronContext:
    """Drop the ranges that `neuron` does not depend on, since it is built once for all their indices.

    A condition that reads such an index is dropped too, which can only raise the count.
    """
    needed_names, dropped_names = collect_free_names(neuron.call), set[str]()
    for bounds in reversed([item for item in context if isinstance(item, IndexRange)]):
        if bounds.index in needed_names:
            needed_names |= collect_free_names(bounds.low, bounds.high)
        else:
            dropped_names.add(bounds.index)
    return tuple(
        item
        for item in context
        if dropped_names.isdisjoint(
            {item.index} if isinstance(item, IndexRange) else collect_free_names(item)
        )
    )


def list_neuron_sites(statement: AssignmentStatement) -> list[tuple[NeuronTerm, NeuronContext]]:
    """Return neuron terms with contexts. Each neuron of `statement` is one of them, at one of its indices."""
    sites = (
        (neuron, _reduce_context(neuron, context))
        for definition in statement.definitions
        for neuron, context in _iterate_neuron_contexts(definition.term, definition.ranges)
    )
    return list(dict.fromkeys(sites))


def count_layer_neurons(statement: AssignmentStatement) -> Node:
    """Return a term of the text that bounds the number of neurons that `statement` builds."""
    return add_terms([sum_over_context(context, _ONE) for _, context in list_neuron_sites(statement)])


class SizeAnalysis:
    def __init__(self) -> None:
        self.statement_count = 0

    def measure_callee(self, call: CallStatement | ResidualCallStatement, scope: SymbolScope) -> BodySize:
        callee_scope = make_callee_scope(call, scope)
        return self.measure_body(call.callee.body, callee_scope, get_input_shapes(call.callee, callee_scope))

    def measure_body(
        self, body: Sequence[FamilyStatement], scope: SymbolScope, shapes: ValueShapes
    ) -> BodySize:
        total = BodySize()
        self.statement_count += len(body)
        check_limit(self.statement_count, MAX_INLINED_STATEMENTS, "statements in a family and its callees")
        for statement in body:
            size = BodySize()
            match statement:
                case AssignmentStatement() if list_neurons(statement):
                    count = scope.resolve_node(count_layer_neurons(statement))
                    size = BodySize([LayerWidth((), count)], [_ONE], [count])
                case LoopStatement():
                    size = self._measure_loop(statement, scope, shapes)
                case CallStatement():
                    size = self._measure_call(statement, scope, shapes)
                case ResidualCallStatement():
                    size = self.measure_callee(statement, scope)
            total.layers += size.layers
            total.depth_terms += size.depth_terms
            total.neuron_terms += size.neuron_terms
            shapes = infer_shapes([statement], scope, shapes)
        return total

    def _measure_loop(self, loop: LoopStatement, scope: SymbolScope, shapes: ValueShapes) -> BodySize:
        inner, (bounds,) = scope.open_ranges([loop.range])
        head = infer_loop_shapes(loop, inner, shapes, add_offset(tree.Name(bounds.index), -1))
        size = self.measure_body(loop.body, inner, head)
        layers = [LayerWidth((bounds, *layer.ranges), layer.neuron_count) for layer in size.layers]
        return BodySize(
            layers, [sum_over_context([bounds], size.depth)], [sum_over_context([bounds], size.neuron_count)]
        )

    def _measure_call(self, call: CallStatement, scope: SymbolScope, shapes: ValueShapes) -> BodySize:
        size = self._measure_parallel_calls(call, scope) if call.ranges else self.measure_callee(call, scope)
        kept_counts = []
        for name in call.kept:
            _, ranges = scope.open_bounds([f"_{k}" for k in range(len(shapes[name]))], shapes[name])
            kept_counts.append(sum_over_context(ranges, _ONE))
        if not kept_counts:
            return size
        layers = [LayerWidth(ranges, add_terms([count, *kept_counts])) for ranges, count in size.layers]
        kept_neurons = tree.Product((add_terms(kept_counts), size.depth))
        return BodySize(layers, size.depth_terms, [*size.neuron_terms, kept_neurons])

    def _measure_parallel_calls(self, call: CallStatement, scope: SymbolScope) -> BodySize:
        """Return the size of the parallel `call`. A separate condition shows that its depths are equal."""
        inner, ranges = scope.open_ranges(call.ranges)
        size, indices = self.measure_callee(call, inner), {bounds.index for bounds in ranges}
        has_calls = conjoin_formulas(tree.Comparison("<=", bounds.low, bounds.high) for bounds in ranges)
        depth = sum_over_context(
            [has_calls], tree.substitute_names(size.depth, {r.index: r.low for r in ranges})
        )
        ends = [end for layer in size.layers for bounds in layer.ranges for end in (bounds.low, bounds.high)]
        if indices.isdisjoint(
            collect_free_names(*ends, size.depth, *(layer.neuron_count for layer in size.layers))
        ):
            # The calls run the same statements, so each layer holds copies of one layer of the callee.
            layers = [LayerWidth(r, sum_over_context(ranges, count)) for r, count in size.layers]
        else:
            layers = [LayerWidth((), sum_over_context(ranges, _bound_width(call, size, inner)))]
        return BodySize(layers, [depth], [sum_over_context(ranges, size.neuron_count)])


def _bound_width(call: CallStatement, size: BodySize, scope: SymbolScope) -> Node:
    """Return the width that the callee claims, which is proved with it, or else its largest layer."""
    if SizeKind.WIDTH in call.callee.sizes:
        return make_callee_scope(call, scope).resolve_node(call.callee.sizes[SizeKind.WIDTH])
    maxima = [_ZERO]
    for ranges, count in size.layers:
        for bounds in reversed(ranges):
            count = tree.Reduction("max", bounds.index, bounds.low, bounds.high, count)
        maxima.append(count)
    return tree.Call("max", tuple(maxima))
