"""Writes inferred invariants into a family's text, in the user's names."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from exactnets.prover.families.interpreter import TOKEN_LOOP_KEY
from exactnets.storage.serialization import INFERRED_COMMENT
from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.printer import format_node
from exactnets.trusted.syntax.tree import Comparison, Node
from exactnets.trusted.vcgen.program import Family, IndexRange, Lambda
from exactnets.trusted.vcgen.symbols import TRUE
from exactnets.trusted.vcgen.text_parser import iterate_source_lines

from .candidates import CandidateInvariant
from .loop_heads import LoopHead
from .rewriting import count_nodes, simplify_sums


def _match_pattern(pattern: Node, node: Node, parameters: Sequence[str], bindings: dict[str, Node]) -> bool:
    """Return whether `bindings` of the `parameters` extend so that `pattern` is `node`, and extend them."""
    if isinstance(pattern, tree.Name) and pattern.name in parameters:
        return bindings.setdefault(pattern.name, node) == node
    children, other_children = tree.get_children(pattern), tree.get_children(node)
    return (
        len(children) == len(other_children)
        and tree.map_children(pattern, lambda _: TRUE) == tree.map_children(node, lambda _: TRUE)
        and all(
            _match_pattern(a, b, parameters, bindings) for a, b in zip(children, other_children, strict=True)
        )
    )


def fold_abbreviations(node: Node, abbreviations: Mapping[str, Lambda], array_names: set[str]) -> Node:
    """Return `node` with each instance of the body of a `let` replaced by its name."""
    for name, definition in reversed(list(abbreviations.items())):
        for pattern in (definition.body, simplify_sums(definition.body)):
            bindings: dict[str, Node] = {}
            is_match = _match_pattern(pattern, node, definition.parameters, bindings)
            if is_match and len(bindings) == len(definition.parameters):
                arguments = tuple(
                    fold_abbreviations(bindings[p], abbreviations, array_names) for p in definition.parameters
                )
                reference_type = tree.Subscript if name in array_names else tree.Call
                return reference_type(name, arguments) if arguments else tree.Name(name)
    return tree.map_children(node, lambda child: fold_abbreviations(child, abbreviations, array_names))


def _format_conjunction(formulas: Sequence[Node]) -> list[str]:
    """Return the text of each conjunct. `a <= b` and `b <= c` are joined to the chain `a <= b <= c`."""
    pending, texts = [part for formula in formulas for part in tree.split_conjuncts(formula)], []
    links = [f for f in pending if isinstance(f, Comparison) and f.operator in ("<", "<=")]
    for first in links:
        second = next((f for f in links if f in pending and f is not first and f.left == first.right), None)
        if first in pending and second:
            pending = [formula for formula in pending if formula not in (first, second)]
            texts.append(f"{format_node(first)} {second.operator} {format_node(second.right)}")
    is_alone = len(pending) + len(texts) == 1
    return texts + [
        format_node(f)
        if is_alone or not isinstance(f, tree.Or | tree.Implication | tree.ForAll)
        else f"({format_node(f)})"
        for f in pending
    ]


def _format_invariants(
    family: Family, head: LoopHead, invariants: Sequence[CandidateInvariant]
) -> Iterator[str]:
    abbreviations = {
        name: definition
        for name, definition in family.abbreviations.items()
        if 0 < definition.body.span.line_number <= head.last_line_number and count_nodes(definition.body) > 1
    }
    used_nodes = (node for formula in family.source_formulas for node in tree.iterate_nodes(formula))
    array_names = {node.name for node in used_nodes if isinstance(node, tree.Subscript)}

    def fold_node(node: Node) -> Node:
        return fold_abbreviations(node, abbreviations, array_names)

    groups: dict[tuple[tuple[IndexRange, ...], Node], list[Node]] = defaultdict(list)
    for invariant in invariants:
        groups[invariant.ranges, invariant.guard].append(fold_node(invariant.predicate))
    for (ranges, guard), predicates in groups.items():
        prefix = "".join(
            f"for {r.index} in {format_node(fold_node(r.low))} .. {format_node(fold_node(r.high))}: "
            for r in ranges
        )
        if guard != TRUE:
            sides = (" and ".join(_format_conjunction(side)) for side in ([fold_node(guard)], predicates))
            yield prefix + " => ".join(sides)
            continue
        comparisons = [predicate for predicate in predicates if isinstance(predicate, Comparison)]
        others = [format_node(predicate) for predicate in predicates if predicate not in comparisons]
        yield from (prefix + text for text in _format_conjunction(comparisons) + others)


def annotate_text(
    text: str, family: Family, heads: Sequence[LoopHead], invariants: Sequence[CandidateInvariant]
) -> str:
    """Return `text`, the source of `family`, with an `invariant` line for each group of `invariants`."""
    lines, code_lines = text.splitlines(), list(iterate_source_lines(text))
    for head in heads:
        first = head.last_line_number if head.key == TOKEN_LOOP_KEY else head.key + 1
        indentation = min(
            line.indentation for line in code_lines if first <= line.number <= head.last_line_number
        )
        for formula in _format_invariants(family, head, [c for c in invariants if c.head is head]):
            lines[head.last_line_number - 1] += (
                f"\n{' ' * indentation}invariant {formula}  # {INFERRED_COMMENT}"
            )
    return "\n".join(lines) + "\n"
