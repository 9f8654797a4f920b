"""Twice the maximum of five numbers is a signed sum of nine terms, each with binary maxima nested twice."""

from exactnets.builders.construction import Construction
from exactnets.builders.expression_compiler import compile_expression
from exactnets.library.entry import LibraryEntry


def build_construction() -> Construction:
    left_pair, right_pair = ("x1", "x2"), ("x3", "x4")
    max_pair_sum = "max(x1 + x2, x3 + x4)"
    positive_terms = [
        f"max(max(2*x5, {a} + {b}), max({pivot}, {c}) + max({pivot}, {d}))"
        for (a, b), (c, d) in ((left_pair, right_pair), (right_pair, left_pair))
        for pivot in (a, b)
    ]
    positive_terms.append(f"max(2*x5, {max_pair_sum})")
    negative_terms = [f"max(max(2*x5, {a} + {c}), {max_pair_sum})" for a in left_pair for c in right_pair]
    network, _ = compile_expression(f"({' + '.join(positive_terms)} - {' - '.join(negative_terms)})/2")
    return Construction(network)


LIBRARY_ENTRY = LibraryEntry(build_construction)
