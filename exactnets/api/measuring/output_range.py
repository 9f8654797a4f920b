"""`measure.output_range`: by enumeration if there are few pieces, and otherwise by the prover."""

from collections.abc import Iterable, Iterator
from itertools import product

from exactnets.api.certifying import certify_construction
from exactnets.api.result import Result
from exactnets.builders.construction import Construction
from exactnets.library.measure.definitions.interval_bounds import compute_interval_bounds
from exactnets.library.measure.output_range.statement import find_extrema, read_output, select_outputs
from exactnets.prover.measurement.linear_region import ascend_regions
from exactnets.trusted.analysis.pieces import AffinePiece, count_free_dimensions, enumerate_pieces
from exactnets.trusted.base.validators import Vector
from exactnets.trusted.specification.statement import INSTANCE
from exactnets.util.timeout import DeadlineExceeded

from .measurement import Measurement, certify_measurement
from .request import MeasurementRequest, open_request

RESULT_ID = "measure.output_range"
MAX_QUICK_PIECES = 4096
ASCENT_START_COUNT = 8


def _limit_pieces(count: int, pieces: Iterable[AffinePiece]) -> Iterator[AffinePiece]:
    """Yield at most `count` of `pieces`, and abort the attempt as a timeout does if there are more."""
    for index, piece in enumerate(pieces):
        if index == count:
            raise DeadlineExceeded
        yield piece


class _RangeSearch:
    """`best[-1]` and `best[1]` hold the minimum and the maximum so far, each with its input."""

    def __init__(self, request: MeasurementRequest, output: int | None) -> None:
        self.request, self.output, self.outputs = request, output, select_outputs(request.network, output)
        start = request.network(request.center)[self.outputs[0]], request.center
        self.best = {-1: start, 1: start}

    def _build_witness(self, method: str) -> dict[str, object]:
        return {"by": method, "points": [self.best[-1][1], self.best[1][1]]}

    def _update_extrema(self, point: Vector) -> list[tuple[int, int]]:
        """Update `best` with `point`, and return each (sign, output index) that improved."""
        values, improved = self.request.network(point), {}
        for sign in (-1, 1):
            for j in self.outputs:
                if sign * values[j] > sign * self.best[sign][0]:
                    self.best[sign], improved[sign] = (values[j], point), j
        return list(improved.items())

    def _ascend_from(self, start: Vector, j: int, sign: int) -> None:
        for local_optimum in ascend_regions(self.request.network, self.request.box, start, j, sign):
            self._update_extrema(local_optimum)

    def sample_extrema(self) -> None:
        samples = list(self.request.generate_samples())
        for point in [*zip(*self.request.box, strict=True), *samples]:
            self._update_extrema(point)
        for start, j, sign in product(samples[:ASCENT_START_COUNT], self.outputs, (-1, 1)):
            self._ascend_from(start, j, sign)

    def measure_by_enumeration(self, time_fraction: float, max_pieces: int = -1) -> Measurement | None:
        pieces = _limit_pieces(max_pieces, enumerate_pieces(self.request.network, self.request.box))
        extrema = self.request.try_enumeration(time_fraction, lambda: find_extrema(pieces, self.outputs))
        if extrema is None:
            return None
        low, high = (extreme.value for extreme in extrema)
        return certify_measurement(
            RESULT_ID, self.request, {"by": "pieces"}, low=low, high=high, output=self.output
        )

    def measure_by_proof(self) -> Measurement | None:
        """Prove that no output exceeds the extrema in `best`. Each counterexample starts a new ascent."""
        network, box, _ = self.request
        improvable = [
            (sign, j) for sign, (y, x) in self.best.items() for j in self.outputs if network(x)[j] == y
        ]
        while improvable:
            for sign, j in improvable:
                self._ascend_from(self.best[sign][1], j, sign)
            bounds = {"box": box, "low": self.best[-1][0], "high": self.best[1][0], "output": self.output}
            construction = Construction(network, None, self._build_witness("proof"))
            if result := certify_construction(Result(RESULT_ID, INSTANCE), bounds, construction, "user"):
                return Measurement(result)
            point = result.counterexample
            improvable = [] if point is None else self._update_extrema(network.parse_point(point))
        return None

    def measure_by_intervals(self) -> Measurement:
        ranges = compute_interval_bounds(self.request.network, self.request.box).ranges
        low = min(ranges[j][0] for j in self.outputs)
        high = max(ranges[j][1] for j in self.outputs)
        return certify_measurement(
            RESULT_ID, self.request, self._build_witness("intervals"), low=low, high=high, output=self.output
        )


def output_range(
    network: object, box: object, output: object = None, *, timeout: object = None
) -> Measurement:
    """Return the minimum and the maximum of `network` on `box`, over all outputs or of `output` (from 1).

    `points` holds an input for each, and `attained` is false where it is only a limit at a discontinuity.
    Unless the measurement is `finished`, `low` and `high` only enclose the range, and `points` are the best
    inputs found.
    """
    with open_request(network, box, timeout) as request:
        search = _RangeSearch(request, read_output(output, "output"))
        if request.network.depth == 1 and count_free_dimensions(request.box) == 1:
            time_fraction, max_pieces = 0.3, MAX_QUICK_PIECES + 2 * request.network.width
        else:
            time_fraction, max_pieces = 0.05, MAX_QUICK_PIECES
        if measurement := search.measure_by_enumeration(time_fraction, max_pieces):
            return measurement
        request.try_within_fraction(0.1, search.sample_extrema)
        if request.compute_interval_bounds().lipschitz is None:  # at a jump, a bound may not be attained
            return (
                search.measure_by_enumeration(0.2)
                or request.try_within_fraction(0.4, search.measure_by_proof)
                or search.measure_by_intervals()
            )
        return (
            request.try_within_fraction(0.5, search.measure_by_proof)
            or search.measure_by_enumeration(0.2)
            or search.measure_by_intervals()
        )
