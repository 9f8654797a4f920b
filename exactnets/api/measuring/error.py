"""`measure.error`: enclose the distance between a network and a target by adaptive bisection."""

from collections.abc import Generator, Sequence
from fractions import Fraction
from math import ceil, floor, log10
from time import monotonic

from exactnets.api.approximation import parse_targets
from exactnets.library.measure.error.statement import DEFAULT_TOLERANCE, read_norm, read_token_count
from exactnets.prover.measurement.adaptive_bisection import AdaptiveBisection
from exactnets.prover.proof.tasks import interleave_tasks
from exactnets.trusted.analysis.distance import Distance
from exactnets.trusted.analysis.elementary import sqrt
from exactnets.trusted.analysis.intervals import get_endpoints, make_point_interval
from exactnets.trusted.analysis.targets import TARGET_BITS
from exactnets.trusted.base.progress import report_progress
from exactnets.trusted.base.rationals import count_bits
from exactnets.trusted.base.validators import parse_positive

from .measurement import Measurement, certify_measurement
from .request import MeasurementRequest, open_request

SEARCH_TIME_FRACTION = 0.55  # the checker visits only the leaves, which are half of the subdomains
ENUMERATION_TIME_FRACTION = 0.2  # for enumerating the pieces, which the checker repeats
BOX_METHOD_COST_FACTOR = 12  # boxes beat pieces only on a ridge, or if there are very many pieces
INITIAL_SUBDOMAIN_BUDGET = 4096  # subdomains before the first test for a negligible error
NEGLIGIBLE_RELATIVE_ERROR = Fraction(1, 10**5)  # relative to the targets' magnitude
MAX_UNROUNDED_BITS = 40  # a longer bound is rounded to a decimal


def _round_bound(value: Fraction, tolerance: Fraction, round_up: bool) -> Fraction:
    """Round the bound `value` outwards to a decimal, with a relative change of at most `tolerance`/1000."""
    if count_bits(value) <= MAX_UNROUNDED_BITS:
        return value
    step = value * min(tolerance, Fraction(1)) / 1000
    unit = Fraction(10) ** floor(log10(step.numerator) - log10(step.denominator))
    return (ceil(value / unit) if round_up else floor(value / unit)) * unit


class _ErrorSearch:
    """Interleaves bisection over the network's pieces with bisection over boxes."""

    def __init__(self, request: MeasurementRequest, distance: Distance, tolerance: Fraction) -> None:
        self.request, self.distance = request, distance
        self.ratio = (1 + tolerance - min(tolerance, Fraction(1)) / 200) ** (distance.p or 1)
        methods = ["moments" if distance.p else "pieces", "boxes"] if distance.has_pieces else ["boxes"]
        self.bisections = [AdaptiveBisection(distance, method) for method in methods]
        self.first_lower_bound = Fraction(0)

    def _is_within_tolerance(self, low: Fraction, high: Fraction) -> bool:
        self.first_lower_bound = self.first_lower_bound or low
        return high <= self.ratio * low

    def _run_bisection(
        self, bisection: AdaptiveBisection
    ) -> Generator[float, None, AdaptiveBisection | None]:
        """Advance `bisection`, yielding each step's weighted cost. Give up if enumeration is too slow."""
        weight = 1 if bisection is self.bisections[0] else BOX_METHOD_COST_FACTOR
        iterations = bisection.refine_bounds(self._is_within_tolerance)
        enumeration_deadline = monotonic() + ENUMERATION_TIME_FRACTION * self.request.seconds
        while bisection.roots or bisection.method == "boxes" or monotonic() < enumeration_deadline:
            try:
                yield weight * next(iterations)
            except StopIteration as stop:
                finished: AdaptiveBisection | None = stop.value
                return finished
        return None

    def _is_error_negligible(self) -> bool:
        """Return whether no sample shows an error, and the upper bound on the maximum error is negligible."""
        points = self.request._replace(box=self.distance.domain).generate_samples()
        if self.first_lower_bound or any(map(self.distance.bound_error_at, points)):
            return False
        scale = max(Fraction(max(-a, b), d) for a, b, d in self.distance.ranges) or 1
        return any(
            (max_error := bisection.compute_max_error()) is not None
            and max_error <= NEGLIGIBLE_RELATIVE_ERROR * scale
            for bisection in self.bisections
        )

    def refine_until_tight(self) -> None:
        subdomain_budget = INITIAL_SUBDOMAIN_BUDGET
        for _ in interleave_tasks(*[(self._run_bisection(bisection), 0) for bisection in self.bisections]):
            subdomain_count = sum(bisection.subdomain_count for bisection in self.bisections)
            report_progress("bounding the error", subdomain_count)
            if subdomain_count > subdomain_budget:
                if self._is_error_negligible():
                    return
                subdomain_budget *= 2


def _select_tightest(
    bisections: Sequence[AdaptiveBisection],
) -> tuple[AdaptiveBisection, Fraction, Fraction | None]:
    """Return the bisection with the narrowest enclosure, and its lower and upper bound."""
    enclosures = [(bisection, *bisection.compute_bounds()) for bisection in bisections]

    def rank_enclosure(low: Fraction, high: Fraction | None) -> tuple[bool, Fraction]:
        return (True, -low) if high is None else (False, high - low)

    return min(enclosures, key=lambda enclosure: rank_enclosure(*enclosure[1:]))


def error(
    network: object,
    target: object,
    box: object,
    p: object = "inf",
    *,
    tolerance: object = DEFAULT_TOLERANCE,
    T: object = None,
    timeout: object = None,
) -> Measurement:
    """Enclose the L^p distance between `network` and `target` on `box`, for `p` = 1, 2 or "inf".

    If the measurement is `finished`, `high` is at most (1 + `tolerance`) * `low`. For "inf", the error is at
    least `low` at the one input in `points`. Several outputs take a list of targets, and a recurrent network
    takes `T` tokens.
    """
    token_count, order = read_token_count(T, "T"), read_norm(p, "p")
    relative_tolerance = parse_positive(tolerance, "tolerance")
    with open_request(network, box, timeout, allow_recurrent=True) as request:
        texts = parse_targets(target)
        power = None if order == "inf" else int(order)
        distance = Distance(request.network, texts, request.box, power, token_count)
        search = _ErrorSearch(request, distance, relative_tolerance)
        request.try_within_fraction(SEARCH_TIME_FRACTION, search.refine_until_tight)
        bisection, low, high = _select_tightest(search.bisections)
        if order == 2:  # the bisection encloses the squared distance
            low = get_endpoints(sqrt(make_point_interval(low), TARGET_BITS))[0]
            high = high and get_endpoints(sqrt(make_point_interval(high), TARGET_BITS))[1]
        if low != high:
            low = _round_bound(low, relative_tolerance, round_up=False)
            high = high and _round_bound(high, relative_tolerance, round_up=True)
        parameters = {"targets": texts, "p": order, "tolerance": relative_tolerance, "T": token_count}
        return certify_measurement(
            "measure.error", request, bisection.build_witness(), low=low, high=high, **parameters
        )
