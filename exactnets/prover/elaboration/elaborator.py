"""Expand the hints for one sequent into steps, by finding the gates' phases and the Farkas multipliers."""

from collections.abc import Sequence
from fractions import Fraction
from math import floor
from typing import assert_never

from exactnets.prover.circuits.cone_of_influence import collect_variables
from exactnets.prover.lra.context import ContextScope, LraContext
from exactnets.prover.lra.tracked_rows import Contradiction, negate_goal
from exactnets.prover.proof.builder import ProofBuilder
from exactnets.prover.proof.hints import Cut, Hint, LemmaReference, Relax, Split
from exactnets.prover.proof.outcomes import (
    AbstractModel,
    Counterexample,
    UnprovedDependency,
    extract_input_point,
)
from exactnets.prover.proof.steps import (
    AbsurdStep,
    CutStep,
    FloorStep,
    LinearStep,
    OffStep,
    OneStep,
    OnStep,
    ProofSteps,
    ReluStep,
    SplitStep,
    UseStep,
    ZeroStep,
)
from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.kernel.circuit import INTEGER_KINDS, Circuit, GateKind
from exactnets.trusted.kernel.forms import AffineForm, Constraint, Row, scale_row
from exactnets.trusted.kernel.rules import Sequent

MAX_AUTOMATIC_CUTS = 1000

# The remaining hints as a linked list, which the cases of a split share.
type HintStack = tuple[Hint, HintStack] | None


