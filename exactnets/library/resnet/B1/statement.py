"""Proposition B.1: a ResNet with one neuron a block matches a step function on R."""

from fractions import Fraction

from exactnets.library.resnet.definitions.grid import (
    MAX_CELLS,
    check_delta,
    claim_step_function,
    compute_min_cell_width,
    create_default_values,
    create_uniform_knots,
)
from exactnets.trusted.base.errors import check_limit
from exactnets.trusted.base.validators import (
    Vector,
    check_length,
    expect_increasing,
    parse_positive,
    parse_vector,
)
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Parameter, Statement


def check_hypotheses(knots: Vector, values: Vector, delta: Fraction) -> None:
    check_limit(len(knots) - 1, MAX_CELLS, "cells")
    check_length(values, len(knots) - 1, "values", "one for each cell")
    check_delta(knots, delta, "knots")


def encode_claims(problem: Problem, knots: Vector, values: Vector, delta: Fraction) -> None:
    problem.figures["error_bound"] = claim_step_function(problem, [knots], values, delta)


STATEMENT = Statement(
    "Step functions on the line",
    "A ResNet R with one neuron a block is 0 for x < a_0 and for x >= a_M, equals h_k on "
    "[a_(k-1) + delta, a_k - delta] for k = 1, ..., M, and has -H <= R <= H everywhere, where H = max |h_k|. "
    "So the integral of |R - h| is at most 4*M*delta*H.",
    [
        Parameter(
            "knots",
            expect_increasing(2),
            lambda p: create_uniform_knots(p["values"])[0] if "values" in p else [-1, "-1/2", 0, "1/4", 1],
            "a_0 < ... < a_M",
        ),
        Parameter(
            "values", parse_vector, lambda p: create_default_values([p["knots"]]), "h_k, one for each cell"
        ),
        Parameter(
            "delta",
            parse_positive,
            lambda p: compute_min_cell_width([p["knots"]]) / 8,
            "1/8 of the narrowest cell",
        ),
    ],
    encode_claims,
    check_hypotheses,
)
