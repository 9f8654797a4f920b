"""The conditions under which the parts of a claim say anything."""

from collections.abc import Iterator, Set

from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Node

from .program import Family
from .symbols import TRUE, conjoin_formulas


def _iterate_guards(formula: Node, output_names: Set[str]) -> Iterator[Node]:
    """Yield, for each innermost part of `formula`, a formula that holds where that part is reached."""
    match formula:
        case tree.And(operands):
            for operand in operands:
                yield from _iterate_guards(operand, output_names)
        case tree.Implication(condition, consequence) | tree.Or((tree.Not(condition), consequence)):
            reads_output = not output_names.isdisjoint(tree.collect_free_names(condition))
            for guard in () if reads_output else _iterate_guards(consequence, output_names):
                yield conjoin_formulas([condition, guard])
            yield from [TRUE] * reads_output
        case tree.ForAll(index, low, high, body):
            reads_output = not output_names.isdisjoint(tree.collect_free_names(low, high))
            for guard in () if reads_output else _iterate_guards(body, output_names):
                yield tree.Not(tree.ForAll(index, low, high, tree.Not(guard)))
        case _:
            yield TRUE


def list_claim_guards(family: Family, claim: Node) -> list[Node]:
    """Return formulas without outputs. If one of them holds nowhere, a part of `claim` is vacuous."""
    guards = dict.fromkeys(_iterate_guards(claim, set(family.list_output_names())))
    return [guard for guard in guards if guard != TRUE]
