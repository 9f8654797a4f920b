"""Signs that follow from the input box: a minimum is non-negative if both operands are, and a maximum if one
is.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from math import gcd
from typing import NamedTuple

from exactnets.prover.circuits.input_box import InputBox
from exactnets.prover.circuits.min_max_terms import MinMaxDecomposer, MinMaxTerm
from exactnets.prover.elaboration.speculative_proof import SpeculativeProof
from exactnets.prover.proof.hints import Hint, LemmaReference, Relax, Split
from exactnets.prover.sampling.simulation import Simulation, sample_points
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import AffineForm, Constraint, between
from exactnets.trusted.kernel.rules import Sequent

SAMPLE_COUNT = 12
MAX_VISITS = 32  # of terms, for one sign


class Justification(NamedTuple):
    """A statement follows from the `box_bounds`, the lemmas that it `uses`, and the `hints`."""

    uses: Sequence[LemmaReference] = ()
    hints: Hint = ()
    box_bounds: Sequence[Constraint] = ()

    def combine_with(self, other: Justification) -> Justification:
        return Justification(
            [*self.uses, *other.uses], [self.hints, other.hints], [*self.box_bounds, *other.box_bounds]
        )

    def add_lemma(self, proof: SpeculativeProof, name: str, conclusion: Constraint) -> LemmaReference:
        premises = {id(premise): premise for lemma in self.uses for premise in lemma.sequent.premises}
        premises.update({id(premise): premise for premise in self.box_bounds})
        return proof.add_lemma(
            name, Sequent(list(premises.values()), [conclusion]), by=[*self.uses, self.hints]
        )


class SignAnalysis:
    def __init__(self, proof: SpeculativeProof, box: InputBox) -> None:
        self.proof, self.box, self.terms = proof, box, MinMaxDecomposer(proof.circuit)
        self.visit_count = 0
        self._ranges: dict[int, LemmaReference] = {}  # by step gate
        self._lower_bounds: dict[AffineForm, tuple[Fraction, LemmaReference]] = {}

    @cached_property
    def samples(self) -> Simulation:
        return Simulation(self.proof.circuit, sample_points(self.proof.circuit, self.box, SAMPLE_COUNT))

    def _prove_step_range(self, gate: int) -> LemmaReference:
        if gate not in self._ranges:
            sequent = Sequent([], between(0, AffineForm({gate: 1}), 1))
            self._ranges[gate] = self.proof.add_lemma("the range of a step", sequent, by=gate)
        return self._ranges[gate]

    def _justify_by_intervals(self, form: AffineForm, strict: bool) -> Justification | None:
        """Justify that `form` is non-negative, or positive if `strict`, by interval arithmetic."""
        minimum: Fraction | int = form.row.get(0, 0)
        relus, steps, box_bounds = {}, [], []
        for v, c in form.row.items():
            kind, key = self.proof.circuit.kinds[v], (v, 1 if c > 0 else -1)
            if kind is GateKind.RELU and c > 0:
                relus[v] = 1
            elif kind is GateKind.STEP:
                minimum += min(c, 0)
                steps.append(v)
            elif key in self.box.bounds:
                minimum += c * self.box.bounds[key]
                box_bounds.append(self.box.constraints[key])
            elif v:
                return None
        if minimum < 0 or (strict and not minimum):
            return None
        return Justification(
            [self._prove_step_range(step) for step in steps], Relax(AffineForm(relus)), box_bounds
        )

    def _justify_term(self, term: MinMaxTerm, visit_limit: int) -> Justification | None:
        """Justify that one operand of a maximum is non-negative, or that both operands of a minimum are."""
        first = self._justify_by_operands(term.operands[0], visit_limit)
        if term.is_maximum:
            either = first or self._justify_by_operands(term.operands[1], visit_limit)
            return either and either.combine_with(Justification(hints=Relax(AffineForm({term.gate: 1}))))
        if first is None or (second := self._justify_by_operands(term.operands[1], visit_limit)) is None:
            return None
        opening = Justification(hints=[Split(self.proof.circuit.arguments[term.gate] >= 0), term.gate])
        return first.combine_with(second).combine_with(opening)

    def _justify_by_operands(self, form: AffineForm, visit_limit: int) -> Justification | None:
        """Justify that `form` is non-negative, recursing until `visit_count` exceeds `visit_limit`."""
        self.visit_count += 1
        if self.visit_count > visit_limit or (term := self.terms.decompose_term(form)) is None:
            return self._justify_by_intervals(form, False)
        divisor = gcd(*[c for v, c in form.row.items() if v])
        direction = AffineForm({v: c // divisor for v, c in form.row.items() if v})
        bound = Fraction(-form.row.get(0, 0), divisor)
        if direction in self._lower_bounds and self._lower_bounds[direction][0] >= bound:
            return Justification([self._lower_bounds[direction][1]])
        justification = self._justify_by_intervals(form, False) or self._justify_term(term, visit_limit)
        if justification is None:
            return None
        self._lower_bounds[direction] = bound, justification.add_lemma(self.proof, "a term's sign", form >= 0)
        return Justification([self._lower_bounds[direction][1]])

    def justify_inequality(self, inequality: Constraint) -> Justification | None:
        form, strict = AffineForm(inequality.row), inequality.relation == ">"
        if (justification := self._justify_by_intervals(form, strict)) or strict or not self.box.bounds:
            return justification
        if not self.samples.holds_everywhere(inequality):
            return None
        return self._justify_by_operands(form, self.visit_count + MAX_VISITS)
