"""Abstraction refinement: a gate is opened only when a spurious counterexample violates its definition."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from heapq import heapify, heappop, heappush

from exactnets.prover.circuits.cone_of_influence import collect_variables
from exactnets.prover.circuits.input_box import INPUT_KINDS
from exactnets.prover.circuits.semantics import apply_gate
from exactnets.prover.elaboration.elaborator import Elaborator, HintStack
from exactnets.prover.lra.context import LraContext
from exactnets.prover.proof.hints import Cut, Hint, LemmaReference
from exactnets.prover.proof.outcomes import AbstractModel, Counterexample, UnprovedDependency
from exactnets.prover.proof.steps import ProofSteps
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.rules import Sequent

WORK_PER_REFINEMENT = 12
MAX_STEPS_PER_REFINEMENT = 20


class _RefinementLimitExceeded(Exception):
    """The goal needs more refinements than were allowed."""


class CegarElaborator(Elaborator):
    """`lemmas` are keyed by their last variable. Where one excludes the model, its gate is not opened."""

    def __init__(
        self,
        circuit: Circuit,
        goal: Sequent,
        max_refinements: int,
        lemmas: Mapping[int, Sequence[LemmaReference]],
    ) -> None:
        super().__init__(LraContext(circuit), goal)
        self.max_refinements, self.lemmas, self.refinement_count = max_refinements, lemmas, 0

    def _find_refinement(self, model: dict[int, Fraction]) -> Hint | None:
        """Return a hint that excludes `model`, from the last gate whose definition it violates."""
        circuit, values = self.context.circuit, defaultdict(Fraction, model)
        visited = collect_variables(*self.sequent)
        heapify(queue := [-v for v in visited])
        while queue:
            z = circuit.arguments[gate := -heappop(queue)]
            for lemma in self.lemmas.get(gate, ()):
                if not lemma.sequent.conclusions[0].is_satisfied(values):
                    return lemma
            kind = circuit.kinds[gate]
            if gate and kind not in INPUT_KINDS and values[gate] != apply_gate(kind, z.evaluate_at(values)):
                return gate
            for v in z.row.keys() - visited:
                heappush(queue, -v)
            visited.update(z.row)
        return None

    def finish_case(self, hints: HintStack) -> AbstractModel | UnprovedDependency | None:
        while isinstance(outcome := super().finish_case(hints), AbstractModel):
            if (hint := self._find_refinement(outcome.values)) is None:
                break
            if self.refinement_count == self.max_refinements:
                raise _RefinementLimitExceeded
            self.refinement_count += 1
            hints = hint, None
        return outcome

    def apply_cut(self, cut: Cut, hints: HintStack) -> HintStack:
        if len(self.context.steps) > self.max_refinements * MAX_STEPS_PER_REFINEMENT:
            raise _RefinementLimitExceeded
        return super().apply_cut(cut, hints)

    def decide_goal(self) -> ProofSteps | Counterexample | None:
        """Decide the goal, or return None if that takes more than `max_refinements`."""
        with suppress(_RefinementLimitExceeded):
            return self.decide_sequent(())
        return None

    @property
    def work(self) -> int:
        return WORK_PER_REFINEMENT * (1 + self.refinement_count) + len(self.sequent.premises)
