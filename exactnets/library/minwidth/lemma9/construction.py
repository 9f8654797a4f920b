"""Lemma 9: Newton's method usually reaches a fixed point exactly. Otherwise the prover's search finds one."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import inf

from exactnets.builders.construction import DEFAULT_SEARCH_SECONDS, Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.builders.lowering import lower_to_new_circuit
from exactnets.builders.null_space import find_null_vector
from exactnets.builders.regions import linearize_layers
from exactnets.library.entry import LibraryEntry
from exactnets.prover.outlines.outline import Outline
from exactnets.prover.proof.outcomes import Counterexample
from exactnets.prover.strategy import GoalSearch
from exactnets.trusted.base.validators import Vector
from exactnets.trusted.kernel.forms import FALSE, AffineForm, between, constrain_to_box, equate_all
from exactnets.trusted.kernel.rules import Sequent
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network
from exactnets.util.timeout import limit_time_by_default

from .statement import require_self_map

NEWTON_STEPS = 12
MAX_CLIP_GATES = 8


def _iterate_newton(f: DenseNetwork) -> Iterator[Vector]:
    """Yield the centre of the cube, and then the fixed point of each iterate's affine piece, clipped to the
    cube.
    """
    x = (Fraction(1, 2),) * f.inputs
    for _ in range(NEWTON_STEPS):
        yield x
        *_, piece = linearize_layers(f, x)
        residuals = [y - AffineForm({i: 1}) for i, y in enumerate(piece.rows, 1)]
        *numerators, denominator = find_null_vector(
            [[residual.get_coefficient(i) for i in (*range(1, f.inputs + 1), 0)] for residual in residuals]
        )
        if not denominator:
            return
        x = tuple(min(max(entry / denominator, Fraction(0)), Fraction(1)) for entry in numerators)


def _find_fixed_point(f: DenseNetwork) -> Sequence[Fraction]:
    """Return a fixed point of `f`. If `f` does not map the cube into itself, any point may be returned."""
    for point in [*_iterate_newton(f), (Fraction(0),) * f.inputs, (Fraction(1),) * f.inputs]:
        image = f(point)
        if image == point or not all(0 <= y_i <= 1 for y_i in image):
            return point
    circuit, x, y = lower_to_new_circuit(f)
    outcome = GoalSearch(
        circuit, Sequent([*constrain_to_box(x, [(0, 1)] * f.inputs), *equate_all(y, x)], [FALSE])
    ).resume_search(inf)
    return outcome.point if isinstance(outcome, Counterexample) else point


def _prove_by_clipping(outline: Outline) -> None:
    """Try to prove the hypothesis from the last two layers alone, which suffices if they clip each output."""
    steps = []
    for y in outline.y:
        gates = set(y.row)
        for _ in range(2):
            gates |= {variable for gate in gates for variable in outline.problem.circuit.arguments[gate].row}
        if len(gates) > MAX_CLIP_GATES:
            break
        steps.append(outline.fact("clip", [], between(0, y, 1), sorted(gates)))
    else:
        outline.prove_claim_case(0, steps)
    outline.failures.clear()  # this attempt is speculative; the search proves what it leaves


def adopt_network(network: Network) -> Construction:
    with limit_time_by_default(DEFAULT_SEARCH_SECONDS):
        point = _find_fixed_point(require_self_map(network))
    return Construction(network, _prove_by_clipping, {"point": point}, [point])


def build_construction() -> Construction:
    """Build the example (x1, x2) -> (1 - |2*x2 - 1|, (1 + x1)/3)."""
    net = DenseBuilder(2)
    x1, positive_part, negative_part = net.layer(net.x[0], 2 * net.x[1] - 1, 1 - 2 * net.x[1])
    return adopt_network(net.finish(1 - positive_part - negative_part, (1 + x1) / 3))


LIBRARY_ENTRY = LibraryEntry(
    build_construction, adopt_network=adopt_network, adoption_searches_for_witness=True
)
