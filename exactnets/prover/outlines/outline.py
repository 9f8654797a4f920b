"""An outline: the intermediate lemmas of a proof on paper, each proved as soon as it is stated."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from functools import cached_property
from time import process_time
from typing import TYPE_CHECKING

from exactnets.prover.circuits.cone_of_influence import collect_fanin, collect_variables
from exactnets.prover.elaboration.elaborator import Elaborator, prove_lemma
from exactnets.prover.lra.context import LraContext
from exactnets.prover.proof.builder import ProofBuilder
from exactnets.prover.proof.hints import Cut, Hint, LemmaReference, Relax, Split
from exactnets.prover.proof.outcomes import AbstractModel, FailedLemma, UnprovedDependency
from exactnets.prover.proof.steps import ProofSteps
from exactnets.prover.tactics.statistics import get_statistics
from exactnets.trusted.base.errors import BadInput, quote_value, suggest_name
from exactnets.trusted.base.progress import report_progress
from exactnets.trusted.kernel.forms import AffineForm, Constraint, FormOrScalar, as_form
from exactnets.trusted.kernel.rules import Sequent
from exactnets.trusted.networks.network import NetworkTrace
from exactnets.trusted.specification.problem import Problem

from .relocation import VariableRelocation, mark_absolute

if TYPE_CHECKING:
    from .formula_reader import FormulaReader

LEMMAS_PER_PROGRESS_REPORT = 64


class Outline(ProofBuilder):
    """The proof builder that a construction's `outline` function receives.

    If `fills_gaps` is set, a search proves what the hints leave open, and may use the `offered_lemmas`. The
    parser and the tactics are imported on first use, since a complete outline in forms needs neither.
    """

    def __init__(self, problem: Problem, fills_gaps: bool = False) -> None:
        super().__init__(problem)
        self.fills_gaps = fills_gaps
        self.offered_lemmas: list[LemmaReference] = []
        self.authored_lemmas: list[LemmaReference] = []
        self._claim_indices: dict[str, list[int]] = {}
        for index, claim in enumerate(problem.claims):
            self._claim_indices.setdefault(claim.name, []).append(index)

    # Terms and constraints

    @cached_property
    def _named_expressions(self) -> dict[str, AffineForm]:
        from .formula_reader import collect_named_expressions

        return collect_named_expressions(self.problem)

    def _create_reader(self, extra_names: Mapping[str, AffineForm] | None = None) -> FormulaReader:
        from .formula_reader import create_formula_reader

        names = ChainMap({**extra_names}, self._named_expressions) if extra_names else self._named_expressions
        return create_formula_reader(self.problem, names)

    def read_term(self, term: object, location: str) -> AffineForm:
        """Return the form of `term`, a name, text or sympy expression. `location` names it in errors."""
        if isinstance(term, str) and term in self.problem.forms:
            return self.problem.forms[term]
        return self._create_reader().read_term(term, location)

    def __getitem__(self, term: object) -> AffineForm:
        """Return the form of a variable of the statement, or of any term given as text or sympy."""
        return self.read_term(term, "a term of the outline")

    def read_implications(
        self, formula: object, names: Mapping[str, AffineForm], location: str
    ) -> list[Sequent]:
        """Return sequents whose conjunction is equivalent to `formula`, which may also read `names`."""
        return self._create_reader(names).read_implications(formula, location)

    def _read_constraints(self, value: object, label: str) -> Sequence[Constraint]:
        if type(value) is list or type(value) is tuple:
            for element in value:
                if type(element) is not Constraint:
                    break
            else:
                return value
        return self._create_reader().read_constraints(value, f"the step {quote_value(label)}")

    @property
    def y(self) -> list[AffineForm]:
        """The outputs of the network."""
        return self.problem.runs[0].outputs

    def at(self, call: object) -> Outline:
        """Return this outline for a `call` such as "f(u)", where the forms of f's builder denote that run."""
        output = self.read_term(call, "the call")
        for run in self.problem.runs:
            if output in run.outputs:
                return RelocatedOutline(self, run)
        raise BadInput(f"{quote_value(call)} is not an output of a network")

    # Auxiliary gates

    def relu(self, argument: FormOrScalar) -> AffineForm:
        """Append the auxiliary gate max(`argument`, 0), and return it."""
        return self.problem.circuit.add_relu(as_form(argument))

    def step(self, argument: FormOrScalar) -> AffineForm:
        """Append an auxiliary gate that is 1 where `argument` >= 0 and 0 elsewhere, and return it."""
        return self.problem.circuit.add_step(as_form(argument))

    def add_linear_gate(self, argument: FormOrScalar) -> AffineForm:
        return self.problem.circuit.add_linear(as_form(argument))

    # Hints

    @cached_property
    def _named_variables(self) -> set[int]:
        return self.hidden_variables.union([0], *[form.row for form in self.problem.forms.values()])

    def collect_local_gates(self, *forms: AffineForm | Constraint) -> list[int]:
        """Return a hint that opens the gates of `forms` and their fan-in, up to neurons and named variables.

        It opens the max, min and abs of a claim, or one definition, and does not enter a network.
        """
        variables = [variable for form in forms for variable in form.row]
        return collect_fanin(self.problem.circuit, variables, self._named_variables)

    def gates_of(self, name: str) -> list[int]:
        """Return a hint that opens the max, min, abs and definitions of the claim `name`, and no neuron."""
        sides = [
            side for index in self.get_claim_indices(name) for side in self.problem.claims[index].sequent
        ]
        roots = collect_variables(*sides) - self.hidden_variables
        return collect_fanin(self.problem.circuit, roots, self.hidden_variables)

    def relocate_hint(self, hint: Hint) -> Hint:
        """Return `hint` over the circuit's variables. Only the outline of a call changes it."""
        return hint

    # Lemmas and claims

    def _elaborate_sequent(
        self, sequent: Sequent, hints: Hint
    ) -> ProofSteps | AbstractModel | UnprovedDependency:
        elaborator = Elaborator(LraContext(self.problem.circuit), sequent)
        if (statistics := get_statistics("outline hints")) is None:
            return elaborator.elaborate_hints(hints)
        start = process_time()
        outcome = elaborator.elaborate_hints(hints)
        statistics.seconds += process_time() - start
        statistics.attempted_count += 1
        statistics.proved_count += isinstance(outcome, list)
        statistics.work += len(elaborator.context.steps)
        return outcome

    def _prove_sequent(
        self, name: str, at: str, sequent: Sequent, by: Hint | None, is_claim: bool = False
    ) -> ProofSteps | None:
        """Elaborate `by`, then search for any gap.

        After a failure, gaps stay open so that it is reported soon.
        """
        if not len(self.entries) % LEMMAS_PER_PROGRESS_REPORT:
            report_progress("proving", len(self.entries))
        may_search = (by is None or self.fills_gaps) and not self.failures
        hints = () if by is None else self.relocate_hint(by)
        outcome: ProofSteps | AbstractModel | UnprovedDependency | None = None
        if by is not None or not may_search:
            outcome = self._elaborate_sequent(sequent, hints)
        if may_search and not isinstance(outcome, list | UnprovedDependency):
            from .gap_filling import RECENT_LEMMA_COUNT, complete_proof

            lemmas = [*self.offered_lemmas]
            if by is None:
                lemmas += self.authored_lemmas if is_claim else self.authored_lemmas[-RECENT_LEMMA_COUNT:]
            outcome = complete_proof(self, sequent, lemmas, hints, is_claim)
        if isinstance(outcome, AbstractModel):
            self.failures.append(FailedLemma(name, at, sequent, outcome))
        return outcome if isinstance(outcome, list) else None

    def fact(
        self, name: str, premises: object, conclusions: object, by: Hint | None = None, at: str = ""
    ) -> LemmaReference:
        """Prove that `premises` imply `conclusions`, and return the lemma for use as a later hint.

        Each side is a constraint, a comparison as text or sympy, or a list of those. `at` identifies the
        instance in messages, as in "m = 3".
        """
        label = f"{name} at {at}" if at else name
        sequent = Sequent(self._read_constraints(premises, label), self._read_constraints(conclusions, label))
        steps = self._prove_sequent(name, at, sequent, by)
        lemma = LemmaReference(
            label, sequent, None if steps is None else self.add_lemma(label, sequent, steps)
        )
        if self.fills_gaps or by is None:
            self.authored_lemmas.append(lemma)
        return lemma

    def prove_auxiliary_lemma(
        self, name: str, premises: Sequence[Constraint], conclusions: Sequence[Constraint], by: Hint
    ) -> LemmaReference:
        """Prove a generated lemma from the hints `by` alone. A failure is not reported to the author."""
        return prove_lemma(self, name, Sequent(premises, conclusions), by)

    def has_claim(self, name: str) -> bool:
        return name in self._claim_indices

    def expect_claim(self, name: str) -> None:
        """Allow the claim `name` to have no case, as when its assumptions are contradictory."""
        self._claim_indices.setdefault(name, [])

    def get_claim_indices(self, name: str) -> list[int]:
        """Return the indices, among the problem's claims, of the cases of the claim `name`."""
        if name not in self._claim_indices:
            raise BadInput(
                f"there is no claim {quote_value(name)}; {suggest_name(name, self._claim_indices)}"
            )
        return self._claim_indices[name]

    def prove_claim_case(self, claim_index: int, by: Hint | None) -> LemmaReference:
        """Prove the problem's claim at `claim_index`, and return it for use as a later hint."""
        name, sequent, _ = self.problem.claims[claim_index]
        steps = self._prove_sequent(name, "", sequent, by, is_claim=True)
        if steps is None:
            return LemmaReference(name, sequent, None)
        self.record_claim(claim_index, steps)
        return LemmaReference(name, sequent, len(self.entries) - 1)

    def claim(self, name: str, by: Hint | None = None) -> list[LemmaReference]:
        """Prove every case of the statement's claim `name`."""
        return [self.prove_claim_case(index, by) for index in self.get_claim_indices(name)]


