"""The encoder of Section B.3: a step of Lemma 11 for each cut of Lemma 10, and then Lemma 12.

A step collapses its cell to a point (Lemma 20). One projection (Lemma 19) then moves that point onto a line
outside the domain, far enough along it to lie in every later half-space. So no point is moved twice.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from math import ceil, floor

from exactnets.builders.dense import DenseBuilder
from exactnets.library.minwidth.definitions.geometry import compute_inner_product, create_point_box
from exactnets.library.minwidth.definitions.polytopes import evaluate_half_space
from exactnets.library.minwidth.lemma10.construction import CutPiece, RemainderFacts
from exactnets.library.minwidth.lemma12.construction import find_separating_direction
from exactnets.library.minwidth.lemma19.projections import (
    ObliqueProjection,
    append_projections,
    compute_radius,
    create_unit_vector,
)
from exactnets.library.minwidth.lemma20.construction import plan_collapse
from exactnets.prover.outlines.outline import Outline
from exactnets.prover.proof.hints import Hint, LemmaReference
from exactnets.trusted.base.validators import Box
from exactnets.trusted.kernel.forms import (
    ZERO,
    AffineForm,
    Constraint,
    between,
    compute_dot_product,
    constrain_to_box,
    equate_all,
)


def _assign_gap(piece: CutPiece, domain: Box, gap_fraction: Fraction) -> CutPiece:
    """Give `piece` a gap, a power of 2, that takes at most `gap_fraction` of `domain` and leaves a nonempty
    cell.
    """
    extent = max(abs(a_j) * (high - low) for a_j, (low, high) in zip(piece.cut.a, domain, strict=True))
    max_gap = min(gap_fraction * extent, piece.depth / 2)
    gap = Fraction(1, 2 ** ceil(1 / max_gap - 1).bit_length())
    return replace(piece, cut=replace(piece.cut, gap=gap))


class PaperEncoder:
    """Layers of width max(dx, 2) whose `output` is codewords[i] on cell i.

    If `pieces` have no gaps yet, they get gaps that take at most `gap_fraction` of `domain` in total.
    """

    def __init__(
        self,
        net: DenseBuilder,
        x: Sequence[AffineForm],
        domain: Box,
        pieces: Sequence[CutPiece],
        gap_fraction: Fraction,
    ) -> None:
        self.x = x
        self.domain = domain
        self.pieces = [
            piece if piece.cut.gap else _assign_gap(piece, domain, gap_fraction / len(pieces))
            for piece in pieces
        ]
        self.cells: dict[str, object] = {"cuts": [piece.cut for piece in self.pieces]}

        # For dx = 1, the line is embedded in the plane as x -> (x, 0).
        width = max(len(x), 2)
        padding = (Fraction(0),) * (width - len(x))
        sides = [(floor(low) - 2, ceil(high)) for low, high in [*domain, *create_point_box(padding)]]
        half_spaces = [(*piece.cut.a, *padding, piece.cut.b) for piece in self.pieces]

        # The cells' images lie on a line parallel to `axis`, along which every cut's a.x + b increases.
        axis = self.axis = len(x) - 1
        offset_axis = 1 if padding else 0
        origin = tuple(
            Fraction(0 if j == axis else low + (j == offset_axis)) for j, (low, _) in enumerate(sides)
        )
        start = ceil(max(-evaluate_half_space(H, origin) / H[axis] for H in half_spaces))
        self.points = [
            (*origin[:axis], Fraction(start + i), *origin[axis + 1 :]) for i in range(len(half_spaces))
        ]
        line_radius = compute_radius([self.points[0], self.points[-1]])
        line_half_space = (*create_unit_vector(offset_axis, width), -origin[offset_axis])

        self.states = [[*x, *[ZERO] * len(padding)]]
        self.gates = []
        for H, piece, destination in zip(half_spaces, self.pieces, self.points, strict=True):
            deepest_corner = tuple(
                high if a_j < 0 else low for (low, high), a_j in zip(domain, H, strict=False)
            )
            collapse = plan_collapse(
                H, axis, sides, piece.cut.gap, -evaluate_half_space(H, deepest_corner + padding)
            )
            displacement = tuple(u - v for u, v in zip(destination, collapse.point, strict=True))
            projections = [*collapse.projections, ObliqueProjection(line_half_space, displacement)]
            layers = append_projections(net, self.states[-1], projections, max(collapse.radius, line_radius))
            self.gates.append(layers.gates)
            self.states.append(layers.outputs)

        a = find_separating_direction(self.points)
        self.output = compute_dot_product(a, self.states[-1])
        self.codewords = [compute_inner_product(a, point) for point in self.points]

    def _encode_codeword_segment(self, state: Sequence[AffineForm]) -> list[Constraint]:
        """Return the constraints that `state` lies on the segment through the cells' images."""
        first, last = self.points[0], self.points[-1]
        on_line = [y.equals(first[j]) for j, y in enumerate(state) if j != self.axis]
        return [*on_line, *between(first[self.axis], state[self.axis], last[self.axis])]

    def prove_cells(self, outline: Outline) -> Callable[[int], Hint]:
        remainders = RemainderFacts(outline, self.x, self.pieces)
        remainders.prove_claims()
        states = self.states
        in_domain = constrain_to_box(self.x, self.domain)

        # The first i steps are the identity on K_i.
        prefix_facts: list[list[LemmaReference]] = [[]]
        for i in range(1, len(self.pieces)):
            premises = [*in_domain, remainders.m[i] >= 0]
            hints: Hint = [remainders.prove_inclusion(i), prefix_facts[-1], self.gates[i - 1]]
            is_fixed = equate_all(states[i], states[0])
            prefix_facts.append([outline.fact("K_i stays fixed", premises, is_fixed, hints, f"i = {i}")])

        # The later steps are the identity on the segment of images.
        suffix_facts: list[list[LemmaReference]] = [[]]
        for i in reversed(range(1, len(self.pieces))):
            premises = self._encode_codeword_segment(states[i])
            hints = [self.gates[i], suffix_facts[-1]]
            is_fixed = equate_all(states[-1], states[i])
            suffix_facts.append([outline.fact("parked points stay", premises, is_fixed, hints, f"i = {i}")])
        suffix_facts.reverse()
        return lambda i: [prefix_facts[i], self.gates[i], suffix_facts[i]]
