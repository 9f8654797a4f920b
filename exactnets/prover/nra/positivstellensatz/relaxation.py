"""The linear relaxation of sign conditions, in which each monomial is a variable of its own."""

from collections.abc import Iterable, Mapping
from math import inf

from flint import fmpq

from exactnets.prover.lra.simplex import Infeasible, solve_inequalities
from exactnets.prover.nra.polynomials import ZERO, RationalPoint, convert_to_fmpq
from exactnets.trusted.kernel.circuit import Monomial

from .derivations import SignCondition, add_conditions, split_equality

ENTRIES_PER_WORK_UNIT = 40  # of the product of a relaxation's row count and squared column count


class RelaxationLimitExceeded(Exception):
    """The relaxations of one search have used up its work limit."""


class RelaxationSolver:
    """Solves the relaxations of one search, which are most of its `work`."""

    def __init__(self, work_limit: float = inf) -> None:
        self.work, self.work_limit = 0.0, work_limit

    def solve_relaxation(self, conditions: Iterable[SignCondition]) -> SignCondition | dict[Monomial, fmpq]:
        """Return an absurd sum of the `conditions`, or values of the monomials that satisfy them."""
        inequalities = [side for condition in conditions for side in split_equality(condition)]
        columns: dict[Monomial, int] = {(): 0}
        rows = [
            {
                columns.setdefault(monomial, len(columns)): c
                for monomial, c in side.polynomial.primitive_terms.items()
            }
            for side in inequalities
        ]
        self.work += 8 + len(rows) * (2 + len(columns) ** 2 / ENTRIES_PER_WORK_UNIT)
        if self.work > self.work_limit:
            raise RelaxationLimitExceeded
        outcome = solve_inequalities(
            [(row, side.relation == ">") for row, side in zip(rows, inequalities, strict=True)]
        )
        if isinstance(outcome, Infeasible):
            used = [(multiplier, inequalities[index]) for index, multiplier in outcome.multipliers.items()]
            return add_conditions(
                *[(multiplier / (side.polynomial.content or fmpq(1)), side) for multiplier, side in used]
            )
        point = outcome.compute_point()
        return {
            m: convert_to_fmpq(point[column]) if column in point else ZERO for m, column in columns.items()
        }


def extract_point(values: Mapping[Monomial, fmpq]) -> RationalPoint:
    """Return the values of the variables among those of a relaxation's monomials."""
    return {monomial[0]: value for monomial, value in values.items() if len(monomial) == 1}
