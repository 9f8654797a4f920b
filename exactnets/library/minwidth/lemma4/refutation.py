"""The search for subsets of the domain on which a network's L^p error already exceeds eps."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from heapq import heappop, heappush
from itertools import count
from random import Random

from exactnets.library.minwidth.definitions.approximation_goal import create_goal
from exactnets.library.minwidth.definitions.geometry import create_point_box
from exactnets.prover.measurement.adaptive_bisection import AdaptiveBisection
from exactnets.prover.proof.tasks import interleave_tasks, limit_work
from exactnets.trusted.analysis.distance import COUNTED, OMITTED, Distance
from exactnets.trusted.analysis.intervals import make_point_interval
from exactnets.trusted.analysis.subdomains import Subdomain, TaylorModel, make_box_subdomain
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.progress import report_progress
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import Value

type WitnessSearch = Generator[float, None, dict[str, object] | None]  # yields the work of each step

SAMPLE_COUNT = 64
WORK_BUDGET = 8_000_000  # weights visited, by both searches together
MIN_SAMPLED_ERROR_RATIO = Fraction(3, 4)  # of eps; below it, boxes are not searched


class _BreakpointTrackingDistance(Distance):
    """A distance that records where to split a box.

    `axis` is the axis, numbered from 1, along which the first ReLU that changes sign in the box varies most.
    It is 0 if none does.
    """

    axis = 0

    def model_activation(self, part: Subdomain, kind: GateKind, z: TaylorModel) -> TaylorModel:
        if not self.axis and kind is GateKind.RELU:
            magnitudes = [abs(slope) for slope in z.slopes]
            if sum(magnitudes) > max(z.high, -z.low):
                self.axis = magnitudes.index(max(magnitudes)) + 1
        return super().model_activation(part, kind, z)

    def model_outputs(self, part: Subdomain) -> Sequence[TaylorModel]:
        """Return the models of the outputs on `part`. At a single point, exact evaluation is equivalent and
        faster.
        """
        if part.open_facets or part.list_edges() or not self.network.activation.is_exact:
            return super().model_outputs(part)
        values = self.circuit.evaluate_variables([Fraction(x.low, x.denominator) for x in part.models])
        return [TaylorModel(*make_point_interval(y.evaluate_at(values))) for y in self.outputs]


def _estimate_error(distance: Distance, part: Subdomain, rng: Random, sample_count: int = 1) -> Fraction:
    """Estimate the integral of the error over the box `part`, by Latin hypercube sampling."""
    columns = []
    for low, high, denominator in map(part.enclose_model, part.models):
        strata = rng.sample(range(sample_count), sample_count)
        offsets = [(k + Fraction(rng.randrange(1, 256, 2), 256)) / sample_count for k in strata]
        columns.append([(low + (high - low) * offset) / denominator for offset in offsets])
    samples = [make_box_subdomain(create_point_box(x), False) for x in zip(*columns, strict=True)]
    total = sum(distance.bound_error(sample, distance.model_errors(sample))[0] for sample in samples)
    return total * part.volume / sample_count


def _serialize_tree(entries: dict[int, int]) -> Iterator[int]:
    """Yield `entries` in preorder. The root is node 1, and the children of node n are 2n and 2n + 1."""
    stack = [1]
    while stack:
        node = stack.pop()
        yield entries[node]
        if entries[node] > COUNTED:
            stack += [2 * node + 1, 2 * node]


def _search_boxes(
    distance: _BreakpointTrackingDistance, max_integral: Fraction, initial_estimate: Fraction
) -> WitnessSearch:
    """Bisect boxes until the certified lower bounds on them add up to more than `max_integral`.

    Each step splits the box with the largest estimated error that is not yet certified, at its first
    breakpoint or on its longest side. Samples guide it, since a deep network's upper bounds are loose there.
    """
    root = make_box_subdomain(distance.domain, True)
    rng = Random(0)
    entries: dict[int, int] = {}
    leaves: list[tuple[Fraction, int, Subdomain, Fraction, Fraction, int]] = []
    certified_total = estimated_total = Fraction(0)
    new_nodes = [(1, root)]
    work_per_step = 4 * (100 + sum(len(z.row) for z in distance.circuit.arguments))
    while True:
        for node, part in new_nodes:
            distance.axis = 0
            certified = distance.bound_error(part, distance.model_errors(part))[0]
            breakpoint_axis = distance.axis
            estimated = max(_estimate_error(distance, part, rng), certified)
            margin = initial_estimate * part.volume / root.volume / 16  # one sample may miss the error
            heappush(
                leaves, (certified - estimated - margin, node, part, certified, estimated, breakpoint_axis)
            )
            entries[node] = COUNTED if certified else OMITTED
            certified_total += certified
            estimated_total += estimated
        if certified_total > max_integral:
            return {"by": "boxes", "tree": list(_serialize_tree(entries))}
        if (
            len(leaves) > 8 * SAMPLE_COUNT
            and estimated_total <= max_integral
            and initial_estimate < 2 * max_integral
        ):
            return None
        yield work_per_step

        _, node, part, certified, estimated, breakpoint_axis = heappop(leaves)
        lengths = [
            Fraction(x.slopes[i], x.denominator) / (high - low)
            for i, (x, (low, high)) in enumerate(zip(part.models, distance.domain, strict=True))
        ]
        if not certified and breakpoint_axis and 16 * lengths[breakpoint_axis - 1] >= max(lengths):
            axis = breakpoint_axis
        else:
            axis = lengths.index(max(lengths)) + 1
        entries[node] = axis
        certified_total -= certified
        estimated_total -= estimated
        new_nodes = list(enumerate(part.bisect_edge(axis - 1, axis - 1), 2 * node))


def _search_linear_regions(distance: Distance, max_integral: Fraction) -> WitnessSearch:
    """Decide whether the integral exceeds `max_integral`, unless they are equal. Return {} if it does not."""
    bisection = yield from AdaptiveBisection(distance, "pieces").refine_bounds(
        lambda low, high: low > max_integral or high <= max_integral
    )
    if bisection is None:
        return None
    return bisection.build_witness() if bisection.compute_bounds()[0] > max_integral else {}


def _search_refutation(
    distance: _BreakpointTrackingDistance, eps: Fraction, p: int
) -> dict[str, object] | None:
    """Interleave the applicable searches within WORK_BUDGET, and return the first refuting witness."""
    estimate = _estimate_error(distance, make_box_subdomain(distance.domain, True), Random(0), SAMPLE_COUNT)
    searches = []
    if estimate > (MIN_SAMPLED_ERROR_RATIO * eps) ** p:
        searches.append(_search_boxes(distance, eps**p, estimate))
    if distance.has_pieces:  # always visit a few linear regions, since sampling can miss a narrow peak
        budget = WORK_BUDGET if searches else WORK_BUDGET / 20
        searches.append(limit_work(_search_linear_regions(distance, eps**p), budget))
    portfolio = limit_work(interleave_tasks(*[(search, 0) for search in searches]), WORK_BUDGET)
    step_counter = count()
    try:
        while True:
            report_progress("bounding the error from below", next(step_counter))
            next(portfolio)
    except StopIteration as stop:
        return {"far": stop.value} if stop.value else None


def find_refutation(network: Network, target: str = "", **parameters: Value) -> dict[str, object] | None:
    """Return a witness that refutes `network`, or None.

    A.2 passes one `target`; the others pass `targets`.
    """
    goal = create_goal(network.kind, {"targets": [target]} | parameters)
    if network.inputs == goal.dx:
        with suppress(BadInput):  # the statement reports an invalid network
            distance = _BreakpointTrackingDistance(network, goal.targets, goal.box, goal.p, goal.T or None)
            return _search_refutation(distance, goal.eps, goal.p)
    return None
