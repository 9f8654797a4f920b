"""Lemma 14: width dy decodes dy numbers of M bits from one codeword."""

from fractions import Fraction

from exactnets.library.minwidth.lemma16.statement import MAX_M
from exactnets.trusted.base.errors import check_limit
from exactnets.trusted.base.validators import expect_integer
from exactnets.trusted.kernel.forms import compute_dot_product, constrain_to_box, equate_all
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Parameter, Statement

MAX_DY = 256
MAX_NEURONS = 2_000_000


def check_hypotheses(dy: int, M: int) -> None:
    check_limit((dy - 1) * (dy + 2) * 2**M, MAX_NEURONS, f"neurons in a decoder with dy = {dy} and M = {M}")


def encode_claims(problem: Problem, dy: int, M: int) -> None:
    (x,), y = problem.run_relu_network(1, dy, width=dy)
    h = Fraction(1, 2**M)
    digits = [problem.add_input(f"n{i + 1}", integer=True) for i in range(dy)]
    b = [n * h for n in digits]
    codeword = compute_dot_product([h**i for i in range(dy)], b)
    problem.add_claim(
        "every codeword decodes",
        [*constrain_to_box(b, [(0, 1 - h)] * dy), x.equals(codeword)],
        equate_all(y, b),
    )
    problem.add_claim("the range", [], constrain_to_box(y, [(0, 1)] * dy))


STATEMENT = Statement(
    "The bit decoder",
    "A ReLU network of width dy has f(c) = (b_1, ..., b_dy) for every codeword c = sum of b_i * 2^-((i-1)M), "
    "where each b_i = n_i/2^M for an integer 0 <= n_i < 2^M, and f(R) lies in [0, 1]^dy.",
    [
        Parameter("dy", expect_integer(1, MAX_DY), 3, "the number of outputs"),
        Parameter("M", expect_integer(1, MAX_M), 2, "the number of bits in each"),
    ],
    encode_claims,
    check_hypotheses,
)
