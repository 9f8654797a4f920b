"""Subdomains (boxes and simplices), and first-order Taylor models on them.

A subdomain has local coordinates t. In a box each ranges over [-1, 1]. In a simplex they are barycentric.
In both, every |t_i| is at most 1.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import combinations, zip_longest
from math import factorial, gcd, lcm, prod
from operator import and_
from typing import NamedTuple

from exactnets.trusted.base.validators import Box

from .intervals import ZERO_INTERVAL, Interval
from .pieces import AffinePiece, PolytopeVertex

MODEL_BITS = 40  # significant bits kept of a model's remainder, and of each term of an integral
MAX_DIMENSION = 3  # of a simplex
MOMENT_SCALE = 60 << MODEL_BITS  # makes means and variances integers up to that dimension
MAX_MODEL_BITS = 2048  # an inexact model is rounded to at most this many bits


class TaylorModel(NamedTuple):
    """The functions between (slopes . t + low) / denominator and (slopes . t + high) / denominator.

    The interval from `low` to `high` is the remainder. A model is exact if the two are equal.
    """

    low: int
    high: int
    denominator: int
    slopes: Sequence[int] = ()


def combine_models(
    terms: Sequence[tuple[int, TaylorModel]], divisor: int = 1, remainder: Interval = ZERO_INTERVAL
) -> TaylorModel:
    """Return a model of the sum of factor / `divisor` * model over `terms`, plus the interval `remainder`.

    An exact result is reduced to lowest terms. An inexact one with long integers is rounded outward.
    """
    if len(terms) == 1 and terms[0][0] == divisor and remainder == ZERO_INTERVAL:
        return terms[0][1]
    denominator = lcm(divisor * lcm(*[model.denominator for _, model in terms]), remainder[2])
    low = remainder[0] * (denominator // remainder[2])
    high = remainder[1] * (denominator // remainder[2])
    slopes = list[int]()
    for factor, (term_low, term_high, term_denominator, term_slopes) in terms:
        scale = factor * (denominator // (divisor * term_denominator))
        low += scale * (term_low if scale > 0 else term_high)
        high += scale * (term_high if scale > 0 else term_low)
        if not slopes:
            slopes = [scale * t for t in term_slopes]
        elif term_slopes:
            slopes = [s + scale * t for s, t in zip_longest(slopes, term_slopes, fillvalue=0)]
    if low == high:
        common_factor = gcd(denominator, low, *slopes)
        constant, slopes = low // common_factor, [s // common_factor for s in slopes]
        return TaylorModel(constant, constant, denominator // common_factor, slopes)
    resolution = max((high - low) >> MODEL_BITS, max(-low, high, denominator, *slopes) >> MAX_MODEL_BITS)
    if resolution >> MODEL_BITS == 0:
        return TaylorModel(low, high, denominator, slopes)
    shift = max(denominator.bit_length() - resolution.bit_length(), 0)
    rounding_error = len(slopes)  # rounding changes each slope by less than 1, and every |t_i| <= 1
    low = (low << shift) // denominator - rounding_error
    high = -((-high << shift) // denominator) + rounding_error
    return TaylorModel(low, high, 1 << shift, [(s << shift) // denominator for s in slopes])


def make_exact_model(constant: Fraction, slopes: Sequence[Fraction]) -> TaylorModel:
    """Return the model of the affine function constant + slopes . t."""
    denominator = lcm(constant.denominator, *[slope.denominator for slope in slopes])
    numerator = int(constant * denominator)
    return TaylorModel(numerator, numerator, denominator, [int(slope * denominator) for slope in slopes])


class Subdomain(NamedTuple):
    """A box or a simplex, at `depth` bisections from its root.

    `models` holds the inputs and, in a simplex, then the network's outputs. With `almost_everywhere`, bounds
    may fail on a null set. Only a simplex has `open_facets`: for each vertex, a bit mask of the facets that
    contain the vertex and are excluded from the simplex's piece.
    """

    models: Sequence[TaylorModel]
    volume: Fraction
    almost_everywhere: bool
    open_facets: Sequence[int] = ()
    depth: int = 0

    def enclose_model(self, model: TaylorModel) -> Interval:
        """Enclose the values of `model` on this subdomain."""
        low, high, denominator, slopes = model
        if self.open_facets and slopes:
            return low + min(slopes), high + max(slopes), denominator
        radius = sum(map(abs, slopes))
        return low - radius, high + radius, denominator

    def is_below_upper_bound(self, model: TaylorModel) -> bool:
        """Return whether `model` is strictly below the upper endpoint of its enclosure.

        This ignores the points of open facets and, with `almost_everywhere`, any null set.
        """
        if not self.open_facets or not model.slopes:
            return self.almost_everywhere and any(model.slopes)
        maximizers = [
            facets
            for facets, slope in zip(self.open_facets, model.slopes, strict=True)
            if slope == max(model.slopes)
        ]
        is_null_set = len(maximizers) < len(self.open_facets)
        return (self.almost_everywhere and is_null_set) or reduce(and_, maximizers) != 0

    def compute_moments(self, slopes: Sequence[int]) -> tuple[int, int]:
        """Return the mean and the variance of MOMENT_SCALE * slopes . t, for uniformly distributed t."""
        vertex_count = len(self.open_facets)
        total = sum(slopes)
        squares = sum([slope * slope for slope in slopes])
        if not vertex_count:
            return 0, MOMENT_SCALE**2 * squares // 3
        spread = vertex_count * squares - total * total
        variance = MOMENT_SCALE**2 * spread // (vertex_count * vertex_count * (vertex_count + 1))
        return MOMENT_SCALE * total // vertex_count, variance

    def list_edges(self) -> list[tuple[int, int]]:
        """Return the edges to bisect: pairs of vertices in a simplex, and (axis, axis) in a box."""
        indices = range(len(self.models[0].slopes))
        return [*combinations(indices, 2)] if self.open_facets else [(i, i) for i in indices]

    def bisect_edge(self, i: int, j: int) -> list[Subdomain]:
        """Return the two subdomains that result from bisecting the edge (i, j)."""

        def make_half(index: int, sign: int) -> Subdomain:
            models, facets = [], [*self.open_facets]
            for constant, _, denominator, slopes in self.models:
                half_slopes = [2 * slope for slope in slopes]
                half_slopes[index] = slopes[i] + slopes[j] if facets else slopes[i]
                constant = 2 * constant + (0 if facets else sign * slopes[i])
                models.append(TaylorModel(constant, constant, 2 * denominator, half_slopes))
            if facets:
                facets[index] = facets[i] & facets[j]
            return Subdomain(models, self.volume / 2, self.almost_everywhere, facets, self.depth + 1)

        return [make_half(j, -1), make_half(i, 1)]


def make_box_subdomain(box: Box, almost_everywhere: bool) -> Subdomain:
    """Return `box` as a subdomain. A degenerate side contributes no factor to its volume."""
    axes = range(len(box) if any(a < b for a, b in box) else 0)
    models = [
        make_exact_model((a + b) / 2, [(b - a) / 2 * (i == k) for k in axes]) for i, (a, b) in enumerate(box)
    ]
    return Subdomain(models, prod([b - a for a, b in box if a < b], start=Fraction(1)), almost_everywhere)


def _triangulate_face(face: Sequence[PolytopeVertex], facet_count: int) -> Iterator[list[PolytopeVertex]]:
    """Yield the pulling triangulation of `face`, in a polytope of `facet_count` inequalities.

    Its simplices are the cones from the first vertex over each facet that does not contain it. A facet is a
    maximal proper face on which an inequality is tight.
    """
    incidences = [
        sum(1 << k for k, vertex in enumerate(face) if vertex.facets >> w & 1) for w in range(facet_count)
    ]
    faces = [mask for mask in dict.fromkeys(incidences) if 0 < mask.bit_count() < len(face)]
    if len(face) == 1:
        yield [face[0]]
    for mask in faces:
        if not mask & 1 and sum(mask & other == mask for other in faces) == 1:
            facet = [vertex for k, vertex in enumerate(face) if mask >> k & 1]
            yield from ([face[0], *base] for base in _triangulate_face(facet, facet_count))


def _compute_determinant(rows: Sequence[Sequence[Fraction]]) -> Fraction:
    minors = (
        _compute_determinant([other[1:] for other in (*rows[:k], *rows[k + 1 :])]) for k in range(len(rows))
    )
    return sum([(-1) ** k * rows[k][0] * minor for k, minor in enumerate(minors)], Fraction(not rows))


def triangulate_piece(piece: AffinePiece, box: Box, almost_everywhere: bool) -> Iterator[Subdomain]:
    """Yield simplices that cover `piece` and overlap only in null sets.

    With `almost_everywhere`, a piece that is itself a null set yields none.
    """
    cell, free_columns = piece.cell, [0, *[i for i, (a, b) in enumerate(box, 1) if a < b]]
    if almost_everywhere and not cell.is_full_dimensional:
        return
    for simplex in sorted(_triangulate_face(sorted(cell.vertices), cell.facet_count)):
        points = [vertex.point for vertex in simplex]
        columns = [*zip(*points, strict=True)][1:] + [
            tuple(map(y.evaluate_at, points)) for y in piece.outputs
        ]
        determinant = (
            abs(_compute_determinant([[x[i] for i in free_columns] for x in points]))
            if cell.is_full_dimensional
            else Fraction(0)
        )
        models = [make_exact_model(Fraction(0), column) for column in columns]
        yield Subdomain(
            models,
            determinant / factorial(len(free_columns) - 1),
            almost_everywhere,
            [v.facets & cell.open_facets for v in simplex],
        )
