"""`measure.lipschitz`: the maximum slope over the pieces, or interval bounds if enumeration times out."""

from collections.abc import Iterable
from fractions import Fraction

from exactnets.library.measure.lipschitz.statement import DiscontinuousNetwork as DiscontinuousNetwork
from exactnets.library.measure.lipschitz.statement import (
    compute_difference_quotient,
    compute_slope,
    enumerate_continuous_pieces,
)
from exactnets.prover.measurement.linear_region import find_linear_region
from exactnets.trusted.analysis.pieces import compute_centroid
from exactnets.trusted.base.validators import Vector

from .measurement import Measurement, certify_measurement
from .request import MeasurementRequest, open_request


def _step_along_gradient(request: MeasurementRequest, point: Vector) -> Vector:
    """Return the point halfway from `point` to the boundary of its region, in the direction of steepest
    ascent.
    """
    halfspaces, outputs = find_linear_region(request.network, request.box, point)
    y = max(outputs, key=compute_slope)
    direction = [Fraction((c > 0) - (c < 0)) for c in map(y.get_coefficient, range(1, len(point) + 1))]
    slacks = [
        (halfspace.evaluate_at([Fraction(1), *point]), -halfspace.evaluate_at([Fraction(0), *direction]))
        for halfspace in halfspaces
    ]
    max_step = min([slack / rate for slack, rate in slacks if rate > 0], default=Fraction(0))
    return tuple(x + max_step / 2 * step for x, step in zip(point, direction, strict=True))


class _SlopeSearch:
    """`best` holds the largest difference quotient so far, and its pair of points."""

    def __init__(self, request: MeasurementRequest) -> None:
        self.request, self.best = request, (Fraction(0), (request.center, request.center))
        self.steepest_points: list[Vector] = []

    def sample_points(self, points: Iterable[Vector]) -> None:
        for point in points:
            pair = point, _step_along_gradient(self.request, point)
            if (quotient := compute_difference_quotient(self.request.network, *pair)) > self.best[0]:
                self.best = quotient, pair

    def search_all_pieces(self) -> bool:
        """Set `steepest_points` to an interior point of the steepest piece so far, unless all are flat."""
        max_slope = Fraction(0)
        for cell, outputs in enumerate_continuous_pieces(self.request.network, self.request.box):
            if (slope := max(map(compute_slope, outputs))) > max_slope:
                max_slope, self.steepest_points = slope, [compute_centroid(cell.vertices)[1:]]
        return True


def lipschitz(network: object, box: object, *, timeout: object = None) -> Measurement:
    """Enclose the Lipschitz constant of `network` on `box`, in the max-norm. A discontinuity is bad input.

    The difference quotient between the two `points` is `low`.
    """
    with open_request(network, box, timeout) as request:
        search = _SlopeSearch(request)
        finished = request.try_enumeration(0.4, search.search_all_pieces)
        search.sample_points(search.steepest_points)
        if not finished:
            request.try_within_fraction(0.3, lambda: search.sample_points(request.generate_samples()))
        low, points = search.best
        method, high = (
            ("pieces", low) if finished else ("intervals", request.compute_interval_bounds().lipschitz)
        )
        return certify_measurement(
            "measure.lipschitz", request, {"by": method, "points": points}, low=low, high=high
        )
