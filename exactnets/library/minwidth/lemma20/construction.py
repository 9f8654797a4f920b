"""Lemma 20, as in Section B.7: project the cap onto the cut, far from the kept part, then clamp each
coordinate.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor

from exactnets.builders.construction import Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.builders.polytopes import compute_bounding_box, enumerate_vertices
from exactnets.library.entry import LibraryEntry
from exactnets.library.minwidth.definitions.polytopes import evaluate_half_space, read_geometry
from exactnets.library.minwidth.lemma19.construction import find_fixed_point_witness
from exactnets.library.minwidth.lemma19.projections import (
    ObliqueProjection,
    append_projections,
    create_unit_vector,
)
from exactnets.prover.outlines.outline import Outline
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.validators import Vector
from exactnets.trusted.kernel.forms import ZERO
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import Value


@dataclass(frozen=True)
class CapCollapse:
    """The `projections` map the set S to `point`, and all coordinates stay within `radius` of 0."""

    projections: list[ObliqueProjection]
    point: Vector
    radius: int


def plan_collapse(
    H: Vector, axis: int, sides: Sequence[tuple[int, int]], gap: Fraction, depth: Fraction
) -> CapCollapse:
    """Return the paper's f_1, ..., f_n, in the coordinates in which a.x + b replaces x[axis].

    Every other coordinate must lie in its entry of `sides`, and a.x + b >= -depth. Points with
    a.x + b <= -gap map to the lower ends of `sides`, and points of `H` are fixed.
    """
    a, b = H[:-1], H[-1]
    n = len(sides)
    other_axes = [j for j in range(n) if j != axis]

    def solve_for_axis(entries: Sequence[Fraction], product: Fraction) -> Vector:
        """Return the vector v with a.v = product that equals `entries` on the other axes."""
        partial_product = sum(a[j] * entries[j] for j in other_axes)
        return tuple((product - partial_product) / a[axis] if j == axis else entries[j] for j in range(n))

    shear = solve_for_axis([(low - high) / gap for low, high in sides], Fraction(1))
    projections = [ObliqueProjection(H, shear)]
    for j in other_axes:  # clamp x[j] from below, within the hyperplane
        e_j = create_unit_vector(j, n)
        projections.append(
            ObliqueProjection((*e_j, Fraction(-sides[j][0])), solve_for_axis(e_j, Fraction(0)))
        )

    other_bound = max(max(abs(low), abs(high)) + (high - low) * depth / gap for low, high in sides)
    axis_bound = (abs(b) + sum(abs(a[j]) for j in other_axes) * other_bound) / abs(a[axis])
    point = solve_for_axis([Fraction(low) for low, _ in sides], -b)
    return CapCollapse(projections, point, ceil(max(other_bound, axis_bound)))


def build_collapse(
    vertices: Sequence[Vector],
    H: Vector,
    points: Sequence[Vector],
    delta: Fraction,
    initial_projections: Sequence[ObliqueProjection] = (),
    radius: int = 0,
) -> Construction:
    """Build `initial_projections`, whose images are `points`, followed by the collapse of the cap."""
    n = len(vertices[0])
    padding = (Fraction(0),) * (max(n, 2) - n)
    deep_point = min(vertices, key=lambda v: evaluate_half_space(H, v))
    fixed_point = max(vertices, key=lambda v: evaluate_half_space(H, v))
    depth = -evaluate_half_space(H, deep_point)
    if depth <= 0:
        raise BadInput("the half-space a.x + b >= 0 must cut the polytope, but contains all of it")
    if evaluate_half_space(H, fixed_point) < 0:
        raise BadInput("the half-space a.x + b >= 0 must cut the polytope, but is disjoint from it")

    gap = depth * (1 - delta) / n
    bounding_box = compute_bounding_box([*[v + padding for v in vertices], *points])
    sides = [(floor(low) - 1, ceil(high)) for low, high in bounding_box]
    axis = max(range(n), key=lambda j: abs(H[j]))
    collapse = plan_collapse((*H[:-1], *padding, H[-1]), axis, sides, gap, depth)
    net = DenseBuilder(n)
    x = [*net.x, *[ZERO] * len(padding)]
    f = append_projections(
        net, x, [*initial_projections, *collapse.projections], max(collapse.radius, radius)
    )

    def prove_claims(outline: Outline) -> None:
        outline.claim("the kept part stays fixed", [f.gates, outline.y])
        outline.claim("S goes to one point", [f.gates, outline.y])

    witness = {"gap": gap, "deep": deep_point, "image": collapse.point, "fixed": fixed_point}
    return Construction(net.finish(*f.outputs), prove_claims, witness, [deep_point, *vertices[:24]])


def build_construction(delta: Fraction, **parameters: Value) -> Construction:
    _, P, H, points = read_geometry(parameters)
    return build_collapse(enumerate_vertices(P, "the polytope"), H, points, delta)


def find_witness(network: Network, **parameters: Value) -> dict[str, Vector]:
    """Return the part of the witness that does not depend on `network`."""
    _, P, H, _ = read_geometry(parameters)
    return find_fixed_point_witness([*P, H], "the part of the polytope in the half-space")


LIBRARY_ENTRY = LibraryEntry(build_construction, find_witness=find_witness)
