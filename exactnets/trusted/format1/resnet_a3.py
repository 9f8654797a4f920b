"""Proposition A.3 for all c, alpha and beta."""

from functools import partial

from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Statement

from .parts import WHOLE_LEMMA, GuardedClause, ProofCoverage, ProofPart, SymbolicCase, encode_parts


def _encode_shift(case: SymbolicCase) -> None:
    R = case.get_input("R")
    case.add_implications(
        [], [GuardedClause("R + c", [], [case.run_residual_blocks(R, "y", depth=1).equals(R + case["c"])])]
    )


def _encode_extremum(operation: str, case: SymbolicCase) -> None:
    R = case.get_input("R")
    y, line = case.run_residual_blocks(R, "y", depth=1), R * case["alpha"] + case["beta"]
    above, below = (R, line) if operation == "max" else (line, R)
    case.add_implications(
        [],
        [
            GuardedClause("above the line", [R >= line], [y.equals(above)]),
            GuardedClause("below the line", [R <= line], [y.equals(below)]),
        ],
    )


PARTS = [
    ProofPart("shift", ["c"], _encode_shift),
    ProofPart("min", ["alpha", "beta"], partial(_encode_extremum, "min")),
    ProofPart("max", ["alpha", "beta"], partial(_encode_extremum, "max")),
]


def encode_claims(problem: Problem) -> None:
    encode_parts(problem, PARTS, ProofCoverage(WHOLE_LEMMA))


STATEMENT = Statement(
    "The basic operations",
    "For all real c, alpha and beta, one residual block with one neuron computes each of R + c, min{R, "
    "alpha*R + beta} and max{R, alpha*R + beta}. With alpha = 0 these are min and max with a constant.",
    [],
    encode_claims,
)
