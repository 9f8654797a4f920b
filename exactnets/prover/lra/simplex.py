"""Exact feasibility of linear inequalities, by the dual simplex method on integer rows.

Inequality j has a slack variable under the key ~j. In each tableau row, the part with non-negative keys
equals the combination of slacks under its negative keys, so an infeasible row is its own Farkas certificate.
A strict inequality requires a slack of at least an infinitesimal.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import gcd
from typing import NamedTuple

from exactnets.trusted.kernel.forms import Constraint, Row, scale_row

# `row >= 0`, or `row > 0` if the flag is set. Negative keys of the row are ignored.
type Inequality = tuple[Row, bool]


class Infeasible(NamedTuple):
    """Positive multipliers, by index of inequality, whose combination is a false constant inequality."""

    multipliers: dict[int, int]


class FeasibleTableau(NamedTuple):
    """`basis` has the row of each basic slack. `solved_variables` has the row that defines each variable."""

    basis: dict[int, Row]
    solved_variables: list[tuple[int, Row]]
    strict: Sequence[bool]

    def compute_point(self) -> dict[int, Fraction]:
        """Return the variables' values, with a small enough rational in place of the infinitesimal."""
        epsilon, surpluses = Fraction(1), {}
        for slack, row in self.basis.items():
            parts = _compute_surplus(row, slack, self.strict)
            constant, infinitesimal = surpluses[slack] = [Fraction(part, abs(row[slack])) for part in parts]
            if infinitesimal < 0:
                epsilon = min(epsilon, constant / -infinitesimal / 2)
        values = {~j: epsilon * is_strict for j, is_strict in enumerate(self.strict)} | {0: Fraction(1)}
        for slack, (constant, infinitesimal) in surpluses.items():
            values[slack] += constant + infinitesimal * epsilon
        for variable, row in reversed(self.solved_variables):
            rest = sum([(c if k < 0 else -c) * values.get(k, 0) for k, c in row.items() if k != variable])
            values[variable] = Fraction(rest) / row[variable]
        return {variable: value for variable, value in values.items() if variable >= 0}


def strip_derivation(row: Row) -> Row:
    """Return `row` without its negative keys, which record how it was derived."""
    return {key: c for key, c in row.items() if key >= 0}


def eliminate_variable(row: Row, pivot_row: Row, key: int) -> Row:
    """Return a positive multiple of `row`, plus the multiple of `pivot_row` that cancels `key`."""
    scale, multiplier = pivot_row[key], row[key]
    if scale < 0:
        scale, multiplier = -scale, -multiplier
    if scale != 1:
        divisor = gcd(scale, multiplier)
        scale, multiplier = scale // divisor, multiplier // divisor
    total = row.copy() if scale == 1 else {k: scale * value for k, value in row.items()}
    for k, value in pivot_row.items():
        if k not in total:
            total[k] = -multiplier * value
        elif remainder := total[k] - multiplier * value:
            total[k] = remainder
        else:
            del total[k]
    if scale != 1 and total and (divisor := gcd(*total.values())) != 1:
        return {k: value // divisor for k, value in total.items()}
    return total


def _compute_surplus(row: Row, basic_slack: int, strict: Sequence[bool]) -> tuple[int, int]:
    """Return how far `basic_slack` exceeds its lower bound while all other slacks are at theirs.

    The result is a constant and a multiple of the infinitesimal, both scaled by the slack's coefficient.
    """
    constant, infinitesimal = row.get(0, 0), 0
    for key in row:
        if key < 0 and strict[~key]:
            infinitesimal -= row[key]
    return (constant, infinitesimal) if row[basic_slack] > 0 else (-constant, -infinitesimal)


def pivot_rows(basis: dict[int, Row], pivot_row: Row, key: int) -> None:
    """Eliminate `key` from every row of `basis`, in place."""
    for slack, row in basis.items():
        if key in row:
            basis[slack] = eliminate_variable(row, pivot_row, key)


def exchange_basis(basis: dict[int, Row], leaving: int, entering: int) -> Row:
    """Make `entering` basic instead of `leaving`, and return the pivot row."""
    row = basis.pop(leaving)
    pivot_rows(basis, row, entering)
    basis[entering] = row
    return row


def solve_inequalities(inequalities: Sequence[Inequality]) -> Infeasible | FeasibleTableau:
    """Return a tableau at which all `inequalities` hold, or the Farkas certificate that there is none."""
    basis = {~j: strip_derivation(row) | {~j: 1} for j, (row, _) in enumerate(inequalities)}
    strict = [is_strict for _, is_strict in inequalities]
    solved: list[tuple[int, Row]] = []
    for slack in sorted(basis, key=lambda slack: len(basis[slack])):  # one row defines each free variable
        if (variable := max(basis[slack])) > 0:
            solved.append((variable, basis.pop(slack)))
            pivot_rows(basis, solved[-1][1], variable)
    while violated := [
        slack for slack, row in basis.items() if _compute_surplus(row, slack, strict) < (0, 0)
    ]:
        leaving = max(violated)  # Bland's rule, which cannot cycle
        row = basis[leaving]
        sign = 1 if row[leaving] > 0 else -1
        candidates = [key for key, m in row.items() if key < 0 and sign * m < 0]
        if not candidates:
            return Infeasible({~key: sign * m for key, m in row.items() if key < 0})
        exchange_basis(basis, leaving, max(candidates))
    return FeasibleTableau(basis, solved, strict)


def solve_constraints(inequalities: Iterable[Constraint]) -> Infeasible | FeasibleTableau:
    """Apply `solve_inequalities` to constraints, of which none may be an equality."""
    return solve_inequalities([(row, relation == ">") for row, relation in inequalities])


def split_equalities(constraints: Iterable[Constraint]) -> list[Constraint]:
    """Return `constraints` with each equality replaced by two inequalities."""
    return [
        Constraint(side, ">" if relation == ">" else ">=")
        for row, relation in constraints
        for side in ([row, scale_row(row, -1)] if relation == "=" else [row])
    ]
