"""The conditions under which a claimed size bounds every member."""

from collections.abc import Iterator

from exactnets.trusted.syntax.tree import Boolean, Call, Comparison, Node, get_children

from .program import Family, IndexRange, SizeKind, describe_node
from .shapes import get_input_shapes
from .sizes import NeuronContext, SizeAnalysis, add_terms, sum_over_context
from .symbolic_rows import UNKNOWN_SOURCE, RowAnalysis
from .symbols import LogicSymbol, SymbolScope, SymbolTable, make_implication, make_number, quantify_formula
from .weight_bounds import build_weight, count_weights_in_row, iterate_reads, split_row_cases
from .well_definedness import Requirement


def describe_size_claim(family: Family, kind: SizeKind) -> str:
    return f"{kind} at most {describe_node(family.sizes[kind])}"


def _quantify_over_context(context: NeuronContext, formula: Node) -> Node:
    for item in reversed(context):
        formula = (
            quantify_formula([item], formula)
            if isinstance(item, IndexRange)
            else make_implication([item], formula)
        )
    return formula


def _iterate_row_formulas(
    family: Family, kind: SizeKind, bound: Node, scope: SymbolScope, symbols: SymbolTable
) -> Iterator[Node]:
    """Yield formulas that imply that `bound` bounds the number of weights, or their absolute values."""
    analysis, counts = RowAnalysis(family), []
    for row in analysis.collect_rows(scope):
        for context, term in split_row_cases(row, analysis.source_names):
            ranks = {read.name: len(get_children(read)) for read in iterate_reads(term)}
            if UNKNOWN_SOURCE in ranks:  # nothing is known of this row, so it must never be built
                yield _quantify_over_context(context, Boolean(False))
            elif kind is SizeKind.WEIGHTS:
                counts.append(sum_over_context(context, count_weights_in_row(term)))
            else:
                for source, rank in [(None, 0), *ranks.items()]:
                    # A new symbol stands for any integer, and so for each entry of the source.
                    entry = [
                        symbols.declare_symbol(LogicSymbol("entry", is_integer=True)).body
                        for _ in range(rank)
                    ]
                    is_bounded = Comparison("<=", Call("abs", (build_weight(term, source, entry),)), bound)
                    yield _quantify_over_context(context, is_bounded)
    yield Comparison("<=", add_terms(counts), bound)


def require_size(
    family: Family, kind: SizeKind, scope: SymbolScope, symbols: SymbolTable
) -> Iterator[Requirement]:
    """Yield formulas that together imply the size claim `kind` of `family`. `scope` binds its parameters."""
    bound, description = scope.resolve_node(family.sizes[kind]), describe_size_claim(family, kind)
    size = SizeAnalysis().measure_body(family.body, scope, get_input_shapes(family, scope))
    match kind:
        case SizeKind.WIDTH:
            yield Requirement(description, Comparison("<=", make_number(0), bound))
            for ranges, neuron_count in size.layers:
                yield Requirement(
                    description, quantify_formula(ranges, Comparison("<=", neuron_count, bound))
                )
        case SizeKind.DEPTH:
            yield Requirement(description, Comparison("<=", size.depth, bound))
        case SizeKind.NEURONS:
            yield Requirement(description, Comparison("<=", size.neuron_count, bound))
        case SizeKind.WEIGHTS | SizeKind.MAGNITUDE:
            for formula in _iterate_row_formulas(family, kind, bound, scope, symbols):
                yield Requirement(description, formula)
