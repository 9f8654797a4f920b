"""Lemma 11: one step of the encoder, which maps most of a cap to one new point."""

from fractions import Fraction

from exactnets.library.minwidth.definitions import polytopes
from exactnets.library.minwidth.definitions.narrow_networks import format_vector
from exactnets.library.minwidth.definitions.polytopes import (
    encode_embedded_polytope,
    read_geometry,
    state_cap_collapse,
)
from exactnets.trusted.specification.problem import Problem, Value
from exactnets.trusted.specification.side_conditions import SatisfiesConstraints, evaluate_network_output
from exactnets.trusted.specification.statement import Statement


def encode_claims(problem: Problem, delta: Fraction, **parameters: Value) -> None:
    n, P, H, points = read_geometry(parameters)
    m = max(n, 2)
    x, y = problem.run_relu_network(n, m, width=m)
    new_point = state_cap_collapse(problem, x, y, P, H, delta)
    images = [evaluate_network_output(problem.network, u) for u in points]
    kept_part = encode_embedded_polytope([*P, H], m)
    for i, (u, v) in enumerate(zip(points, images, strict=True), 1):
        problem.add_necessary_condition(
            f"f(u_{i}) outside the kept part",
            SatisfiesConstraints(v, kept_part, negated=True),
            format_vector(v),
            u,
        )
    problem.require_distinct("the images of the points and the new point", [*images, new_point])


STATEMENT = Statement(
    "One step of the encoder",
    "A ReLU network of width m = max(n, 2), into R^m, has f(x) = x on the part of the polytope P in the "
    "half-space H. It sends the witness's S, a share of at least delta of P \\ H by measure, to the "
    "witness's point. That point and the images of the u_i are distinct, and outside that part. For n = 1, "
    "x stands for (x, 0), and measure is length.",
    [*polytopes.create_parameters(1, polytopes.create_default_points), polytopes.DELTA],
    encode_claims,
    polytopes.check_hypotheses,
)
