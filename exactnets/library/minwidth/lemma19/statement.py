"""Lemma 19: keep a polytope fixed, and move one more point into a half-space."""

from exactnets.library.minwidth.definitions import polytopes
from exactnets.library.minwidth.definitions.narrow_networks import format_vector
from exactnets.library.minwidth.definitions.polytopes import (
    check_nonempty,
    contains_point,
    encode_embedded_polytope,
    encode_polytope,
    read_geometry,
)
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.kernel.forms import equate_all
from exactnets.trusted.specification.problem import Problem, Value
from exactnets.trusted.specification.side_conditions import SatisfiesConstraints, evaluate_network_output
from exactnets.trusted.specification.statement import Statement


def check_hypotheses(**parameters: Value) -> None:
    polytopes.check_hypotheses(**parameters)
    _, _, H, points = read_geometry(parameters)
    if all(contains_point([H], z) for z in points):
        raise BadInput(
            "one of the points must lie outside the half-space, but none does"
            f": all {len(points)} satisfy a.x + b >= 0"
        )


def encode_claims(problem: Problem, **parameters: Value) -> None:
    n, P, H, points = read_geometry(parameters)
    x, y = problem.run_relu_network(n, n, width=n)
    images = [evaluate_network_output(problem.network, z) for z in points]
    check_nonempty(problem, P, "the polytope")
    problem.add_claim("the polytope stays fixed", encode_polytope(P, x), equate_all(y, x))
    problem.require_distinct("the images of the points", images)
    first_outside = next(z for z in points if not contains_point([H], z))
    in_P = encode_embedded_polytope(P, n)
    in_H = encode_embedded_polytope([H], n)
    for i, (z, f_z) in enumerate(zip(points, images, strict=True), 1):
        problem.add_necessary_condition(
            f"f(z_{i}) outside the polytope",
            SatisfiesConstraints(f_z, in_P, negated=True),
            format_vector(f_z),
            z,
        )
        if z == first_outside or contains_point([H], z):
            problem.add_necessary_condition(
                f"f(z_{i}) in the half-space", SatisfiesConstraints(f_z, in_H), format_vector(f_z), z
            )


STATEMENT = Statement(
    "Moving a point",
    "A ReLU network of width n has f(x) = x on the polytope P, and sends the points z_i to distinct points "
    "outside P. Those in the half-space H stay in H, and the first that is not in H is sent into it.",
    polytopes.create_parameters(2, polytopes.create_default_points),
    encode_claims,
    check_hypotheses,
)
