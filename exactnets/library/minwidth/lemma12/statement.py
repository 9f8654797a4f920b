"""Lemma 12: some linear map keeps distinct points distinct."""

from fractions import Fraction

from exactnets.trusted.base.validators import Vector, expect_distinct, parse_matrix
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.side_conditions import (
    SatisfiesConstraints,
    evaluate_network_output,
    make_coordinate_forms,
)
from exactnets.trusted.specification.statement import Parameter, Statement


def encode_claims(problem: Problem, points: tuple[Vector, ...]) -> None:
    n = len(points[0])
    problem.run_relu_network(n, 1, width=0)
    f, (y,) = problem.network, make_coordinate_forms(1)
    problem.add_necessary_condition(
        "f(0) = 0",
        SatisfiesConstraints(evaluate_network_output(f, (Fraction(0),) * n), [y.equals(0)]),
        "a bias that is not 0",
    )
    problem.require_distinct("the projections", [evaluate_network_output(f, v) for v in points])


STATEMENT = Statement(
    "Distinct projections",
    "The projections a.v_1, ..., a.v_k are distinct. The network is the map x -> a.x, with no hidden layer.",
    [
        Parameter(
            "points",
            expect_distinct(parse_matrix),
            [[0, 0], [1, 0], [0, 1], [1, 1], [2, 0]],
            "distinct v_1, ..., v_k",
        )
    ],
    encode_claims,
)
