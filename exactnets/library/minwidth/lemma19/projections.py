"""Compositions of the layer of Lemma 7. Lemmas 11, 19 and 20 and the paper's encoder consist of them."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import ceil
from typing import NamedTuple

from exactnets.builders.dense import DenseBuilder
from exactnets.library.minwidth.definitions.geometry import compute_inner_product
from exactnets.library.minwidth.definitions.polytopes import evaluate_half_space
from exactnets.library.minwidth.lemma7.construction import ProjectionLayers, append_projection
from exactnets.trusted.base.validators import Vector
from exactnets.trusted.kernel.forms import AffineForm


class ObliqueProjection(NamedTuple):
    """The map that fixes the half-space of `row`, and projects other points along `c` onto its boundary."""

    row: Vector
    c: Vector

    def project_point(self, x: Vector) -> Vector:
        coefficient = min(evaluate_half_space(self.row, x), Fraction(0)) / compute_inner_product(
            self.row[:-1], self.c
        )
        return tuple(x_j - coefficient * c_j for x_j, c_j in zip(x, self.c, strict=True))


def create_unit_vector(j: int, n: int) -> Vector:
    return tuple(Fraction(i == j) for i in range(n))


def compute_radius(points: Iterable[Vector]) -> int:
    """Return an integer bound on the absolute value of every coordinate of `points`."""
    return ceil(max(abs(entry) for point in points for entry in point))


def append_projections(
    net: DenseBuilder, x: Sequence[AffineForm], projections: Iterable[ObliqueProjection], radius: int
) -> ProjectionLayers:
    """Append a layer for each of `projections`. They are exact while all coordinates stay within `radius` of
    0.
    """
    gates = []
    box = ((Fraction(-radius), Fraction(radius)),) * len(x)
    for row, c in projections:
        layer_gates, x = append_projection(net, x, row[:-1], row[-1], c, box)
        gates += layer_gates
    return ProjectionLayers(gates, list(x))
