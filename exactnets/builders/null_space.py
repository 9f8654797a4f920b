"""Solve a homogeneous linear system that has more unknowns than equations."""

from collections.abc import Sequence
from fractions import Fraction
from math import gcd

from exactnets.trusted.analysis.pieces import clear_denominators


def find_null_vector(rows: Sequence[Sequence[Fraction]]) -> list[Fraction]:
    """Return a primitive integer vector in the null space of `rows`. Its last non-zero entry is positive."""
    from flint import fmpz_mat

    # The first len(rows) + 1 columns are already linearly dependent.
    echelon, pivot, rank = fmpz_mat([clear_denominators(row[: len(rows) + 1]) for row in rows]).rref()
    free_column = next((column for column in range(rank) if not echelon[column, column]), rank)
    entries = [-int(echelon[row, free_column]) for row in range(free_column)] + [int(pivot)]
    divisor = gcd(*entries) * (1 if entries[-1] > 0 else -1)
    return [Fraction(entry // divisor) for entry in entries] + [Fraction(0)] * (len(rows[0]) - len(entries))
