"""Equalities that hold in sampled states, found by row reduction modulo a prime."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from random import Random

import numpy as np
from flint import nmod_mat
from numpy.typing import NDArray

from exactnets.trusted.syntax.tree import Node

from .rewriting import build_monomial, join_linear
from .state_table import StateMask, StateTable

PRIME = 2**31 - 1  # so that a product of two residues fits in an int64
MAX_SUMMANDS = 8
MAX_COEFFICIENT = 300  # of a numerator or a denominator
SURPLUS_ROWS = 40  # beyond the number of columns

type Monomial = tuple[Node, ...]


def reconstruct_rational(residue: int) -> Fraction | None:
    """Return the fraction with a small numerator and denominator that is congruent to `residue`, if any."""
    previous, current = (PRIME, 0), (residue, 1)
    while current[0] > MAX_COEFFICIENT:
        quotient = previous[0] // current[0]
        previous, current = current, (previous[0] % current[0], previous[1] - quotient * current[1])
    return Fraction(*current) if abs(current[1]) <= MAX_COEFFICIENT else None


class EqualityFinder:
    def __init__(self, table: StateTable) -> None:
        self.table = table
        self._residues: dict[Node, NDArray[np.int64]] = {}
        self._shuffled_rows = Random(0).sample(range(len(table.states)), len(table.states))

    def _reduce_column(self, term: Node) -> NDArray[np.int64]:
        if (column := self._residues.get(term)) is None:
            values = self.table.evaluate_term(term)
            residues = [int(z.p) * pow(int(z.q) % PRIME or 1, -1, PRIME) % PRIME for z in values]
            column = self._residues[term] = np.array(residues, dtype=np.int64)
        return column

    def build_matrix(self, monomials: Sequence[Monomial]) -> NDArray[np.int64]:
        """Return the residue of each of `monomials` (a column) in each state (a row)."""
        matrix = np.ones((len(self.table.states), len(monomials)), dtype=np.int64)
        for position, monomial in enumerate(monomials):
            for factor in monomial:
                matrix[:, position] = matrix[:, position] * self._reduce_column(factor) % PRIME
        return matrix

    def solve_for_targets(
        self, monomials: Sequence[Monomial], matrix: NDArray[np.int64], target_count: int, mask: StateMask
    ) -> Iterator[tuple[int, Node]]:
        """Yield (column, term) for each of the last `target_count` columns that is dependent in `mask`.

        The term is a short combination of the earliest independent columns. It is only known to agree with
        the column on a sample of the rows, and modulo `PRIME`.
        """
        rows = [row for row in self._shuffled_rows if mask >> row & 1][: len(monomials) + SURPLUS_ROWS]
        reduced, rank = nmod_mat(matrix[rows].tolist(), PRIME).rref()
        pivots: list[int] = []
        for column in range(len(monomials)):
            if len(pivots) < rank and int(reduced[len(pivots), column]):
                pivots.append(column)
            elif column >= len(monomials) - target_count:
                residues = {
                    p: residue for row, p in enumerate(pivots) if (residue := int(reduced[row, column]))
                }
                if len(residues) > MAX_SUMMANDS:
                    continue
                coefficients = {
                    p: c for p, residue in residues.items() if (c := reconstruct_rational(residue))
                }
                if len(coefficients) == len(residues):
                    yield (
                        column,
                        join_linear({build_monomial(monomials[p]): c for p, c in coefficients.items()}),
                    )
