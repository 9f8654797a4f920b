"""Lemma 10: half-spaces cut the cube into small pieces."""

from fractions import Fraction

from exactnets.library.minwidth.definitions.cells import (
    MAX_DX,
    check_diameters,
    choose_default_diameter,
    read_cuts,
    state_piece_boxes,
)
from exactnets.library.minwidth.definitions.geometry import create_unit_cube
from exactnets.trusted.base.validators import expect_integer, parse_object, parse_positive
from exactnets.trusted.kernel.forms import FALSE, constrain_to_box
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Parameter, Statement


def encode_claims(problem: Problem, n: int, delta: Fraction) -> None:
    cuts = read_cuts(
        parse_object(problem.witness, "witness", ["cuts"])["cuts"], "witness.cuts", n, with_gaps=False
    )
    x = problem.add_inputs(n)
    K = state_piece_boxes(problem, cuts, x, constrain_to_box(x, create_unit_cube(n)))
    problem.add_claim("the cuts leave nothing", K[-1], [FALSE])
    check_diameters(problem, [cut.box for cut in cuts], delta)
    problem.figures["cuts"] = len(cuts)


STATEMENT = Statement(
    "Cutting up the cube",
    "Let K_0 = [0, 1]^n, and let K_i be the part of K_(i-1) where a_i.x + b_i >= 0, for the witness's cuts. "
    "Every piece K_(i-1) \\ K_i has diameter at most delta, and the last K_m is empty.",
    [
        Parameter("n", expect_integer(1, MAX_DX), 2, "the dimension"),
        Parameter(
            "delta",
            parse_positive,
            lambda given: choose_default_diameter(given["n"]),
            "the largest diameter of a piece",
        ),
    ],
    encode_claims,
)
