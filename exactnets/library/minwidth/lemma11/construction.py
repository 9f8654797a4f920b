"""Lemma 11, as in Section B.7: Lemma 19 until every point is in the half-space, and then Lemma 20."""

from fractions import Fraction

from exactnets.builders.construction import Construction
from exactnets.builders.polytopes import enumerate_vertices
from exactnets.library.entry import LibraryEntry
from exactnets.library.minwidth.definitions.polytopes import evaluate_half_space, read_geometry
from exactnets.library.minwidth.lemma19.construction import choose_projection
from exactnets.library.minwidth.lemma19.projections import compute_radius
from exactnets.library.minwidth.lemma20.construction import build_collapse, find_witness
from exactnets.trusted.specification.problem import Value

ERRATA = ["For n = 1 the plane gives the polytope no area, so measure is length."]


def build_construction(delta: Fraction, **parameters: Value) -> Construction:
    n, P, original_H, points = read_geometry(parameters)
    original_vertices = enumerate_vertices(P, "the polytope")
    H, vertices = original_H, original_vertices
    if n == 1:  # embed the line in the plane, by x -> (x, 0)
        zero, one = Fraction(0), Fraction(1)
        P = [*[(a, zero, b) for a, b in P], (zero, one, zero), (zero, -one, zero)]
        H = (H[0], zero, H[1])
        vertices = [(*v, zero) for v in vertices]
        points = [(*u, zero) for u in points]

    projections = []
    radius = compute_radius([*vertices, *points])
    while any(evaluate_half_space(H, u) < 0 for u in points):
        projection = choose_projection(P, vertices, H, points)
        projections.append(projection)
        points = [projection.project_point(u) for u in points]
        radius = max(radius, compute_radius(points))
    return build_collapse(original_vertices, original_H, points, delta, projections, radius)


LIBRARY_ENTRY = LibraryEntry(build_construction, ERRATA, find_witness=find_witness)
