"""Gates and lemmas that a tactic may never need. Only what a finished proof depends on is committed."""

from copy import copy
from functools import cached_property

from exactnets.prover.proof.builder import ProofBuilder, ProofEntry
from exactnets.prover.proof.hints import Hint, LemmaReference
from exactnets.prover.proof.steps import ProofSteps
from exactnets.prover.proof.translation import ProofTranslator
from exactnets.trusted.kernel.rules import Sequent

from .elaborator import elaborate_hints


class _ElaborationFailed(Exception):
    """A lemma that a finished proof depends on does not follow from its hints."""


class SpeculativeProof:
    """`circuit` starts as a copy of the `base_size` variables of the target's. No product may be added."""

    def __init__(self, target: ProofBuilder) -> None:
        self.target, original = target, target.problem.circuit
        self.circuit, self.base_size = copy(original), len(original)
        self.circuit.kinds, self.circuit.arguments = original.kinds.copy(), original.arguments.copy()
        self._lemmas: list[tuple[LemmaReference, ProofSteps | None, Hint]] = []

    def add_lemma(
        self, name: str, sequent: Sequent, steps: ProofSteps | None = None, by: Hint = ()
    ) -> LemmaReference:
        """Add a lemma with its `steps`, or with hints `by` that are elaborated only if it is committed."""
        lemma = LemmaReference(name, sequent, len(self._lemmas))
        self._lemmas.append((lemma, steps, by))
        return lemma

    def _elaborate_entry(self, fact_index: int) -> ProofEntry:
        lemma, given_steps, hints = self._lemmas[fact_index]
        if (steps := given_steps or elaborate_hints(self.circuit, lemma.sequent, hints)) is None:
            raise _ElaborationFailed
        return ProofEntry(lemma.name, lemma.sequent, steps)

    @cached_property
    def _translator(self) -> ProofTranslator:
        identity = {v: v for v in range(self.base_size)}
        return ProofTranslator(self.circuit, self._elaborate_entry, self.target, identity)

    def commit_steps(self, steps: ProofSteps) -> ProofSteps | None:
        """Copy the dependencies of `steps` to the target, and return `steps` renumbered for it.

        Return None if the hints of a dependency fail.
        """
        try:
            return self._translator.translate_steps(steps)
        except _ElaborationFailed:
            return None
