"""A proof under construction: its auxiliary gates, its lemmas, and the claims proved so far."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from exactnets.prover.circuits.cone_of_influence import collect_variables, split_fanin
from exactnets.trusted.base.strict_json import Json
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import Constraint
from exactnets.trusted.kernel.rules import Sequent
from exactnets.trusted.specification.problem import Problem

from .outcomes import FailedLemma
from .steps import ProofSteps, UseStep, flatten_row, serialize_steps


class ProofEntry(NamedTuple):
    """A proved sequent. `claim_index` is None for a lemma, and otherwise indexes the problem's claims."""

    name: str
    sequent: Sequent
    steps: ProofSteps
    claim_index: int | None = None


class SearchFrontier(NamedTuple):
    """How far symbolic execution has come on a goal: the layer, its first gate, and the open cases."""

    layer_index: int
    layer_count: int
    gate: int
    case_count: int


def _serialize_entry(entry: ProofEntry) -> dict[str, Json]:
    steps = serialize_steps(entry.steps)
    if entry.claim_index is not None:
        return {"claim": entry.claim_index, "steps": steps}
    premises = [flatten_row(row, relation) for row, relation in entry.sequent.premises]
    conclusions = [flatten_row(row, relation) for row, relation in entry.sequent.conclusions]
    return {"name": entry.name, "if": premises, "then": conclusions, "steps": steps}


class ProofBuilder:
    """Collects the proof of `problem`. Gates appended to its circuit from now on belong to the proof."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.entries: list[ProofEntry] = []
        self.proved_claims: set[int] = set()
        self.failures: list[FailedLemma] = []
        self.frontiers: dict[int, SearchFrontier] = {}  # keyed by the id() of the goal
        self._first_auxiliary_gate = len(problem.circuit)

    @staticmethod
    def for_circuit(circuit: Circuit) -> ProofBuilder:
        """Return a builder for lemmas about a bare `circuit`, with no network and no claims."""
        problem = Problem(None, None)
        problem.circuit = circuit
        return ProofBuilder(problem)

    @cached_property
    def hidden_variables(self) -> set[int]:
        """The variables that the hidden layers of the problem's networks read."""
        return {v for run in self.problem.runs for layer in run.layers for form in layer for v in form.row}

    @cached_property
    def neurons(self) -> set[int]:
        """The gates of the networks' neurons and outputs."""
        variables = self.hidden_variables.union(*[y.row for run in self.problem.runs for y in run.outputs])
        return {v for v in variables if self.problem.circuit.arguments[v].row}

    def collect_neurons(self, constraints: Iterable[Constraint]) -> set[int]:
        """Return the neurons and outputs that `constraints` read, directly or through other gates."""
        return split_fanin(self.problem.circuit, collect_variables(constraints), self.neurons)[1]

    def get_entry(self, fact_index: int) -> ProofEntry:
        return self.entries[fact_index]

    def add_lemma(self, name: str, sequent: Sequent, steps: ProofSteps) -> int:
        """Append a lemma with its proof, and return its index."""
        self.entries.append(ProofEntry(name, sequent, steps))
        return len(self.entries) - 1

    def record_claim(self, claim_index: int, steps: ProofSteps) -> None:
        """Append the proof of one of the problem's claims."""
        claim = self.problem.claims[claim_index]
        self.entries.append(ProofEntry(claim.name, claim.sequent, steps, claim_index))
        self.proved_claims.add(claim_index)

    def trim_unused_lemmas(self, first_index: int = 0) -> None:
        """Delete the lemmas from `first_index` on that no claim depends on, and renumber the rest."""
        used: set[int] = set()
        for index in reversed(range(first_index, len(self.entries))):
            entry = self.entries[index]
            if index in used or entry.claim_index is not None:
                used.update([index], [step.fact_index for step in entry.steps if type(step) is UseStep])
        kept = sorted(index for index in used if index >= first_index)
        if len(kept) == len(self.entries) - first_index:
            return
        new_indices = {old: new for new, old in enumerate(kept, first_index) if old != new}

        def renumber_entry(entry: ProofEntry) -> ProofEntry:
            steps = [
                UseStep(new_indices[step.fact_index], step.explanations)
                if type(step) is UseStep and step.fact_index in new_indices
                else step
                for step in entry.steps
            ]
            return entry._replace(steps=steps)

        self.entries[first_index:] = [renumber_entry(self.entries[index]) for index in kept]

    def serialize_gates(self) -> list[list[Json]]:
        """Return the certificate's "gates": all that were appended to the problem's circuit."""
        circuit, first = self.problem.circuit, self._first_auxiliary_gate
        gates = zip(circuit.kinds[first:], circuit.arguments[first:], strict=True)
        return [flatten_row(z.row, kind.value, z.denominator) for kind, z in gates]

    def serialize_proof(self) -> list[dict[str, Json]]:
        """Return the certificate's "proof"."""
        return [_serialize_entry(entry) for entry in self.entries]
