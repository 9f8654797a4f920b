"""Points to evaluate before any search. A broken construction usually fails at one of them."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from exactnets.prover.lra.simplex import FeasibleTableau, solve_constraints, split_equalities
from exactnets.prover.proof.builder import ProofBuilder
from exactnets.prover.proof.outcomes import extract_input_point
from exactnets.trusted.checker.verification import is_counterexample
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import Constraint
from exactnets.trusted.kernel.rules import Sequent

MAX_CANDIDATES = 24  # from each source; each costs one evaluation of the circuit
MAX_PREMISES = 200
INTERPOLATION_WEIGHTS = (Fraction(5, 17), Fraction(18, 23))  # errors often vanish at round fractions


class CandidatePoint(NamedTuple):
    """A `point` and the claims to test there. `is_guess` is set if it only satisfies some premises."""

    point: list[Fraction]
    claims: Sequence[int]
    is_guess: bool


def _solve_premises(premises: Sequence[Constraint]) -> Iterator[dict[int, Fraction]]:
    """Yield an interior point and a vertex of `premises`, with every gate treated as a free variable."""
    interior = [Constraint(row, "=" if relation == "=" else ">") for row, relation in premises]
    for constraints in (interior, premises):
        if isinstance(tableau := solve_constraints(split_equalities(constraints)), FeasibleTableau):
            yield tableau.compute_point()


def find_violating_values(circuit: Circuit, sequent: Sequent) -> list[Fraction] | None:
    """Test a few points within the premises. Return all variables' values at one that violates `sequent`."""
    if not (solutions := list(_solve_premises(sequent.premises))):
        return None
    first, last = solutions[0], solutions[-1]
    for weight in INTERPOLATION_WEIGHTS:
        inputs = {v: weight * first.get(v, 0) + (1 - weight) * last.get(v, 0) for v in circuit.inputs}
        values = circuit.evaluate_variables(extract_input_point(circuit, inputs))
        if is_counterexample(sequent, values):
            return values
    return None


def _iterate_candidates(
    proof: ProofBuilder, claim_indices: Sequence[int], suggested_points: Sequence[Sequence[Fraction]]
) -> Iterator[CandidatePoint]:
    circuit = proof.problem.circuit
    for point in suggested_points:
        values = dict(zip(circuit.inputs, [Fraction(value) for value in point], strict=False))
        yield CandidatePoint(extract_input_point(circuit, values), claim_indices, is_guess=False)
    for failure in proof.failures[:MAX_CANDIDATES]:
        yield CandidatePoint(
            extract_input_point(circuit, failure.model.values), claim_indices, is_guess=False
        )
    evenly_spaced = claim_indices[:: len(claim_indices) // MAX_CANDIDATES + 1]
    selected = list(dict.fromkeys([*claim_indices[:MAX_CANDIDATES], *claim_indices[-2:], *evenly_spaced]))
    premises: Sequence[Constraint] | None = None
    for index in selected:
        previous_premises, premises = premises, proof.problem.claims[index].sequent.premises
        if len(premises) <= MAX_PREMISES and premises != previous_premises:  # those would repeat the points
            tested = sorted(selected) if len(selected) * len(premises) <= MAX_PREMISES else [index]
            for values in _solve_premises(premises):
                yield CandidatePoint(extract_input_point(circuit, values), tested, is_guess=True)


def generate_candidates(
    proof: ProofBuilder, claim_indices: Sequence[int], suggested_points: Sequence[Sequence[Fraction]]
) -> Iterator[CandidatePoint]:
    """Yield distinct points: `suggested_points`, the models of failed lemmas, then points in the premises."""
    seen = set()
    for candidate in _iterate_candidates(proof, claim_indices, suggested_points):
        if (key := tuple(candidate.point)) not in seen:
            seen.add(key)
            yield candidate
