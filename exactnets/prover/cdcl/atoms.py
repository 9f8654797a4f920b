"""Comparisons of terms with thresholds as SAT literals, and clauses over them as lemmas."""

from collections.abc import Container, Iterable
from typing import NamedTuple

from exactnets.prover.circuits.min_max_terms import MinMaxDecomposer
from exactnets.prover.elaboration.speculative_proof import SpeculativeProof
from exactnets.prover.proof.hints import LemmaReference
from exactnets.prover.proof.steps import (
    AbsurdStep,
    ProofSteps,
    UseStep,
    cite_constraints,
    prove_by_contradiction,
)
from exactnets.trusted.kernel.forms import FALSE, ZERO, AffineForm, Constraint
from exactnets.trusted.kernel.rules import Sequent

from .sat_solver import SatClause

LEMMA_NAME = "a clause"


class ThresholdAtom(NamedTuple):
    """`term >= threshold`, or `term > threshold` if `strict`."""

    term: AffineForm
    threshold: AffineForm
    strict: bool


class GateDefinition(NamedTuple):
    """By the definition of `gate`, `literal` is equivalent to the disjunction of `operands`."""

    gate: int
    literal: int
    operands: tuple[int, int]

    def list_clauses(self) -> list[list[int]]:
        """Return the Tseitin clauses of the equivalence."""
        return [
            [self.literal ^ 1, *self.operands],
            *[[self.literal, operand ^ 1] for operand in self.operands],
        ]


