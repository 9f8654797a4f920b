"""Lemma 15, as in Section B.4: each layer adds one breakpoint, and shifts the input by one piece."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from math import floor

from exactnets.builders.breakpoints import find_target_knots
from exactnets.builders.construction import Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.library.entry import LibraryEntry
from exactnets.prover.outlines.outline import Outline
from exactnets.prover.proof.hints import Hint, LemmaReference, between_marks
from exactnets.trusted.base.validators import Vector, check_length, expect_increasing, parse_vector
from exactnets.trusted.kernel.forms import AffineForm


@dataclass(frozen=True)
class PolylineFacts:
    """The facts about a polyline. Piece k, numbered from 0, lies between knots k and k + 1."""

    knots: Sequence[Fraction]
    prefix_facts: list[LemmaReference]  # fact k gives the state of layer k, where x >= knots[k]
    suffix_facts: list[
        LemmaReference
    ]  # fact k shows that the later layers preserve it, where x <= knots[k + 1]

    def piece(self, k: int) -> Hint:
        """Return the hint that proves the output on piece `k`."""
        return [self.prefix_facts[k], *self.suffix_facts[k : k + 1]]

    def get_hint_at(self, point: Fraction) -> Hint:
        """Return the hint for the piece that contains `point`."""
        return self.piece(min(bisect_right(self.knots, point), len(self.prefix_facts)) - 1)


class Polyline:
    """Layers of width 2 whose `output` interpolates (knots[k], values[k]) linearly, from the first knot to
    the last.
    """

    def __init__(
        self, net: DenseBuilder, x: AffineForm, knots: Sequence[Fraction], values: Sequence[Fraction]
    ):
        knots = expect_increasing(2)(knots, "knots")
        values = parse_vector(values, "values")
        check_length(values, len(knots), "values", "one for each knot")
        self.x = x
        self.knots = knots
        self.values = values
        self.lengths = [right - left for left, right in pairwise(knots)]
        a = self.slopes = [(values[k + 1] - values[k]) / length for k, length in enumerate(self.lengths)]

        # g[k] equals the polyline up to piece k, and continues that piece's line. All have g[k] >= K.
        end_values = [values[k] + slope * (knots[-1] - knots[k]) for k, slope in enumerate(a)]
        K = self.K = floor(min(*end_values, *values))
        (u,) = net.layer(x - knots[0])
        self.layers = [[u]]
        self.g = [u * a[0] + values[0]]
        for k in range(1, len(a)):  # u becomes relu(x - knots[k]), and changes the slope from there on
            u, shifted_g = net.layer(u - self.lengths[k - 1], self.g[-1] - K)
            self.layers.append([u, shifted_g])
            self.g.append(u * (a[k] - a[k - 1]) + (shifted_g + K))
        self.output = self.g[-1]

    def prove(self, outline: Outline) -> PolylineFacts:
        """Add the facts about each piece to `outline`, and return them."""
        g, piece_count = self.g, len(self.slopes)
        before_last_knot = self.x <= self.knots[-1]
        prefix_facts: list[LemmaReference] = []
        for k in range(piece_count):
            u = self.layers[k][0]
            offset = self.x - self.knots[k]
            state = [u.equals(offset), g[k].equals(offset * self.slopes[k] + self.values[k])]
            hints: Hint = [prefix_facts[-1:], self.layers[k]]
            prefix_facts.append(
                outline.fact("reach", [offset >= 0, before_last_knot], state, hints, f"k = {k + 1}")
            )
        suffix_facts: list[LemmaReference] = []
        for k in reversed(range(piece_count - 1)):
            premises = [self.layers[k][0] <= self.lengths[k], g[k] >= self.K]
            hints = [self.layers[k + 1], suffix_facts[-1:]]
            suffix_facts.append(
                outline.fact("keep", premises, [self.output.equals(g[k])], hints, f"k = {k + 1}")
            )
        return PolylineFacts(self.knots, prefix_facts, suffix_facts[::-1])


def build_construction(
    target: str | None, interval: tuple[Fraction, Fraction], knots: Vector, values: Vector
) -> Construction:
    if target is not None:
        knots, values = find_target_knots(target, interval)
    net = DenseBuilder(1)
    polyline = Polyline(net, net.x[0], knots, values)

    def prove_claims(outline: Outline) -> None:
        facts = polyline.prove(outline)
        y = outline.y[0]
        if target is None:
            for k in range(len(knots) - 1):
                outline.claim(f"piece {k + 1}", [facts.piece(k), y])
            return
        on_each_piece = between_marks(polyline.x, knots[1:-1], facts.piece)
        for claim_index in outline.get_claim_indices("f is the target"):
            premises, (equality,) = outline.problem.claims[claim_index].sequent
            outline.prove_claim_case(
                claim_index, [on_each_piece, y, outline.collect_local_gates(*premises, equality)]
            )

    return Construction(net.finish(polyline.output), prove_claims)


LIBRARY_ENTRY = LibraryEntry(build_construction)
