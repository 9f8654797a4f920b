"""Theorem 3: the search for a point where the network differs from the target by more than 1/3.

The error is affine on each linear region, so if it exceeds 1/3 anywhere, it does at a vertex of a region.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain, count, islice, repeat, zip_longest

from exactnets.builders.construction import DEFAULT_SEARCH_SECONDS, Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.builders.lowering import lower_to_new_circuit
from exactnets.builders.regions import enumerate_regions
from exactnets.library.entry import LibraryEntry
from exactnets.library.minwidth.lemma14.construction import Decoder
from exactnets.library.minwidth.lemma15.construction import Polyline
from exactnets.prover.proof.outcomes import Counterexample
from exactnets.prover.strategy import GoalSearch
from exactnets.trusted.base.validators import Vector
from exactnets.trusted.kernel.forms import constrain_to_box
from exactnets.trusted.kernel.rules import Sequent
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network
from exactnets.util.timeout import limit_time_by_default

from .statement import THIRD, TargetRegion, list_target_regions, require_narrow_network

MAX_ENUMERATED_DIMENSIONS = 6  # a larger box has too many vertices, so only the prover searches it
INITIAL_REGION_COUNT = 64
INITIAL_SEARCH_STEPS = 500
BISECTIONS_PER_ROUND = 128
RAMP_LENGTH = Fraction(1, 10**9)

# Each step of a search yields a batch, possibly empty, of inputs with their outputs.
type CandidateBatches = Iterator[Sequence[tuple[Vector, Vector]]]


def _compute_max_distance(y: Vector, z: Vector) -> Fraction:
    return max(abs(a - b) for a, b in zip(y, z, strict=True))


def _create_search(f: DenseNetwork, region: TargetRegion) -> GoalSearch:
    """Return the prover's search for a point of `region` where the error of `f` exceeds 1/3."""
    circuit, x, y = lower_to_new_circuit(f)
    errors = [y_i - target_i for y_i, target_i in zip(y, region.target.apply_to_forms(x), strict=True)]
    return GoalSearch(
        circuit,
        Sequent(constrain_to_box(x, region.box), constrain_to_box(errors, [(-THIRD, THIRD)] * f.outputs)),
    )


def _bisect_diagonal(f: DenseNetwork, region: TargetRegion) -> CandidateBatches:
    """Bisect the diagonal of `region`, keeping the half on which the output changes more."""
    a, b = ((x, f(x)) for x in zip(*region.box, strict=True))
    yield [a, b]
    while True:
        x = tuple((p + q) / 2 for p, q in zip(a[0], b[0], strict=True))
        middle = x, f(x)
        yield [middle]
        a, b = (
            (a, middle)
            if _compute_max_distance(a[1], middle[1]) > _compute_max_distance(middle[1], b[1])
            else (middle, b)
        )


def _generate_candidates(f: DenseNetwork, region: TargetRegion) -> CandidateBatches:
    """Interleave three searches, in rounds of doubling length.

    Region enumeration is fast on deep networks, and the prover's search can exclude many regions at once;
    each is complete. Bisection finds a steep ramp however many linear regions surround it.
    """
    bisection = _bisect_diagonal(f, region)
    yield next(bisection)
    is_enumerable = sum(low < high for low, high in region.box) <= MAX_ENUMERATED_DIMENSIONS
    enumeration: CandidateBatches = enumerate_regions(f, region.box) if is_enumerable else repeat([])
    search = None
    for round_index in count():
        for _ in range(INITIAL_REGION_COUNT << round_index):
            if (vertices := next(enumeration, None)) is None:
                return
            yield vertices
        yield from islice(bisection, BISECTIONS_PER_ROUND)
        search = search or _create_search(f, region)
        outcome = search.resume_search((INITIAL_SEARCH_STEPS + 2 * f.depth * f.width) << round_index)
        if isinstance(outcome, Counterexample):
            yield [(tuple(outcome.point), f(outcome.point))]
        if outcome is not None:
            return


def _search_violations(f: DenseNetwork, region: TargetRegion) -> Iterator[Vector | None]:
    """Yield, for each batch of candidates, its worst point if the error there exceeds 1/3, and otherwise
    None.
    """
    for batch in _generate_candidates(f, region):
        errors = {x: _compute_max_distance(y, region.target.evaluate_at(x)) for x, y in batch}
        worst = max(errors, key=errors.__getitem__, default=())
        yield worst if errors.get(worst, 0) > THIRD else None


def adopt_network(network: Network) -> Construction:
    f = require_narrow_network(network)
    with limit_time_by_default(DEFAULT_SEARCH_SECONDS):
        steps = zip_longest(
            *[_search_violations(f, region) for region in list_target_regions(f.inputs, f.outputs)]
        )
        return Construction(f, witness={"point": next(filter(None, chain.from_iterable(steps)))})


def build_construction() -> Construction:
    """Build a network of width 2 that is within 1/4 of the target on D1 and D2, except on six short ramps.

    Lemma 15 gives a staircase through the codes of points of a 4 by 4 grid, and Lemma 14 decodes them.
    """
    steps = [(k, 4 * (3 - k) + 2) for k in range(4)] + [(8 + k, 4 * 2 + k) for k in range(4)]
    knots, codes = [], []
    for twelfth, code in steps:
        knots += [Fraction(twelfth, 12) + (RAMP_LENGTH if twelfth % 4 else 0), Fraction(twelfth + 1, 12)]
        codes += [Fraction(code, 16)] * 2
    net = DenseBuilder(1)
    digits = Decoder(net, Polyline(net, net.x[0], knots, codes).output, dy=2, M=2).outputs
    return adopt_network(net.finish(*[2 * digit - Fraction(3, 4) for digit in digits]))


LIBRARY_ENTRY = LibraryEntry(
    build_construction, adopt_network=adopt_network, adoption_searches_for_witness=True
)
