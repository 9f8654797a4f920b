"""Section D: a one-neuron ResNet separates the unit disc from |x| >= 2, and a dense network of width 2
cannot.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

from exactnets.library.minwidth.definitions.narrow_networks import format_vector
from exactnets.library.resnet.E1 import statement as e1
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.base.validators import Vector, check_length, parse_matrix, parse_object, parse_vector
from exactnets.trusted.kernel.forms import AffineForm, compute_dot_product
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.reader import parse_network
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.side_conditions import (
    SatisfiesConstraints,
    SumAtMost,
    evaluate_network_output,
    make_coordinate_forms,
)
from exactnets.trusted.specification.statement import Statement

INSIDE = "the ResNet is positive on a polygon around the unit disc"
OUTSIDE = "the ResNet is not positive outside a polygon within radius 2"


def compute_squared_norm(point: Vector) -> Fraction:
    return point[0] ** 2 + point[1] ** 2


def compute_edge_forms(vertices: Sequence[Vector], x: Sequence[AffineForm]) -> list[AffineForm]:
    """For each edge of the closed path through `vertices`, return a form that is positive iff x is to its
    left.
    """
    edges = pairwise([*vertices, vertices[0]])
    return [(x[1] - u[1]) * (v[0] - u[0]) - (x[0] - u[0]) * (v[1] - u[1]) for u, v in edges]


def validate_classifier(network: Network) -> Network:
    """Return `network`, or raise `BadInput` unless it is a ResNet from R^2 to R."""
    if (network.kind, network.inputs, network.outputs) != ("resnet", 2, 1):
        found = f"a {network.kind} network from R^{network.inputs} to R^{network.outputs}"
        raise BadInput(f"the network must be a resnet from R^2 to R, but is {found}; E1 takes a dense one")
    return network


def _add_point_conditions(problem: Problem, R: Network, raw_point: object) -> None:
    """Require that `R` classifies the witness's point correctly. Only these conditions can refute."""
    point = parse_vector(raw_point, "witness.point")
    check_length(point, 2, "witness.point", "one for each input")
    output = evaluate_network_output(R, point)
    (y,) = make_coordinate_forms(1)
    squared_norm = compute_squared_norm(point)
    found = f"y = {abbreviate_rational(output[0])} at {format_vector(point)}"
    is_positive = SatisfiesConstraints(output, [y > 0] if squared_norm <= 1 else [])
    problem.add_necessary_condition("y > 0 on the unit disc", is_positive, found, point)
    is_nonpositive = SatisfiesConstraints(output, [y <= 0] if squared_norm >= 4 else [])
    problem.add_necessary_condition("y <= 0 at radius 2 and beyond", is_nonpositive, found, point)


def _claim_polygons(problem: Problem, x: Sequence[AffineForm], y: AffineForm, raw_polygon: object) -> None:
    """Add linear claims that imply y > 0 for |x| <= 1 and y <= 0 for |x| >= 2. They are only sufficient."""
    vertices = parse_matrix(raw_polygon, "witness.polygon")
    check_length(vertices[0], 2, "witness.polygon[0]", "one for each input")
    origins = [(Fraction(0), Fraction(0))] * len(vertices)
    problem.add_sufficient_condition("corners in the unit disc", SumAtMost(vertices, origins, 2, Fraction(1)))
    # On the disc, u.x <= 1 for each vertex u, by the Cauchy-Schwarz inequality.
    problem.add_claim(INSIDE, [compute_dot_product(u, x) <= 1 for u in vertices], [y > 0], "support")
    # The closed path through the points 2u winds around any x that is strictly left of every edge. That x is
    # then interior to their convex hull, so |x| < 2.
    for edge_form in compute_edge_forms(vertices, [x_i / 2 for x_i in x]):
        problem.add_claim(OUTSIDE, [edge_form <= 0], [y <= 0], "support")


def encode_claims(problem: Problem) -> None:
    R = validate_classifier(problem.network)
    witness = parse_object(problem.witness, "witness", ["polygon", "point", "dense", "positive_set"])
    x = problem.add_inputs(2)
    (y,) = problem.run_network(R, x)
    _add_point_conditions(problem, R, witness["point"])
    _claim_polygons(problem, x, y, witness["polygon"])
    problem.notes.append("The ResNet is positive where |x| <= 1, and not positive where |x| >= 2.")

    dense = parse_network(witness["dense"], "witness.dense")
    if dense.inputs != 2:
        raise BadInput(f"witness.dense must have 2 inputs, but has {dense.inputs}")
    e1.claim_positive_set(problem, dense, witness["positive_set"], "z", "f", "witness.positive_set")


STATEMENT = Statement(
    "The unit disc: a ResNet against a narrow dense network",
    "A ResNet with one neuron a block is positive where |x| <= 1 and not positive where |x| >= 2. The dense "
    "network of width 2 in the witness fails that task, as Proposition E.1 says it must.",
    [],
    encode_claims,
)
