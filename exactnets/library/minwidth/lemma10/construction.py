"""Lemma 10. The paper's proof is by compactness; here tangent planes of a paraboloid sweep across the cube.

With h = 1/n, each point z of the lattice (hZ - 1/2)^(d-1) has a plane, and each round raises all planes by
h^2. A plane is above its neighbours only near z, so it removes a small piece.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count, product
from math import ceil, isqrt

from exactnets.builders.construction import Construction
from exactnets.builders.polytopes import (
    HomogeneousVertex,
    compute_bounding_box,
    cut_polytope,
    get_box_vertices,
)
from exactnets.library.entry import LibraryEntry
from exactnets.library.minwidth.definitions.cells import HalfSpaceCut, compute_squared_diameter
from exactnets.library.minwidth.definitions.geometry import compute_inner_product, create_unit_cube
from exactnets.library.minwidth.definitions.polytopes import evaluate_half_space
from exactnets.prover.outlines.outline import Outline
from exactnets.prover.proof.hints import Hint, LemmaReference, Relax
from exactnets.trusted.base.errors import check_limit
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.base.validators import Box, Vector
from exactnets.trusted.kernel.forms import AffineForm, compute_dot_product

MAX_CUTS = 25_000


@dataclass(frozen=True)
class CutPiece:
    """The piece that `cut` removes: its maximum of -(a.x + b), and the earlier cuts, numbered from 1, that
    bound it.
    """

    cut: HalfSpaceCut
    depth: Fraction
    bounding_cuts: list[int]


def _generate_planes(domain: Box, n: int) -> Iterator[list[Vector]]:
    """Yield the rows (a, b) of each round, mapped from the unit cube to `domain`."""
    d = len(domain)
    lengths = [high - low for low, high in domain]
    origin = [low for low, _ in domain]
    lattice = sorted(product(range(n + 1), repeat=d - 1), key=lambda indices: [k % 2 for k in indices])
    rows = []
    for indices in lattice:
        z = [Fraction(k, n) - Fraction(1, 2) for k in indices]
        a = [c / length for c, length in zip([*[-2 * z_j for z_j in z], Fraction(1)], lengths, strict=True)]
        rows.append((a, sum(z_j**2 + z_j for z_j in z) - compute_inner_product(a, origin)))
    for round_index in count():
        t = Fraction(1 - d, 4) + Fraction(round_index, n * n)
        yield [(*a, b - t) for a, b in rows]


def compute_pieces(domain: Box, cuts: Sequence[HalfSpaceCut]) -> list[CutPiece]:
    """Return the pieces of a user's `cuts`. An empty piece is bounded by all facets of the remainder."""
    vertices, pieces = get_box_vertices(domain), []
    bounding_cuts: list[int] = []
    for number, given_cut in enumerate(cuts, 1):
        kept, removed, _ = cut_polytope(vertices, (*given_cut.a, given_cut.b), number)
        bounding_cuts = (
            _collect_tight_cuts(removed or vertices) if vertices else sorted({*bounding_cuts, number - 1})
        )
        pieces.append(CutPiece(given_cut, given_cut.gap, bounding_cuts))
        vertices = kept
    return pieces


def _collect_tight_cuts(vertices: Sequence[HomogeneousVertex]) -> list[int]:
    """Return the numbers of the cuts whose hyperplanes contain any of `vertices`."""
    return sorted({j for v in vertices for j in v.tight_constraints if j > 0})


def sweep_domain(domain: Box, n: int, delta: Fraction | None = None) -> Iterator[CutPiece]:
    """Yield the pieces for the lattice of resolution `n`.

    As in the paper, one last cut removes the whole remainder once its diameter is at most `delta`.
    """
    if len(domain) == 1:
        yield from _cut_into_slabs(domain, n)
        return
    vertices = get_box_vertices(domain)
    cut_count = 0
    bottom, top = domain[-1]
    final_row = (*[Fraction(0)] * (len(domain) - 1), Fraction(1), bottom - 2 * top)
    for rows in _generate_planes(domain, n):
        remainder_box = compute_bounding_box(v.point for v in vertices)
        if delta is not None and compute_squared_diameter(remainder_box) <= delta**2:
            rows = [final_row]
        for row in rows:
            kept, removed, face = cut_polytope(vertices, row, cut_count + 1)
            if removed and all(
                evaluate_half_space(row, v.point) == 0 for v in kept
            ):  # only a face would remain
                row, kept, removed, face = final_row, [], vertices, []
            if removed:
                cut_count, vertices = cut_count + 1, kept
                points = [v.point for v in (*removed, *face)]
                depth = -min(evaluate_half_space(row, v) for v in points)
                yield CutPiece(
                    HalfSpaceCut(row[:-1], row[-1], compute_bounding_box(points)),
                    depth,
                    _collect_tight_cuts(removed),
                )
            if not vertices:
                return


def estimate_cut_count(d: int, n: int) -> int:
    """Estimate the number of cuts for the lattice of resolution `n` in dimension `d`."""
    return n if d == 1 else n * n * int((n + 1) ** (d - 1))


