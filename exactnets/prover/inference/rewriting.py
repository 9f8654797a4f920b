"""Substitution and linear normalization of a family's terms."""

from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction

from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Node
from exactnets.trusted.vcgen.program import Lambda
from exactnets.trusted.vcgen.symbols import apply_lambda, make_number

ZERO, ONE = make_number(0), make_number(1)

# The non-zero coefficient of each summand that is no sum and has no numeric factor. The constant's key is
# `ONE`.
type LinearCombination = dict[Node, Fraction]


def count_nodes(node: Node) -> int:
    return sum(1 for _ in tree.iterate_nodes(node))


def substitute_values(node: Node, definitions: Mapping[str, Lambda]) -> Node:
    """Return `node` with each scalar, and each entry of an array, replaced by its definition."""
    node = tree.map_children(node, lambda child: substitute_values(child, definitions))
    if isinstance(node, tree.Name | tree.Subscript) and node.name in definitions:
        function, indices = definitions[node.name], tree.get_children(node)
        if len(function.parameters) == len(indices):
            return apply_lambda(function, indices)
    return node


def replace_subtree(node: Node, old: Node, new: Node) -> Node:
    return new if node == old else tree.map_children(node, lambda child: replace_subtree(child, old, new))


def multiply_terms(*factors: Node) -> Node:
    """Return the product in the given order, without factors of 1."""
    flat = [
        z
        for factor in factors
        for z in (factor.operands if isinstance(factor, tree.Product) else [factor])
        if z != ONE
    ]
    return ONE if not flat else flat[0] if len(flat) == 1 else tree.Product(tuple(flat))


def build_monomial(factors: Sequence[Node]) -> Node:
    """Return the product of `factors` with repeated factors as powers, and the reciprocals last."""
    counts = Counter(sorted(factors, key=lambda z: isinstance(z, tree.Reciprocal)))
    return multiply_terms(
        *(z if count == 1 else tree.Power(z, make_number(count)) for z, count in counts.items())
    )


def split_linear(node: Node) -> LinearCombination:
    """Return `node` as a linear combination. A product of several non-constant factors is not expanded."""
    match node:
        case tree.Number(value):
            return {ONE: value} if value else {}
        case tree.Negation(operand):
            return {term: -coefficient for term, coefficient in split_linear(operand).items()}
        case tree.Reciprocal(tree.Number(value)) if value:
            return {ONE: 1 / value}
        case tree.Sum(operands):
            total: LinearCombination = {}
            for operand in operands:
                for term, coefficient in split_linear(operand).items():
                    total[term] = total.get(term, 0) + coefficient
            return {term: coefficient for term, coefficient in total.items() if coefficient}
        case tree.Product(operands):
            scale, factors = Fraction(1), []
            for operand in operands:
                if (part := split_linear(operand)).keys() <= {ONE}:
                    scale *= part.get(ONE, 0)
                else:
                    factors.append((operand, part))
            rest = (
                factors[0][1]
                if len(factors) == 1
                else {multiply_terms(*(z for z, _ in factors)): Fraction(1)}
            )
            return {term: scale * coefficient for term, coefficient in rest.items() if scale}
    return {node: Fraction(1)}


def join_linear(combination: Mapping[Node, Fraction]) -> Node:
    """Return the term of `combination`. It starts with a positive summand if it has one."""
    items = sorted(combination.items(), key=lambda item: item[0] == ONE)
    if first := next((item for item in items if item[1] > 0), None):
        items.insert(0, items.pop(items.index(first)))
    summands: list[Node] = []
    for term, coefficient in items:
        divisor = [tree.Reciprocal(make_number(coefficient.denominator))] * (coefficient.denominator != 1)
        product = multiply_terms(make_number(abs(coefficient.numerator)), term, *divisor)
        summands.append(product if coefficient > 0 else tree.Negation(product))
    return ZERO if not summands else summands[0] if len(summands) == 1 else tree.Sum(tuple(summands))


def subtract_terms(left: Node, right: Node) -> LinearCombination:
    return split_linear(tree.Sum((left, tree.Negation(right))))


def simplify_sums(node: Node) -> Node:
    """Return `node` with each sum normalized if that shortens it, as after a substitution in `i - 1`."""
    node = tree.map_children(node, simplify_sums)
    if isinstance(node, tree.Sum) and count_nodes(joined := join_linear(split_linear(node))) < count_nodes(
        node
    ):
        return joined
    return node


def solve_for_name(left: Node, right: Node, name: str) -> tuple[Node, Fraction] | None:
    """Solve `left == right` for `name`. Also return its coefficient in `left - right`."""
    difference = subtract_terms(left, right)
    coefficient = difference.pop(tree.Name(name), None)
    if coefficient is None or name in tree.collect_free_names(*difference):
        return None
    return join_linear({term: -c / coefficient for term, c in difference.items()}), coefficient
