"""Lemma 12. The paper's proof is by measure; here a = (1, t, t^2, ...) for t = 0, 1, 2, 4, 8, ..."""

from collections.abc import Sequence

from exactnets.builders.construction import Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.library.entry import LibraryEntry
from exactnets.library.minwidth.definitions.geometry import compute_inner_product
from exactnets.trusted.base.validators import Vector
from exactnets.trusted.kernel.forms import compute_dot_product


def find_separating_direction(points: Sequence[Vector]) -> list[int]:
    """Return a vector a = (1, t, t^2, ...) whose inner products with the distinct `points` are distinct.

    Each pair of points excludes the roots of one nonzero polynomial in t, so any large t succeeds.
    """
    t = 0
    while True:
        a = [t**i for i in range(len(points[0]))]
        if len({compute_inner_product(a, point) for point in points}) == len(points):
            return a
        t = t * t if t >= 2**16 else 2 * t or 1


def build_construction(points: Sequence[Vector]) -> Construction:
    net = DenseBuilder(len(points[0]))
    return Construction(net.finish(compute_dot_product(find_separating_direction(points), net.x)))


LIBRARY_ENTRY = LibraryEntry(build_construction)
