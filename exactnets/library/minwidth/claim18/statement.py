"""Claim 18: cuts remove small pieces from a bounded set, and the remainder has a smaller diameter."""

from fractions import Fraction

from exactnets.library.minwidth.definitions.cells import (
    MAX_DX,
    check_diameters,
    choose_default_diameter,
    read_cuts,
    read_nondegenerate_box,
    state_piece_boxes,
)
from exactnets.trusted.base.validators import Box, check_length, expect_integer, parse_object, parse_positive
from exactnets.trusted.base.validators import parse_box as read_box
from exactnets.trusted.kernel.forms import FALSE, constrain_to_box
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Parameter, Statement


def check_hypotheses(n: int, D: Fraction, delta: Fraction, box: Box) -> None:
    check_length(box, n, "box", "one [low, high] for each of the n coordinates")


def encode_claims(problem: Problem, n: int, D: Fraction, delta: Fraction, box: Box) -> None:
    witness = parse_object(problem.witness, "witness", ["cuts"], ["rest"])
    cuts = read_cuts(witness["cuts"], "witness.cuts", n, with_gaps=False)
    x = problem.add_inputs(n)
    # The pieces and the remainder of any subset of the box lie in those of the box itself.
    R = state_piece_boxes(problem, cuts, x, constrain_to_box(x, box))
    check_diameters(problem, [cut.box for cut in cuts], delta)
    if "rest" in witness:
        remainder_box = read_box(witness["rest"], "witness.rest")
        check_length(remainder_box, n, "witness.rest", "one for each coordinate")
        problem.add_claim("the box of the rest", R[-1], constrain_to_box(x, remainder_box), role="support")
        check_diameters(problem, [remainder_box], max(D - delta**2 / (4 * D), Fraction(0)))
    else:
        problem.add_claim("the cuts leave nothing", R[-1], [FALSE], role="support")
    problem.figures["cuts"] = len(cuts)


STATEMENT = Statement(
    "Shrinking a set",
    "Let R_0 be any set inside the box, and let R_i be the part of R_(i-1) where a_i.x + b_i >= 0, for the "
    "witness's cuts. Every piece R_(i-1) \\ R_i has diameter at most delta, and the last R_k has diameter at "
    "most max(D - delta^2/(4D), 0). Every set of diameter at most D lies in a translate of the default box.",
    [
        Parameter("n", expect_integer(1, MAX_DX), 2, "the dimension"),
        Parameter("D", parse_positive, 2, "the diameter of the set"),
        Parameter(
            "delta",
            parse_positive,
            lambda given: given["D"] * choose_default_diameter(given["n"]),
            "the largest diameter of a piece",
        ),
        Parameter(
            "box",
            read_nondegenerate_box,
            lambda given: [[-given["D"] / 2, given["D"] / 2]] * given["n"],
            "around the set",
        ),
    ],
    encode_claims,
    check_hypotheses,
)
