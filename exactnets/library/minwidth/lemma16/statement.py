"""Lemma 16: width 2 splits a number into its first M bits and the rest."""

from fractions import Fraction

from exactnets.trusted.base.validators import expect_integer, parse_positive
from exactnets.trusted.kernel.forms import between, constrain_to_box
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Parameter, Statement

MAX_M = 18


def encode_claims(problem: Problem, M: int, delta: Fraction) -> None:
    (x,), (y1, y2) = problem.run_relu_network(1, 2, width=2)
    h = Fraction(1, 2**M)
    for i in range(2**M):  # outside the gaps, q_M(x) = q exactly on [q, end]
        q = i * h
        end = q + h - delta if i < 2**M - 1 else Fraction(1)
        if q <= end:
            problem.add_claim(
                f"(3) on cell {i}", between(q, x, end), [y1.equals(q), y2.equals((x - q) * 2**M)]
            )
    problem.add_claim("the range (4)", [], constrain_to_box([y1, y2], [(0, 1 - h), (0, 1)]))


STATEMENT = Statement(
    "The quantiser",
    "A ReLU network of width 2 has f(x) = (q_M(x), 2^M * (x - q_M(x))) (3) for every x in [0, 1] outside the "
    "gaps (i/2^M - delta, i/2^M), 0 < i < 2^M, and f(R) lies in [0, 1 - 2^-M] x [0, 1] (4). Here q_M(x) is "
    "the largest of 0, 2^-M, ..., 1 - 2^-M that is at most x.",
    [
        Parameter("M", expect_integer(1, MAX_M), 3, "the number of bits"),
        Parameter(
            "delta",
            parse_positive,
            lambda given: Fraction(1, 2 ** (given["M"] + 2)),
            "a gap's length; 2^-(M+2)",
        ),
    ],
    encode_claims,
)
