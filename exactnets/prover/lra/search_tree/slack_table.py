"""State that all nodes of a search tree share: slack variables, the proof, and the work counter."""

from math import gcd

from exactnets.prover.proof.builder import ProofBuilder
from exactnets.prover.proof.steps import ProofSteps
from exactnets.trusted.kernel.circuit import INTEGER_KINDS, MAX_GATES, Circuit
from exactnets.trusted.kernel.forms import Constraint, Row, add_multiple
from exactnets.trusted.kernel.rules import Sequent

FIRST_SLACK = 2 * MAX_GATES


class SlackTable:
    """A *slack* is a variable from `FIRST_SLACK` on that abbreviates a row over the circuit's variables.

    A node computes with slacks, and expands them only in the rows that it writes to the proof. This is a
    change of notation, so no multiplier changes. If `proof` is None, no lemma can be added.
    """

    def __init__(self, circuit: Circuit, proof: ProofBuilder | None = None) -> None:
        self.circuit, self.proof = circuit, proof
        self.work = 0.0
        self._rows: dict[int, Row] = {}
        self._slacks: dict[frozenset[tuple[int, int]], int] = {}

    def intern_row(self, row: Row) -> tuple[int, int]:
        """For a `row` with no constant term, return a variable or slack, and the factor that gives `row`."""
        factor = gcd(*row.values()) * (1 if row[max(row)] > 0 else -1)
        if len(row) == 1:
            return max(row), factor
        normalized = {v: c // factor for v, c in row.items()}
        slack = self._slacks.setdefault(frozenset(normalized.items()), FIRST_SLACK + len(self._slacks))
        self._rows[slack] = normalized
        return slack, factor

    def expand_slacks(self, row: Row) -> Row:
        """Return `row` over the circuit's variables, without its derivation."""
        total = {v: c for v, c in row.items() if 0 <= v < FIRST_SLACK}
        for v, c in row.items():
            if v >= FIRST_SLACK:
                add_multiple(total, c, self._rows[v])
        return total

    def is_integer(self, variable: int) -> bool:
        return variable < FIRST_SLACK and self.circuit.kinds[variable] in INTEGER_KINDS

    def select_pivot(self, equality: Row, variables: list[int]) -> int:
        """Return the variable to solve `equality` for.

        A real is preferred: only free integers' bounds round.
        """
        return max(variables, key=lambda v: (-abs(equality[v]), -v) if self.is_integer(v) else (0, v))

    def add_lemma(self, name: str, sequent: Sequent, steps: ProofSteps) -> int:
        """Add a lemma whose `sequent` may read slacks to the proof, and return its index."""
        if self.proof is None:
            raise LookupError(f"cannot add the lemma {name!r}: this slack table was created with proof=None")
        premises, conclusions = (
            [Constraint(self.expand_slacks(row), relation) for row, relation in side] for side in sequent
        )
        return self.proof.add_lemma(name, Sequent(premises, conclusions), steps)
