"""Boxes, vectors and affine maps that several results use."""

from collections.abc import Sequence
from fractions import Fraction
from operator import mul

from exactnets.trusted.base.validators import Box, Vector
from exactnets.trusted.networks.affine import AffineMap
from exactnets.trusted.specification.side_conditions import make_coordinate_forms


def create_unit_cube(dimension: int) -> Box:
    return ((Fraction(0), Fraction(1)),) * dimension


def create_point_box(point: Vector) -> Box:
    """Return the degenerate box that contains only `point`."""
    return tuple((entry, entry) for entry in point)


def is_in_box(point: Vector, box: Box) -> bool:
    return all(low <= entry <= high for entry, (low, high) in zip(point, box, strict=True))


def compute_inner_product(u: Sequence[Fraction | int], v: Sequence[Fraction]) -> Fraction:
    return sum(map(mul, u, v, strict=True), Fraction(0))


def create_identity(size: int) -> AffineMap:
    """Return the identity map of R^size."""
    return AffineMap(size, tuple(make_coordinate_forms(size)))