def _cut_into_slabs(domain: Box, n: int) -> list[CutPiece]:
    """Return `n` equal slabs along the last axis.

    The last cut lies beyond the domain, to remove its top face.
    """
    low, high = domain[-1]
    a = (*[Fraction(0)] * (len(domain) - 1), Fraction(1))
    thickness = (high - low) / n
    pieces = []
    for k in range(n):
        top = low + thickness * (k + 1)
        b = -top - thickness if top == high else -top
        slab = HalfSpaceCut(a, b, (*domain[:-1], (top - thickness, top)))
        pieces.append(CutPiece(slab, thickness, [k] if k else []))
    return pieces


def find_coarsest_pieces(domain: Box, delta: Fraction) -> list[CutPiece]:
    """Return the pieces of the coarsest lattice on which every diameter is at most `delta`."""
    d = len(domain)
    quantity = f"cuts for pieces of diameter {abbreviate_rational(delta)}"
    *squares, last_square = [((high - low) / delta) ** 2 for low, high in domain]
    cross_section = sum(squares, Fraction(0))
    if cross_section < 1 and (d == 1 or last_square / (1 - cross_section) <= 4**d):
        n = isqrt(ceil(last_square / (1 - cross_section)) - 1) + 1
        check_limit(n, MAX_CUTS, quantity)
        return _cut_into_slabs(domain, n)
    # From n = 4 on some piece is two steps wide along every axis but the last, so skip those that must fail.
    min_n = isqrt(ceil(4 * cross_section) - 1) + 1
    for n in count(min_n if min_n > 4 else 1):
        check_limit(estimate_cut_count(d, min(n, 2**64)), MAX_CUTS, quantity)
        pieces = []
        for piece in sweep_domain(domain, n, delta):
            if compute_squared_diameter(piece.cut.box) > delta**2:
                break
            pieces.append(piece)
        else:
            break
    return pieces


class RemainderFacts:
    """The facts about m_i, the minimum of a.x + b over the first i cuts. K_i is the set where m_i >= 0."""

    def __init__(self, outline: Outline, x: Sequence[AffineForm], pieces: Sequence[CutPiece]) -> None:
        self.outline = outline
        self.pieces = pieces
        self.heights = {
            i: compute_dot_product(piece.cut.a, x) + piece.cut.b for i, piece in enumerate(pieces, 1)
        }
        self.m = {i: outline[f"m{i}"] for i in self.heights}
        self._inclusions: dict[tuple[int, int], LemmaReference] = {}

    def prove_inclusion(self, i: int, stride: int = 1) -> LemmaReference:
        """Prove that K_i lies in K_(i - stride), where `stride` is a power of 2.

        With a stride of 1, the fact also concludes that K_i lies in the half-space of cut i.
        """
        if (i, stride) not in self._inclusions:
            outline, m = self.outline, self.m
            conclusions = [m[i - stride] >= 0] if i > stride else []
            if stride > 1:
                half = stride // 2
                halves = [self.prove_inclusion(i, half), self.prove_inclusion(i - half, half)]
                fact = outline.fact("nested", [m[i] >= 0], conclusions, halves, f"i = {i}")
            else:
                hints: Hint = [Relax(AffineForm(dict.fromkeys(outline.collect_local_gates(m[i]), 1))), m[i]]
                fact = outline.fact(
                    "kept", [m[i] >= 0], [*conclusions, self.heights[i] >= 0], hints, f"i = {i}"
                )
            self._inclusions[i, stride] = fact
        return self._inclusions[i, stride]

    def _prove_inside_cuts(self, i: int, cut_numbers: Sequence[int]) -> LemmaReference:
        """Prove that K_i lies in the half-spaces of `cut_numbers`, each in O(log i) inclusions."""
        hints = []
        current = i
        for j in reversed(cut_numbers):
            while current > j:
                # The largest power of 2 that divides `current` and does not pass j, so that facts are shared.
                stride = min(current & -current, 1 << ((current - j).bit_length() - 1))
                hints.append(self.prove_inclusion(current, stride))
                current -= stride
            hints.append(self.prove_inclusion(j))
        conclusions = [self.heights[j] >= 0 for j in cut_numbers]
        return self.outline.fact("walls", [self.m[i] >= 0], conclusions, hints, f"i = {i}")

    def prove_claims(self) -> None:
        """Prove that each piece lies in its box, and that the last remainder is empty."""
        for i, piece in enumerate(self.pieces, 1):
            hint: Hint = self._prove_inside_cuts(i - 1, piece.bounding_cuts) if piece.bounding_cuts else []
            self.outline.claim(f"the box of piece {i}", hint)
        last = len(self.pieces)
        is_empty = self._prove_inside_cuts(last, [*self.pieces[-1].bounding_cuts, last])
        self.outline.claim("the cuts leave nothing", is_empty)


def build_partition(domain: Box, delta: Fraction) -> Construction:
    """Return cuts that partition `domain` into pieces of diameter at most `delta`, with their outline."""
    pieces = find_coarsest_pieces(domain, delta)

    def prove_claims(outline: Outline) -> None:
        RemainderFacts(outline, outline.problem.x, pieces).prove_claims()

    return Construction(None, prove_claims, {"cuts": [piece.cut for piece in pieces]})


def build_construction(n: int, delta: Fraction) -> Construction:
    return build_partition(create_unit_cube(n), delta)


LIBRARY_ENTRY = LibraryEntry(build_construction)
