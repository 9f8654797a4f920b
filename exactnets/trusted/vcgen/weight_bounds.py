"""The number of non-zero weights of a symbolic row, and each of its weights, as resolved terms."""

from collections.abc import Iterator, Sequence, Set
from typing import assert_never

from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Comparison, Name, Node, collect_free_names

from .affine_terms import AffineTermReader, list_operands
from .program import (
    AffineTerm,
    ConstantTerm,
    NeuronTerm,
    PiecewiseTerm,
    RangeSumTerm,
    ScaledTerm,
    SumTerm,
    ValueTerm,
)
from .sizes import NeuronContext, add_terms, sum_over_context
from .symbolic_rows import SymbolicRow
from .symbols import TRUE, conjoin_formulas, make_membership, make_number, make_piecewise

MAX_SPLIT_CONDITIONS = 6  # in one row; further ones stay inside its terms

_ZERO, _ONE = make_number(0), make_number(1)


def _find_condition(term: AffineTerm) -> Node | None:
    """Return a condition of `term` that stands under no sum, and so has one truth value in the entire row."""
    if isinstance(term, PiecewiseTerm):
        return term.branches[0][1]
    operands = () if isinstance(term, RangeSumTerm) else list_operands(term)
    return next(filter(None, map(_find_condition, operands)), None)


def _assume_condition(term: AffineTerm, condition: Node, truth: bool) -> AffineTerm:
    match term:
        case PiecewiseTerm(((first, first_condition), *others)) if first_condition == condition:
            rest = PiecewiseTerm(tuple(others)) if len(others) > 1 else others[0][0] if others else first
            return _assume_condition(first if truth else rest, condition, truth)
        case ScaledTerm(weight, operand):
            return ScaledTerm(weight, _assume_condition(operand, condition, truth))
        case SumTerm(operands):
            return SumTerm(tuple(_assume_condition(operand, condition, truth) for operand in operands))
    return term


def split_row_cases(row: SymbolicRow, source_names: Set[str]) -> Iterator[tuple[NeuronContext, AffineTerm]]:
    """Yield `row` as an affine term, in each case of its outermost conditions."""
    pending = [
        (row.context, AffineTermReader(source_names, frozenset(), allows_neurons=False).read_term(row.term))
    ]
    while pending:
        context, term = pending.pop()
        condition = _find_condition(term)
        if condition is None or len(context) >= len(row.context) + MAX_SPLIT_CONDITIONS:
            yield context, term
        else:
            pending.append(((*context, tree.Not(condition)), _assume_condition(term, condition, False)))
            pending.append(((*context, condition), _assume_condition(term, condition, True)))


def iterate_reads(term: AffineTerm) -> Iterator[tree.Name | tree.Subscript]:
    if isinstance(term, ValueTerm):
        yield term.node
    for operand in list_operands(term):
        yield from iterate_reads(operand)


def _is_selected_by(term: AffineTerm, source: str, index: str, position: int) -> bool:
    """Return whether every read of `source` in `term` has the bound name `index` at `position`."""
    match term:
        case ValueTerm(node) if node.name == source:
            return tree.get_children(node)[position] == Name(index)
        case RangeSumTerm(bounds) if bounds.index == index:
            return False
    return all(_is_selected_by(operand, source, index, position) for operand in list_operands(term))


def build_weight(term: AffineTerm, source: str | None, entry: Sequence[Node] = ()) -> Node:
    """Return the weight of `source` at the integers `entry` in `term`, or the bias if `source` is None."""
    match term:
        case ConstantTerm(node):
            return node if source is None else _ZERO
        case ValueTerm(node) if node.name == source:
            pairs = zip(tree.get_children(node), entry, strict=True)
            return sum_over_context([Comparison("=", a, b) for a, b in pairs if a != b], _ONE)
        case ValueTerm() | NeuronTerm():
            return _ZERO
        case ScaledTerm(weight, operand):
            inner = build_weight(operand, source, entry)
            return _ZERO if inner == _ZERO else tree.Product((weight, inner))
        case SumTerm(operands):
            return add_terms(
                [w for operand in operands if (w := build_weight(operand, source, entry)) != _ZERO]
            )
        case PiecewiseTerm(branches):
            weights = [(build_weight(operand, source, entry), condition) for operand, condition in branches]
            return _ZERO if all(weight == _ZERO for weight, _ in weights) else make_piecewise(*weights)
        case RangeSumTerm(bounds, operand):
            if (inner := build_weight(operand, source, entry)) == _ZERO:
                return _ZERO
            for position, index in enumerate(entry if source else ()):
                # Then at most one summand is not 0.
                if source and _is_selected_by(operand, source, bounds.index, position):
                    selected = tree.substitute_names(inner, {bounds.index: index})
                    return sum_over_context([make_membership(index, bounds.low, bounds.high)], selected)
            return sum_over_context([bounds], inner)
        case _:
            assert_never(term)


def _list_array_reads(term: AffineTerm) -> list[tuple[NeuronContext, Node]]:
    """Return each read of an array of sources in `term`, with the ranges and conditions around it."""
    match term:
        case ValueTerm(node):
            return [((), node)] if tree.get_children(node) else []
        case RangeSumTerm(bounds, operand):
            return [((bounds, *context), read) for context, read in _list_array_reads(operand)]
        case PiecewiseTerm(branches):
            reads: list[tuple[NeuronContext, Node]] = []
            for position, (operand, condition) in enumerate(branches):
                guard = conjoin_formulas(
                    [*(tree.Not(earlier) for _, earlier in branches[:position]), condition]
                )
                reads += [((guard, *context), read) for context, read in _list_array_reads(operand)]
            return reads
    return [read for operand in list_operands(term) for read in _list_array_reads(operand)]


def count_weights_in_row(term: AffineTerm) -> Node:
    """Return an upper bound on the non-zero weights of `term`, with its bias.

    A weight that reads a parameter counts as not 0, and two reads of an array as two unless they are alike.
    """
    counts = [sum_over_context(context, _ONE) for context, _ in dict.fromkeys(_list_array_reads(term))]
    for source in [
        None,
        *dict.fromkeys(read.name for read in iterate_reads(term) if not tree.get_children(read)),
    ]:
        weight = build_weight(term, source)
        is_nonzero = TRUE if collect_free_names(weight) else Comparison("!=", weight, _ZERO)
        counts.append(sum_over_context([is_nonzero], _ONE))
    return add_terms(counts)