class RelocatedOutline(Outline):
    """A view of `outline` whose lemmas and hints are written in the forms of the builder of one `run`."""

    def __init__(self, outline: Outline, run: NetworkTrace) -> None:
        vars(self).update(vars(outline))
        self.relocation = VariableRelocation(run)

    def __getitem__(self, term: object) -> AffineForm:
        return term if isinstance(term, AffineForm) else mark_absolute(super().__getitem__(term))

    def relu(self, argument: FormOrScalar) -> AffineForm:
        return mark_absolute(super().relu(as_form(argument).substitute_forms(self.relocation)))

    def step(self, argument: FormOrScalar) -> AffineForm:
        return mark_absolute(super().step(as_form(argument).substitute_forms(self.relocation)))

    def _read_constraints(self, value: object, label: str) -> Sequence[Constraint]:
        if isinstance(value, Constraint):
            return [Constraint(AffineForm(value.row).substitute_forms(self.relocation).row, value.relation)]
        if isinstance(value, list | tuple):
            return [constraint for element in value for constraint in self._read_constraints(element, label)]
        return super()._read_constraints(value, label)

    def relocate_hint(self, hint: Hint) -> Hint:
        relocate = self.relocate_hint
        match hint:
            case AffineForm():
                return hint.substitute_forms(self.relocation)
            case Split(inequality, then, otherwise):
                return Split(self._read_constraints(inequality, "")[0], relocate(then), relocate(otherwise))
            case Cut(n, k, below, above):
                return Cut(n.substitute_forms(self.relocation), k, relocate(below), relocate(above))
            case Relax(gates):
                return Relax(gates.substitute_forms(self.relocation))
            case LemmaReference():
                return hint
            case list() | tuple():
                return [relocate(element) for element in hint]
        return (lambda: relocate(hint())) if callable(hint) else hint
