"""Convex polytopes by their exact vertices, cut by one half-space at a time (the double description method).

A half-space a.x + b >= 0 is given as the row (a1, ..., an, b).
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import product
from math import factorial, gcd
from operator import mul
from typing import NamedTuple

from exactnets.trusted.analysis.pieces import clear_denominators
from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.base.validators import Box, Vector

MAX_VERTICES = 5000


class HomogeneousVertex(NamedTuple):
    """A vertex as integer numerators followed by their denominator, with its tight constraints."""

    homogeneous: tuple[int, ...]
    tight_constraints: frozenset[int]

    @property
    def point(self) -> Vector:
        *numerators, denominator = self.homogeneous
        return tuple(Fraction(numerator, denominator) for numerator in numerators)


class PolytopeCut(NamedTuple):
    """The vertices after a cut. `removed` and `face` together span the part that was cut off."""

    kept: list[HomogeneousVertex]
    removed: list[HomogeneousVertex]
    face: list[HomogeneousVertex]


def get_box_vertices(box: Box) -> list[HomogeneousVertex]:
    """Return the vertices of `box`. Its facets are the constraints with negative indices."""
    check_limit(2 ** len(box), MAX_VERTICES, f"vertices of a box in {len(box)} dimensions")
    vertices = []
    for ends in product((0, 1), repeat=len(box)):
        point = [interval[end] for interval, end in zip(box, ends, strict=True)]
        facets = frozenset(~(2 * axis + end) for axis, end in enumerate(ends))
        vertices.append(HomogeneousVertex(clear_denominators([*point, Fraction(1)]), facets))
    return vertices


def cut_polytope(vertices: list[HomogeneousVertex], row: Vector, constraint_index: int) -> PolytopeCut:
    """Intersect the polytope with the half-space `row`. If no vertex is removed, the face is empty."""
    normal, dimension = clear_denominators(row), len(row) - 1
    slacks = [(sum(map(mul, normal, vertex.homogeneous, strict=True)), vertex) for vertex in vertices]
    removed = [(slack, vertex) for slack, vertex in slacks if slack < 0]
    if not removed:
        return PolytopeCut(vertices, [], [])

    face = []
    for outer_slack, outer in removed:
        candidates = [
            (slack, vertex, shared)
            for slack, vertex in slacks
            if vertex is not outer
            and len(shared := outer.tight_constraints & vertex.tight_constraints) >= dimension - 1
        ]
        for slack, inner, shared in candidates:
            # Two vertices are adjacent iff no third one is on all the constraints that they share.
            if slack > 0 and not any(
                third is not inner and shared <= tight for _, third, tight in candidates
            ):
                pairs = zip(outer.homogeneous, inner.homogeneous, strict=True)
                crossing = [slack * a - outer_slack * b for a, b in pairs]
                divisor = gcd(*crossing)
                coordinates = tuple(entry // divisor for entry in crossing)
                face.append(HomogeneousVertex(coordinates, shared | {constraint_index}))
    for slack, vertex in slacks:
        if slack == 0:
            face.append(HomogeneousVertex(vertex.homogeneous, vertex.tight_constraints | {constraint_index}))
    kept = [vertex for slack, vertex in slacks if slack > 0] + face
    check_limit(len(kept), MAX_VERTICES, "vertices of a polytope")
    return PolytopeCut(kept, [vertex for _, vertex in removed], face)


def compute_bounding_box(points: Iterable[Vector]) -> Box:
    return tuple((min(axis), max(axis)) for axis in zip(*points, strict=True))


def _intersect_with_large_box(rows: Sequence[Vector], location: str) -> list[HomogeneousVertex]:
    """Return the vertices of the polyhedron `rows`, within a box that meets each of its minimal faces."""
    dimension = len(rows[0]) - 1
    # By Cramer's rule, each minimal face has a point whose coordinates are below this radius.
    max_entry = max(abs(entry) for row in rows for entry in clear_denominators(row))
    radius = Fraction(factorial(dimension) * max_entry**dimension + 1)
    vertices = get_box_vertices(((-radius, radius),) * dimension)
    for index, row in enumerate(rows):
        vertices = cut_polytope(vertices, row, index).kept
    if not vertices:
        raise BadInput(f"{location} is empty: no point satisfies all its half-spaces")
    return vertices


def find_feasible_point(rows: Sequence[Vector], location: str) -> Vector:
    """Return a point in all the half-spaces `rows`. Raise `BadInput` if there is none."""
    return _intersect_with_large_box(rows, location)[0].point


def enumerate_vertices(rows: Sequence[Vector], location: str) -> list[Vector]:
    """Return the vertices of the polyhedron `rows`. Raise `BadInput` if it is empty or unbounded."""
    vertices = _intersect_with_large_box(rows, location)
    if any(min(vertex.tight_constraints) < 0 for vertex in vertices):
        raise BadInput(f"{location} must be bounded, but is not")
    return [vertex.point for vertex in vertices]
