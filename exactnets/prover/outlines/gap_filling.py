"""Complete a partial outline: use the lemmas that were given, and search for what lies between them.

Each gap is searched in an abstraction of the circuit, in which the neurons that earlier lemmas describe are
inputs. The search therefore never opens the layers that those lemmas have dealt with.
"""

from collections.abc import Iterator, Sequence, Set
from fractions import Fraction
from typing import NamedTuple

from exactnets.prover.circuits.cone_of_influence import collect_variables, split_fanin
from exactnets.prover.circuits.input_box import INPUT_KINDS
from exactnets.prover.elaboration.elaborator import Elaborator, HintStack, prove_lemma
from exactnets.prover.lra.context import ContextScope, LraContext
from exactnets.prover.lra.simplex import split_equalities
from exactnets.prover.proof.builder import ProofBuilder
from exactnets.prover.proof.hints import Hint, LemmaReference, OptionalLemma, Relax, Split
from exactnets.prover.proof.outcomes import AbstractModel, Counterexample, UnprovedDependency
from exactnets.prover.proof.steps import ProofSteps
from exactnets.prover.proof.translation import ProofTranslator
from exactnets.prover.sampling.falsification import find_violating_values
from exactnets.trusted.kernel.circuit import INTEGER_KINDS, Circuit, GateKind
from exactnets.trusted.kernel.forms import AffineForm, Constraint, Row
from exactnets.trusted.kernel.rules import Sequent

from .search_cache import search_with_cache

GAP_BUDGET = 400_000  # work for one gap
SPECULATIVE_BUDGET = 20_000  # work for a search that may well fail: for a premise, or with all gates open
RECENT_LEMMA_COUNT = 4  # where there are many lemmas, this many are first tried without the earlier ones
MAX_PREMISE_SPLITS = 256
LEMMA_NAME = "a gap"

type VariableValues = dict[int, Fraction]


def _search_abstraction(
    proof: ProofBuilder, sequent: Sequent, opaque_gates: Set[int], budget: int
) -> LemmaReference | VariableValues | None:
    """Prove `sequent` for all values of `opaque_gates`, or return values that violate it.

    Return None if the search does not finish within `budget`.
    """
    circuit, abstraction = proof.problem.circuit, Circuit()
    interior, boundary = split_fanin(circuit, collect_variables(*sequent), opaque_gates)
    inputs = sorted(boundary.union([v for v in interior if circuit.kinds[v] in INPUT_KINDS]))
    abstract_proof = ProofBuilder.for_circuit(abstraction)
    input_map = {v: max(abstraction.add_input(circuit.kinds[v] in INTEGER_KINDS).row) for v in inputs}
    forward = ProofTranslator(circuit, proof.get_entry, abstract_proof, input_map)
    for variable in interior:
        forward.translate_variable(variable)
    relus = [AffineForm({v: 1}) for v in inputs if circuit.kinds[v] is GateKind.RELU]
    weakened = Sequent([*sequent.premises, *[y >= 0 for y in relus]], sequent.conclusions)
    goal = forward.translate_sequent(weakened)
    abstract_proof, outcome = search_with_cache(abstract_proof, goal, budget)
    abstraction = abstract_proof.problem.circuit
    if isinstance(outcome, Counterexample):
        values = abstraction.evaluate_variables(outcome.point)
        return {v: values[image] for v, image in forward.variable_map.items()}
    if outcome is None:
        return None
    inverse_map = {image: v for v, image in forward.variable_map.items()}
    steps = ProofTranslator(abstraction, abstract_proof.get_entry, proof, inverse_map).translate_steps(
        outcome
    )
    lemma = LemmaReference(LEMMA_NAME, weakened, proof.add_lemma(LEMMA_NAME, weakened, steps))
    return prove_lemma(proof, LEMMA_NAME, sequent, [*map(Relax, relus), lemma]) if relus else lemma


class _LoggedConstraint(NamedTuple):
    position: int
    constraint: Constraint
    source: LemmaReference | None


class _LoggingContext(LraContext):
    """Also keeps each constraint as it was asserted, with the lemma that concluded it."""

    def __init__(self, circuit: Circuit) -> None:
        super().__init__(circuit)
        self.log: list[_LoggedConstraint] = []
        self.current_source: LemmaReference | None = None

    def add_constraint(self, row: Row, relation: str) -> None:
        self.log.append(
            _LoggedConstraint(self.constraint_count, Constraint(row, relation), self.current_source)
        )
        super().add_constraint(row, relation)

    def pop_scope(self, scope: ContextScope) -> None:
        super().pop_scope(scope)
        while self.log and self.log[-1].position >= self.constraint_count:
            self.log.pop()


