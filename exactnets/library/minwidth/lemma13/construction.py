"""Lemma 13, as in Section B.4: Lemma 15 for the polyline through the points, flat outside them."""

from collections.abc import Sequence
from fractions import Fraction

from exactnets.builders.construction import Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.library.entry import LibraryEntry
from exactnets.library.minwidth.lemma15.construction import Polyline
from exactnets.prover.outlines.outline import Outline
from exactnets.trusted.base.validators import Vector


def append_extended_polyline(
    net: DenseBuilder, knots: Sequence[Fraction], values: Sequence[Fraction]
) -> Polyline:
    """Append the polyline through the points, extended by constants so that its domain contains [0, 1]."""
    points = {min(knots[0], Fraction(0)): values[0]} | dict(zip(knots, values, strict=True))
    points.setdefault(max(knots[-1], Fraction(1)), values[-1])
    return Polyline(net, net.x[0], list(points), list(points.values()))


def build_construction(knots: Vector, values: Vector) -> Construction:
    net = DenseBuilder(1)
    polyline = append_extended_polyline(net, knots, values)

    def prove_claims(outline: Outline) -> None:
        facts = polyline.prove(outline)
        for i, knot in enumerate(knots, 1):
            outline.claim(f"value {i}", [facts.get_hint_at(knot), outline.y])

    return Construction(net.finish(polyline.output), prove_claims)


LIBRARY_ENTRY = LibraryEntry(build_construction)
