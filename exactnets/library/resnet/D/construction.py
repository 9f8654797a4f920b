"""Section D: the ResNet 2 - |x1| - |x2|, beside the dense network that proofs/train_unit_disc.py trained."""

import os
from fractions import Fraction
from math import inf

from exactnets.builders.construction import DEFAULT_SEARCH_SECONDS, Construction
from exactnets.builders.lowering import lower_to_new_circuit
from exactnets.builders.residual import ResidualBuilder
from exactnets.library.entry import LibraryEntry
from exactnets.library.resnet.E1.construction import find_positive_set_witness, prove_ray_claim
from exactnets.prover.proof.outcomes import Counterexample
from exactnets.prover.strategy import GoalSearch
from exactnets.trusted.base.validators import Vector
from exactnets.trusted.kernel.forms import compute_dot_product
from exactnets.trusted.kernel.rules import Sequent
from exactnets.trusted.networks.network import Network
from exactnets.util.timeout import limit_time_by_default

from .statement import compute_edge_forms, validate_classifier

TRAINED_NETWORK_PATH = os.path.join(os.path.dirname(__file__), "unit_disc.json")
POLYGON_SIDE_COUNTS = [8, 32, 128, 512]  # tried in this order


def _create_inscribed_polygon(side_count: int) -> list[Vector]:
    """Return `side_count` rational points of the unit circle, in anticlockwise order."""
    slopes = [Fraction(4 * k, side_count) for k in range(side_count // 4)]
    vertices: list[Vector] = [((1 - t * t) / (1 + t * t), 2 * t / (1 + t * t)) for t in slopes]
    for k in range(side_count - len(slopes)):
        vertices.append((-vertices[k][1], vertices[k][0]))
    return vertices


def _find_polygon_and_point(R: Network) -> tuple[list[Vector], list[Fraction]]:
    """Return a polygon and a point. The search stops at a polygon that proves `R`, or a point that refutes
    it.
    """
    circuit, x, (y,) = lower_to_new_circuit(R)

    def find_counterexample(goals: list[Sequent]) -> Counterexample | None:
        outcomes = (GoalSearch(circuit, goal).resume_search(inf) for goal in goals)
        return next((outcome for outcome in outcomes if isinstance(outcome, Counterexample)), None)

    for vertices in map(_create_inscribed_polygon, POLYGON_SIDE_COUNTS):
        sufficient = [Sequent([compute_dot_product(u, x) <= 1 for u in vertices], [y > 0])]
        sufficient += [
            Sequent([edge_form <= 0], [y <= 0])
            for edge_form in compute_edge_forms(vertices, [x_i / 2 for x_i in x])
        ]
        if find_counterexample(sufficient) is None:
            break
        necessary = [Sequent([edge_form >= 0 for edge_form in compute_edge_forms(vertices, x)], [y > 0])]
        necessary += [Sequent([compute_dot_product(u, x) >= 2], [y <= 0]) for u in vertices]
        if (counterexample := find_counterexample(necessary)) is not None:
            return vertices, counterexample.point
    return vertices, [Fraction(0)] * 2


def adopt_network(network: Network) -> Construction:
    with limit_time_by_default(DEFAULT_SEARCH_SECONDS):
        polygon, point = _find_polygon_and_point(validate_classifier(network))
    dense = Network.load(TRAINED_NETWORK_PATH)
    witness = {
        "polygon": polygon,
        "point": point,
        "dense": dense,
        "positive_set": find_positive_set_witness(dense),
    }
    return Construction(network, prove_ray_claim, witness)


def build_construction() -> Construction:
    net = ResidualBuilder(2)
    for i in range(2):
        net.block(i, 2, -net.x[i])
    return adopt_network(net.finish(2 - net.x[0] - net.x[1]))


LIBRARY_ENTRY = LibraryEntry(
    build_construction, adopt_network=adopt_network, adoption_searches_for_witness=True
)
