"""Lemma 19, as in Section B.7: separate the point from the polytope, and project it into the half-space."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import count
from math import ceil

from exactnets.builders.construction import Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.builders.polytopes import enumerate_vertices, find_feasible_point
from exactnets.library.entry import LibraryEntry
from exactnets.library.minwidth.definitions.geometry import compute_inner_product
from exactnets.library.minwidth.definitions.polytopes import evaluate_half_space, read_geometry
from exactnets.prover.outlines.outline import Outline
from exactnets.trusted.base.errors import SizeLimitExceeded
from exactnets.trusted.base.validators import Vector
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import Value

from .projections import ObliqueProjection, append_projections, compute_radius


def _compute_orthogonal_part(a1: Vector, a2: Vector) -> Vector:
    """Return the component of `a1` that is orthogonal to `a2`."""
    coefficient = compute_inner_product(a1, a2) / compute_inner_product(a2, a2)
    return tuple(u - coefficient * v for u, v in zip(a1, a2, strict=True))


def _find_separating_half_space(P: Sequence[Vector], a1: Vector, z: Vector, radius: int) -> Vector:
    """Return a row (a2, b2) that is positive on `P` and negative at `z`, with a2 not parallel to `a1`."""
    facet = min(P, key=lambda row: evaluate_half_space(row, z))
    margin = Fraction(1)
    while 2 * margin > -evaluate_half_space(facet, z):
        margin /= 2
    row = [*facet[:-1], facet[-1] + margin]
    if not any(_compute_orthogonal_part(a1, facet[:-1])):
        row[min(range(len(a1)), key=lambda j: abs(a1[j]))] += margin / (2 * radius)
    return tuple(row)


def choose_projection(
    P: Sequence[Vector], vertices: Sequence[Vector], H: Vector, points: Sequence[Vector]
) -> ObliqueProjection:
    """Return a projection that fixes `P`, keeps `points` distinct, and maps the first of them outside `H`
    into it.
    """
    a1 = H[:-1]
    z = next(point for point in points if evaluate_half_space(H, point) < 0)
    row = _find_separating_half_space(P, a1, z, compute_radius([*vertices, z]))
    a2 = row[:-1]
    orthogonal = _compute_orthogonal_part(a1, a2)
    # The direction c = a2 + k * orthogonal has a2.c = |a2|^2, and a1.c increases with k. It maps z into H
    # once a1.c >= min_product. Each pair of points excludes at most one k.
    min_product = evaluate_half_space(H, z) / evaluate_half_space(row, z) * compute_inner_product(a2, a2)
    min_k = ceil((min_product - compute_inner_product(a1, a2)) / compute_inner_product(a1, orthogonal))
    for k in count(min_k):
        projection = ObliqueProjection(row, tuple(u + k * v for u, v in zip(a2, orthogonal, strict=True)))
        if len({projection.project_point(point) for point in points}) == len(points):
            break
    return projection


def build_construction(**parameters: Value) -> Construction:
    n, P, H, points = read_geometry(parameters)
    vertices = enumerate_vertices(P, "the polytope")
    net = DenseBuilder(n)
    f = append_projections(
        net, net.x, [choose_projection(P, vertices, H, points)], compute_radius([*vertices, *points])
    )

    def prove_claims(outline: Outline) -> None:
        outline.claim("the polytope stays fixed", [f.gates, outline.y])

    return Construction(net.finish(*f.outputs), prove_claims, {"fixed": vertices[0]}, vertices[:24])


def find_fixed_point_witness(rows: Sequence[Vector], set_name: str) -> dict[str, Vector]:
    """Return {"fixed": a point that satisfies `rows`}, or {} if the polytope has too many vertices.

    Raise BadInput if it is empty.
    """
    try:
        return {"fixed": find_feasible_point(rows, set_name)}
    except SizeLimitExceeded:
        return {}


def find_witness(network: Network, polytope: Sequence[Vector], **others: object) -> dict[str, Vector]:
    return find_fixed_point_witness(polytope, "the polytope")


LIBRARY_ENTRY = LibraryEntry(build_construction, find_witness=find_witness)