class _GapFillingElaborator(Elaborator):
    """Searches wherever hints do not suffice. Up to `max_splits` times, it splits on a lemma's premise."""

    context: _LoggingContext

    def __init__(self, proof: ProofBuilder, sequent: Sequent, is_claim: bool, max_splits: int) -> None:
        super().__init__(_LoggingContext(proof.problem.circuit), sequent)
        self.proof, self.is_claim, self.splits_left = proof, is_claim, max_splits
        self.has_undecided_premise = False  # whether an optional lemma applies in only some cases
        self._is_first_attempt = not max_splits
        self._exceeded_budget = False
        self._violating_values: VariableValues | None = None  # of the last gap

    def _iterate_abstractions(self) -> Iterator[tuple[list[Constraint], Set[int]]]:
        """Yield the premises and the opaque gates with which to search a gap, the cheapest first."""
        log, proof = self.context.log, self.proof
        used = list({id(source): source for _, _, source in log if source}.values())
        premise_neurons = proof.collect_neurons(self.sequent.premises)
        selections = [used[-RECENT_LEMMA_COUNT:], used] if len(used) > 2 * RECENT_LEMMA_COUNT else [used]
        for lemmas in selections:
            selected = {id(None), *map(id, lemmas)}
            opaque_gates = premise_neurons.copy()
            for lemma in lemmas:
                explicit = lemma.opaque_gates
                opaque_gates.update(
                    proof.collect_neurons(lemma.sequent.conclusions) if explicit is None else explicit
                )
            yield [constraint for _, constraint, source in log if id(source) in selected], opaque_gates
        if opaque_gates and not self.is_claim:  # the driver searches an open claim without lemmas anyway
            yield [constraint for _, constraint, source in log if source is None], set()

    def _prove_gap(self, conclusions: Sequence[Constraint], budget: int) -> bool:
        """Search for a proof of `conclusions` from the context, and assert them if one is found."""
        for index, (premises, opaque_gates) in enumerate(self._iterate_abstractions()):
            limit = budget if opaque_gates or not index else min(budget, SPECULATIVE_BUDGET)
            outcome = _search_abstraction(self.proof, Sequent(premises, conclusions), opaque_gates, limit)
            if isinstance(outcome, LemmaReference):
                self._assert_lemma(outcome._replace(opaque_gates=()))
                return True
            self._violating_values = outcome or self._violating_values
            self._exceeded_budget |= outcome is None
        return False

    def _assert_lemma(self, lemma: LemmaReference) -> None:
        self.context.current_source = lemma
        try:
            super().use_lemma(lemma)
        finally:
            self.context.current_source = None

    def _is_refuted(self, constraint: Constraint) -> bool:
        return any(map(self.context.explain_constraint, constraint.list_negations()))

    def _find_unproved_premise(self, lemma: LemmaReference) -> Constraint | None:
        """Return a premise of `lemma` that does not follow. One that reads gates gets a short search."""
        unproved, arguments = [], self.context.circuit.arguments
        for premise in lemma.sequent.premises:
            if not self.context.explain_constraint(premise):
                if not any(arguments[v].row for v in premise.row if v) or self._is_refuted(premise):
                    return premise
                unproved.append(premise)
        return next(
            (premise for premise in unproved if not self._prove_gap([premise], SPECULATIVE_BUDGET)), None
        )

    def use_lemma(self, lemma: LemmaReference) -> None:
        self._find_unproved_premise(lemma)  # asserts the premises that it can prove
        self._assert_lemma(lemma)

    def apply_hint(self, hint: Hint, stack: HintStack) -> HintStack:
        if not isinstance(hint, OptionalLemma):
            return super().apply_hint(hint, stack)
        lemma = hint.lemma
        if lemma.fact_index is None or any(lemma is source for _, _, source in self.context.log):
            return stack
        if (premise := self._find_unproved_premise(lemma)) is None:
            self._assert_lemma(lemma)
        elif not self._is_refuted(premise):
            self.has_undecided_premise = True
            if self.splits_left:
                self.splits_left -= 1
                sides = split_equalities([premise])
                undecided = sides[-1] if self.context.explain_constraint(sides[0]) else sides[0]
                return Split(undecided, then=hint), stack
        return stack

    def find_integrality_cut(self, values: VariableValues) -> None:
        """Add no cut, since the search for the gap branches on integers."""

    def finish_case(self, stack: HintStack) -> AbstractModel | UnprovedDependency | None:
        if not isinstance(model := super().finish_case(stack), AbstractModel):
            return model
        conclusions = self.sequent.conclusions
        self._violating_values, self._exceeded_budget = None, False
        for budget in (min(SPECULATIVE_BUDGET // 4, GAP_BUDGET), GAP_BUDGET):
            if self._prove_gap(conclusions, budget):
                self.context.close_case(conclusions)
                return None
            if self.has_undecided_premise and self._is_first_attempt and not self._exceeded_budget:
                break  # the caller retries with splits, and discards the model
            if concrete_values := find_violating_values(self.context.circuit, self.sequent):
                self._violating_values = dict(enumerate(concrete_values))
            if concrete_values or not self._exceeded_budget:
                break
        if (values := self._violating_values) is None:
            return model
        violated = next(conclusion for conclusion in conclusions if not conclusion.is_satisfied(values))
        return AbstractModel(violated, values, model.unused_lemma)


def complete_proof(
    proof: ProofBuilder,
    sequent: Sequent,
    lemmas: Sequence[LemmaReference],
    by: Hint = (),
    is_claim: bool = False,
) -> ProofSteps | AbstractModel | UnprovedDependency:
    """Prove `sequent` from those of `lemmas` that apply, from the hints `by`, and by search for the rest."""
    hints: Hint = [[OptionalLemma(lemma) for lemma in lemmas], by]
    elaborator = _GapFillingElaborator(proof, sequent, is_claim, max_splits=0)
    outcome = elaborator.elaborate_hints(hints)
    if isinstance(outcome, AbstractModel) and elaborator.has_undecided_premise:
        return _GapFillingElaborator(proof, sequent, is_claim, MAX_PREMISE_SPLITS).elaborate_hints(hints)
    return outcome
