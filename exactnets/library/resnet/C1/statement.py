"""Proposition C.1: a ResNet with one neuron a block matches a step function on R^d."""

from fractions import Fraction

from exactnets.library.resnet.definitions.grid import (
    PARAMETERS,
    Knots,
    NestedValues,
    check_grid_hypotheses,
    claim_step_function,
    flatten_values,
)
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Statement


def encode_claims(problem: Problem, knots: Knots, values: NestedValues, delta: Fraction) -> None:
    problem.figures["error_bound"] = claim_step_function(problem, knots, flatten_values(values, knots), delta)


STATEMENT = Statement(
    "Step functions in any dimension",
    "A ResNet R on R^d with one neuron a block is 0 outside the grid, equals h_k on the delta-interior of "
    "each cell, and has -H <= R <= H everywhere, where H = max |h_k|. So the integral of |R - h| is at "
    "most 2H times the measure of the bands between the interiors.",
    PARAMETERS,
    encode_claims,
    check_grid_hypotheses,
)