class Elaborator:
    """Elaborates hints for `sequent`, depth first. A method that takes a `HintStack` returns the new one."""

    def __init__(self, context: LraContext, sequent: Sequent) -> None:
        self.context, self.sequent = context, sequent
        self._pending_cases: list[tuple[ContextScope, Constraint, HintStack, LemmaReference | None]] = []
        self._unused_lemma: LemmaReference | None = None
        self._cut_count = 0
        self._opened_floors: set[int] = set()

    def elaborate_hints(self, hints: Hint) -> ProofSteps | AbstractModel | UnprovedDependency:
        """Return the sequent's steps, or why `hints` do not prove it."""
        context = self.context
        assumptions: Sequence[Constraint] = self.sequent.premises
        stack: HintStack = (hints, None)
        while True:
            try:
                for row, relation in assumptions:
                    context.add_constraint(row, relation)
                if (failure := self.finish_case(stack)) is not None:
                    return failure
            except Contradiction as contradiction:
                context.steps.append(AbsurdStep(contradiction.explanation))
            if not self._pending_cases:
                return context.steps
            scope, assumption, stack, self._unused_lemma = self._pending_cases.pop()
            context.pop_scope(scope)
            assumptions = [assumption]

    def decide_sequent(self, hints: Hint) -> ProofSteps | Counterexample | None:
        """Elaborate `hints` that open every relevant gate, so that an abstract model is a counterexample."""
        outcome = self.elaborate_hints(hints)
        if isinstance(outcome, AbstractModel):
            return Counterexample(extract_input_point(self.context.circuit, outcome.values))
        return None if isinstance(outcome, UnprovedDependency) else outcome

    def finish_case(self, stack: HintStack) -> AbstractModel | UnprovedDependency | None:
        """Apply the hints on `stack` and close the current case. Return None on success."""
        has_opened_linear_gates = False
        while True:
            while stack is not None:  # the frequent hints are dispatched inline, on their exact type
                hint, stack = stack
                if type(hint) is LemmaReference:
                    if hint.fact_index is None:
                        return UnprovedDependency(hint)
                    self.use_lemma(hint)
                elif type(hint) is AffineForm:
                    for gate in sorted(hint.row, reverse=True):
                        stack = gate, stack
                elif type(hint) is int:
                    stack = self.open_gate(hint, stack)
                elif type(hint) is list or type(hint) is tuple:
                    for element in reversed(hint):
                        stack = element, stack
                else:
                    stack = self.apply_hint(hint, stack)
            violated = self.context.close_case(self.sequent.conclusions)
            if violated is None:
                return None
            values = self.context.compute_model()
            if not has_opened_linear_gates and (gates := self._list_linear_gates()):
                has_opened_linear_gates, stack = True, (gates, None)
            elif (cut := self.find_integrality_cut(values)) is not None:
                stack = cut, None
            else:
                return AbstractModel(violated, values, self._unused_lemma)

    def apply_hint(self, hint: Hint, stack: HintStack) -> HintStack:
        """Apply a `Split`, a `Cut`, a `Relax` or a function that returns hints."""
        if isinstance(hint, Split):
            row, relation = hint.inequality
            if relation == "=":
                raise BadInput("Split: expected an inequality, but found an equality")
            if relation == ">":
                return self.split_on_row(scale_row(row, -1), (hint.otherwise, stack), (hint.then, stack))
            return self.split_on_row(row, (hint.then, stack), (hint.otherwise, stack))
        if isinstance(hint, Cut):
            return self.apply_cut(hint, stack)
        if isinstance(hint, Relax):
            for gate in sorted(hint.gates.row):
                self.relax_relu(gate)
            return stack
        if callable(hint):
            return hint(), stack
        raise BadInput(
            f"{quote_value(hint)} is not a hint; expected a step, a form, Split, Cut, Relax or a list"
        )

    def open_gate(self, gate: int, stack: HintStack) -> HintStack:
        """Assert the definition of `gate`, with a case split if its phase is unknown."""
        context = self.context
        kind = context.circuit.kinds[gate]
        match kind:
            case GateKind.RELU:
                return self._open_relu(gate, stack)
            case GateKind.LINEAR:
                argument = context.reduce_goal(context.circuit.arguments[gate].row)
                context.steps.append(LinearStep(gate))
                context.define_gate(gate, argument)
            case GateKind.STEP:
                return self._open_step_gate(gate, stack)
            case GateKind.FLOOR:
                z = context.circuit.arguments[gate]
                fractional_part = {**z.row, gate: -z.denominator}
                context.steps.append(FloorStep(gate))
                context.add_constraint(fractional_part, ">=")
                context.add_constraint((z.denominator - AffineForm(fractional_part)).row, ">")
                self._opened_floors.add(gate)
            case GateKind.ONE | GateKind.REAL | GateKind.INTEGER | GateKind.PRODUCT:
                pass
            case _:
                assert_never(kind)
        return stack

    def _open_step_gate(self, gate: int, stack: HintStack) -> HintStack:
        context, row = self.context, self.context.circuit.arguments[gate].row
        if explanation := context.explain_goal(context.reduce_goal(row)):
            context.steps.append(OneStep(gate, explanation))
            context.add_constraint({gate: 1, 0: -1}, "=")
        elif explanation := context.explain_goal(context.reduce_goal(scale_row(row, -1)), strict=True):
            context.steps.append(ZeroStep(gate, explanation))
            context.add_constraint({gate: 1}, "=")
        else:
            return self.split_on_row(row, (gate, stack), (gate, stack))
        return stack

    def _open_relu(self, gate: int, stack: HintStack) -> HintStack:
        context, row = self.context, self.context.circuit.arguments[gate].row
        argument = context.reduce_goal(row)
        for explain in (context.explain_by_bounds, context.explain_by_simplex):
            if explanation := explain(argument):
                context.steps.append(OnStep(gate, explanation))
                context.define_gate(gate, argument)
                return stack
            if explanation := explain(negate_goal(argument)):
                context.steps.append(OffStep(gate, explanation))
                context.add_constraint({gate: 1}, "=")
                return stack
        return self.split_on_row(row, (gate, stack), (gate, stack))

    def relax_relu(self, gate: int) -> None:
        """Assert y >= 0 and y >= z if `gate` is a ReLU y = relu(z)."""
        context = self.context
        if context.circuit.kinds[gate] is GateKind.RELU:
            z = context.circuit.arguments[gate]
            context.steps.append(ReluStep(gate))
            context.add_constraint({gate: 1}, ">=")
            context.add_constraint({**scale_row(z.row, -1), gate: z.denominator}, ">=")

    def _begin_cases(
        self, step: SplitStep | CutStep, first: Constraint, second: Constraint, second_stack: HintStack
    ) -> None:
        """Enter the case `first`, and defer the case `second` with its hints."""
        self.context.steps.append(step)
        self._pending_cases.append((self.context.push_scope(), second, second_stack, self._unused_lemma))
        self.context.add_constraint(*first)

    def split_on_row(self, row: Row, if_nonnegative: HintStack, if_negative: HintStack) -> HintStack:
        """Split into `row >= 0` and `row < 0`, unless the known bounds already decide the sign."""
        goal = self.context.reduce_goal(row)
        if self.context.explain_by_bounds(goal):
            return if_nonnegative
        if self.context.explain_by_bounds(negate_goal(goal), strict=True):
            return if_negative
        negative = Constraint(scale_row(row, -1), ">")
        self._begin_cases(SplitStep(row), Constraint(row, ">="), negative, if_negative)
        return if_nonnegative

    def apply_cut(self, cut: Cut, stack: HintStack) -> HintStack:
        n, k, kinds = cut.n, cut.k, self.context.circuit.kinds
        if n.denominator != 1 or any(kinds[v] not in INTEGER_KINDS for v in n.row):
            raise BadInput("Cut: n must be a combination of integer variables with integer coefficients")
        if type(k) is not int:
            raise BadInput(f"Cut: k must be an integer, but is {quote_value(k)}")
        self._begin_cases(CutStep(n.row, k), n <= k, n >= k + 1, (cut.above, stack))
        return cut.below, stack

    def use_lemma(self, lemma: LemmaReference) -> None:
        """Assert the conclusions of `lemma` if its premises follow.

        Otherwise, record it for diagnostics.
        """
        premises, conclusions = lemma.sequent
        explanations = self.context.explain_constraints(premises)
        if lemma.fact_index is None or len(explanations) < len(premises):
            self._unused_lemma = self._unused_lemma or lemma
            return
        self.context.steps.append(UseStep(lemma.fact_index, explanations))
        for row, relation in conclusions:
            self.context.add_constraint(row, relation)

    def _list_linear_gates(self) -> list[int]:
        """Return the linear gates that the sequent reads, such as outputs. Hints need not name them."""
        kinds = self.context.circuit.kinds
        return [v for v in sorted(collect_variables(*self.sequent)) if kinds[v] is GateKind.LINEAR]

    def find_integrality_cut(self, values: dict[int, Fraction]) -> Cut | None:
        """Return a cut that excludes `values` if they give an integer variable a fractional value."""
        if self._cut_count >= MAX_AUTOMATIC_CUTS:
            return None
        circuit = self.context.circuit
        for variable in (*circuit.inputs, *sorted(self._opened_floors)):
            if circuit.kinds[variable] in INTEGER_KINDS and values.get(variable, 0) % 1:
                self._cut_count += 1
                return Cut(AffineForm({variable: 1}), floor(values[variable]))
        return None


def elaborate_hints(circuit: Circuit, sequent: Sequent, hints: Hint) -> ProofSteps | None:
    """Return the steps that `hints` give for `sequent`, or None if they do not prove it."""
    outcome = Elaborator(LraContext(circuit), sequent).elaborate_hints(hints)
    return outcome if isinstance(outcome, list) else None


def prove_lemma(proof: ProofBuilder, name: str, sequent: Sequent, hints: Hint) -> LemmaReference:
    """Elaborate `hints` and add the lemma to `proof`. If they do not suffice, its `fact_index` is None."""
    steps = elaborate_hints(proof.problem.circuit, sequent, hints)
    return LemmaReference(name, sequent, None if steps is None else proof.add_lemma(name, sequent, steps))
