"""Lemma 7: one hidden layer keeps a half-space, and projects the rest onto its boundary."""

from fractions import Fraction

from exactnets.library.minwidth.definitions.geometry import compute_inner_product
from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.base.rationals import abbreviate_rational, parse_rational
from exactnets.trusted.base.validators import Box, Vector, check_length, parse_box, parse_vector
from exactnets.trusted.kernel.forms import compute_dot_product, constrain_to_box, equate_all
from exactnets.trusted.specification.problem import Problem, Value
from exactnets.trusted.specification.statement import Parameter, ParameterValues, Statement

MAX_DIMENSION = 256


def check_hypotheses(a: Vector, b: Fraction, c: Vector, box: Box) -> None:
    check_limit(len(a), MAX_DIMENSION, "entries in a")
    check_length(c, len(a), "c", "as many as a")
    check_length(box, len(a), "box", "as many as a")
    product = compute_inner_product(a, c)
    if product <= 0:
        raise BadInput(f"a.c must be positive, but is {abbreviate_rational(product)}")


def encode_claims(problem: Problem, a: Vector, b: Fraction, c: Vector, box: Box) -> None:
    x, y = problem.run_relu_network(len(a), len(a), width=len(a))
    problem.require_at_most("depth", problem.network.depth, 1)
    height = compute_dot_product(a, x) + b
    coefficient = height / compute_inner_product(a, c)
    projected = [x_i - coefficient * c_i for x_i, c_i in zip(x, c, strict=True)]
    problem.add_claim(
        "the half-space stays fixed", [*constrain_to_box(x, box), height >= 0], equate_all(y, x)
    )
    problem.add_claim(
        "the rest is projected along c", [*constrain_to_box(x, box), height < 0], equate_all(y, projected)
    )


def _choose_default_normal(given: ParameterValues) -> Value:
    """Return a default for `a` whose length matches a given `c` or `box`."""
    if "c" in given and len(c := parse_vector(given["c"], "c")) != 2:
        return c
    return list(range(1, len(parse_box(given["box"], "box")) + 1)) if "box" in given else [1, 2]


STATEMENT = Statement(
    "Projection onto a half-space",
    "A ReLU network of width dx with one hidden layer has, for every x in the box, f(x) = x if a.x + b >= 0, "
    "and f(x) = x - (a.x + b)/(a.c) * c otherwise.",
    [
        Parameter(
            "a", parse_vector, _choose_default_normal, "the normal of the half-space; its length is dx"
        ),
        Parameter("b", parse_rational, -1, "the offset of the half-space"),
        Parameter(
            "c",
            parse_vector,
            lambda given: [1, 1] if given["a"] == (1, 2) else given["a"],
            "the direction, with a.c > 0",
        ),
        Parameter(
            "box",
            parse_box,
            lambda given: [[0, 1]] * len(given["a"]),
            "the domain: [low, high] for each input",
        ),
    ],
    encode_claims,
    check_hypotheses,
)
