"""Collections of values or neurons, as `Bundle` of checker/Realization.lean holds them."""

from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from exactnets.exporters.lean.names import format_identifier
from exactnets.trusted.syntax import tree
from exactnets.trusted.vcgen.affine_terms import ACTIVATIONS
from exactnets.trusted.vcgen.program import IndexRange
from exactnets.trusted.vcgen.symbols import TRUE, make_number, make_piecewise

from .printer import NodePrinter
from .syntax import split_piecewise

NETWORK_INPUT = "x''"  # the Lean variable of which each value is a function

# What surrounds a term in its statement: ranges, and the conditions of piecewise terms.
type TermContext = tuple[IndexRange | tree.Node, ...]


class BundleEntry(NamedTuple):
    """The resolved `term`, at all indices of `context` that satisfy its conditions."""

    context: TermContext
    term: tree.Node


def format_context(context: TermContext, bundle: str, printer: NodePrinter) -> str:
    """Return the bundle that has the Lean term `bundle` at each index of `context`."""
    for item in reversed(context):
        if isinstance(item, IndexRange):
            ends = printer.format_arguments(item.low, item.high)
            bundle = f"(Bundle.over {ends} fun {format_identifier(item.index)} : K => {bundle})"
        else:
            bundle = f"(Bundle.when {printer.format_arguments(item)} {bundle})"
    return bundle


def format_bundle(entries: Sequence[BundleEntry], printer: NodePrinter) -> str:
    if not entries:
        return "Bundle.none"
    (context, term), *others = entries
    text = format_context(
        context, f"(Bundle.one fun {NETWORK_INPUT} => {printer.format_node(term)})", printer
    )
    return f"(Bundle.both {text} {format_bundle(others, printer)})" if others else text


def count_entries(entries: Sequence[BundleEntry]) -> tree.Node:
    """Return the term that `Bundle.size` unfolds to."""
    if not entries:
        return make_number(0)
    size = make_number(1)
    for item in reversed(entries[0].context):
        if isinstance(item, IndexRange):
            size = tree.Reduction("sum", item.index, item.low, item.high, size)
        else:
            size = make_piecewise((size, item), (make_number(0), TRUE))
    return tree.Sum((size, count_entries(entries[1:]))) if len(entries) > 1 else size


def split_first_branch(node: tree.Call) -> tuple[tree.Node, tree.Node, tree.Node] | tree.Node:
    """Return the first condition of `node` and its terms on either side, or else its only term."""
    branches, default = split_piecewise(node)
    if not branches:
        return default
    (value, condition), *others = branches
    return condition, value, make_piecewise(*others, (default, TRUE))


def is_neuron(node: tree.Node, value_symbols: Set[str]) -> bool:
    """Return whether `node`, which reads a value, applies an activation or a function parameter."""
    if isinstance(node, tree.Subscript):
        return node.name not in value_symbols
    return isinstance(node, tree.Call) and node.name in ACTIVATIONS


def make_neuron_entry(neuron: tree.Node, context: TermContext) -> BundleEntry:
    """Drop from `context` the ranges that `neuron` does not read, and the conditions on them."""
    needed, dropped = tree.collect_free_names(neuron), set[str]()
    for bounds in reversed([item for item in context if isinstance(item, IndexRange)]):
        if bounds.index in needed:
            needed |= tree.collect_free_names(bounds.low, bounds.high)
        else:
            dropped.add(bounds.index)
    reads = (
        {item.index} if isinstance(item, IndexRange) else tree.collect_free_names(item) for item in context
    )
    return BundleEntry(
        tuple(item for item, names in zip(context, reads, strict=True) if not names & dropped), neuron
    )


def iterate_neuron_entries(
    node: tree.Node, context: TermContext, value_symbols: Set[str]
) -> Iterator[BundleEntry]:
    if value_symbols.isdisjoint(tree.collect_free_names(node)):
        return
    if is_neuron(node, value_symbols):
        yield make_neuron_entry(node, context)
        return
    parts: list[tuple[tree.Node, TermContext]]
    match node:
        case tree.Reduction(_, index, low, high, body):
            parts = [(body, (*context, IndexRange(index, low, high)))]
        case tree.Call("piecewise") if isinstance(branch := split_first_branch(node), tuple):
            condition, value, other = branch
            parts = [(value, (*context, condition)), (other, (*context, tree.Not(condition)))]
        case _:
            parts = [(child, context) for child in tree.get_children(node)]
    for part, inner in parts:
        yield from iterate_neuron_entries(part, inner, value_symbols)
