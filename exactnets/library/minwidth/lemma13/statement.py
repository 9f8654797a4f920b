"""Lemma 13: a network of width 2 interpolates given values at given knots."""

from exactnets.library.minwidth.definitions.defaults import choose_default_knots, repeat_to_length
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.base.validators import Vector, check_length, expect_increasing, parse_vector
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Parameter, Statement


def check_hypotheses(knots: Vector, values: Vector) -> None:
    check_length(values, len(knots), "values", "one for each knot")
    if knots[0] < 0 or knots[-1] > 1:
        raise BadInput(
            f"knots must lie in [0, 1], but range from {abbreviate_rational(knots[0])} "
            f"to {abbreviate_rational(knots[-1])}; lemma15 takes any interval"
        )


def encode_claims(problem: Problem, knots: Vector, values: Vector) -> None:
    (x,), (y,) = problem.run_relu_network(1, 1, width=2)
    for i, (alpha, beta) in enumerate(zip(knots, values, strict=True), 1):
        problem.add_claim(f"value {i}", [x.equals(alpha)], [y.equals(beta)])


STATEMENT = Statement(
    "Memorising values",
    "A ReLU network of width 2 has f(knots[i]) = values[i] for every i.",
    [
        Parameter(
            "knots",
            expect_increasing(1),
            lambda given: choose_default_knots(given, ["1/8", "1/3", "1/2", "9/10"], 1),
            "increasing points of [0, 1]",
        ),
        Parameter(
            "values",
            parse_vector,
            lambda given: repeat_to_length([2, -1, "1/7", 0], given["knots"]),
            "one for each knot",
        ),
    ],
    encode_claims,
    check_hypotheses,
)