class ThresholdAtomTable:
    """The atoms and the clause lemmas that all refutations in one speculative `proof` share."""

    def __init__(self, proof: SpeculativeProof, visible_gates: Container[int] | None = None) -> None:
        self.proof, self.decomposer = proof, MinMaxDecomposer(proof.circuit, visible_gates)
        self.atoms: list[ThresholdAtom] = []
        self._literals: dict[ThresholdAtom, int] = {}
        self._encoded_inequalities: dict[tuple[AffineForm, bool], list[int]] = {}
        self._thresholds: dict[AffineForm, AffineForm] = {}
        self._definitions: dict[int, GateDefinition | None] = {}
        self._constraints: dict[int, Constraint] = {}
        self._gate_by_clause: dict[frozenset[int], int] = {}
        self._lemmas: dict[tuple[frozenset[int], int | None], LemmaReference] = {}

    def intern_atom(self, atom: ThresholdAtom) -> int:
        """Return the positive literal of `atom`."""
        if (literal := self._literals.setdefault(atom, 2 * len(self.atoms))) == 2 * len(self.atoms):
            self.atoms.append(atom)
        return literal

    def get_constraint(self, literal: int) -> Constraint:
        if literal not in self._constraints:
            term, threshold, strict = self.atoms[literal >> 1]
            positive = term > threshold if strict else term >= threshold
            self._constraints[literal] = positive.list_negations()[0] if literal & 1 else positive
        return self._constraints[literal]

    def encode_inequality(self, inequality: Constraint) -> list[int]:
        """Return literals whose conjunction is equivalent to `inequality`."""
        if (
            key := (AffineForm(inequality.row), inequality.relation == ">")
        ) not in self._encoded_inequalities:
            self._encoded_inequalities[key] = self._separate_terms(*key)
        return self._encoded_inequalities[key]

    def _separate_terms(self, form: AffineForm, strict: bool) -> list[int]:
        """Compare both terms of `form` with a threshold: a linear gate that equals the leading term."""
        factor, term = self.decomposer.find_leading_term(form)
        if not factor:
            return [self.intern_atom(ThresholdAtom(form, ZERO, strict))]
        if term not in self._thresholds:
            self._thresholds[term] = self.proof.circuit.add_linear(term)
        threshold, other = self._thresholds[term], term - form / factor
        if factor > 0:  # term >= threshold > other
            larger, smaller = (
                ThresholdAtom(term, threshold, False),
                ThresholdAtom(other, threshold, not strict),
            )
        else:  # other > threshold >= term
            larger, smaller = ThresholdAtom(other, threshold, strict), ThresholdAtom(term, threshold, True)
        return [self.intern_atom(larger), self.intern_atom(smaller) ^ 1]

    def get_definition(self, atom: int) -> GateDefinition | None:
        """Return the definition of `atom` by the last ReLU of its term, or None if the term has none."""
        if atom not in self._definitions:
            term, threshold, strict = self.atoms[atom]
            self._definitions[atom] = None
            if (extremum := self.decomposer.decompose_term(term)) is not None:
                negation = not extremum.is_maximum
                inactive, active = (
                    self.intern_atom(ThresholdAtom(operand, threshold, strict)) ^ negation
                    for operand in extremum.operands
                )
                definition = GateDefinition(extremum.gate, 2 * atom ^ negation, (inactive, active))
                self._definitions[atom] = definition
                self._gate_by_clause |= {frozenset(c): definition.gate for c in definition.list_clauses()}
        return self._definitions[atom]

    def _build_sequent(self, literals: Iterable[int], implied: int | None) -> Sequent:
        premises = [self.get_constraint(literal ^ 1) for literal in sorted(literals) if literal != implied]
        return Sequent(premises, [FALSE if implied is None else self.get_constraint(implied)])

    def _prove_implication(self, clause: SatClause, implied: int | None) -> LemmaReference:
        """Return the lemma that `implied` holds if the other literals are false. None stands for false."""
        literals = frozenset(clause.literals)
        if (literals, implied) not in self._lemmas:
            sequent = self._build_sequent(literals, implied)
            if implied is not None and clause.chain:
                lemma = self.proof.add_lemma(LEMMA_NAME, sequent, self._derive_literal(clause, implied))
            elif clause.chain:
                lemma = self.proof.add_lemma(LEMMA_NAME, sequent, self._replay_chain(clause))
            else:  # a theory lemma, which opens at most one gate
                lemma = self.proof.add_lemma(LEMMA_NAME, sequent, by=self._gate_by_clause.get(literals, ()))
            self._lemmas[literals, implied] = lemma
        return self._lemmas[literals, implied]

    def _derive_literal(self, clause: SatClause, implied: int) -> ProofSteps:
        """Write the steps that prove `implied` by contradiction, from the refutation of `clause`."""
        literals = sorted(clause.literals)
        premise_count, implied_index = len(literals) - 1, literals.index(implied)
        positions = [*range(implied_index), premise_count, *range(implied_index, premise_count)]
        use = UseStep(self._prove_implication(clause, None).get_fact_index(), cite_constraints(positions))
        return prove_by_contradiction(
            [self.get_constraint(implied)], premise_count, lambda _, count: [use, AbsurdStep([1, count, 1])]
        )

    def _replay_chain(self, clause: SatClause) -> ProofSteps:
        """Write the steps of a learned clause directly, since elaborating a long chain is far slower."""
        negation_positions = {literal: i for i, literal in enumerate(sorted(clause.literals))}
        steps: ProofSteps = []
        for antecedent, implied in clause.chain:
            positions = [negation_positions[x] for x in sorted(antecedent.literals) if x != implied]
            lemma = self._prove_implication(antecedent, implied)
            steps.append(UseStep(lemma.get_fact_index(), cite_constraints(positions)))
            if implied is not None:
                negation_positions[implied ^ 1] = len(negation_positions)
        return [*steps, AbsurdStep([1, len(negation_positions), 1])]

    def prove_clause(self, clause: SatClause) -> LemmaReference:
        """Return the lemma that not all literals of `clause` are false, after adding its antecedents."""
        pending = [(clause, False)]
        while pending:
            current, has_antecedents = pending.pop()
            if has_antecedents:
                self._prove_implication(current, None)
            elif (frozenset(current.literals), None) not in self._lemmas:
                pending += [(current, True), *[(other, False) for other, _ in current.chain if other.chain]]
        return self._prove_implication(clause, None)
