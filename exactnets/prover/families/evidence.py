"""The proofs of a family's conditions, and their form in a certificate."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from exactnets.prover.proof.work_meter import meter_work
from exactnets.trusted.base.progress import report_progress
from exactnets.trusted.syntax.printer import format_node
from exactnets.trusted.vcgen.conditions import VerificationCondition
from exactnets.trusted.vcgen.instances import (
    ClaimInstance,
    HypothesisUse,
    LawInstance,
    ListedPremise,
    ProvedLemma,
)

from .condition_solver import ConditionProver
from .instantiation_search import ConditionProof, OpenCondition

UNDECIDED = OpenCondition(None)


def serialize_premise(premise: ListedPremise) -> object:
    match premise:
        case HypothesisUse(index):
            return index
        case LawInstance(law, arguments):
            return [law, *map(format_node, arguments)]
        case ClaimInstance(call_index, claim, values):
            at = {name: [*function.parameters, format_node(function.body)] for name, function in values}
            return {"call": call_index, "claim": claim, "at": at}
        case ProvedLemma(formula, premises):
            return {"lemma": format_node(formula), "premises": [serialize_premise(p) for p in premises]}


@dataclass
class ProofAttempt:
    """The outcome so far for each of `conditions`, by its index."""

    conditions: Sequence[VerificationCondition]
    outcomes: dict[int, ConditionProof | OpenCondition] = field(default_factory=dict)
    _tried: set[tuple[int, int, int]] = field(default_factory=set)
    prover: ConditionProver = field(default_factory=ConditionProver)

    @property
    def open_conditions(self) -> list[tuple[VerificationCondition, OpenCondition]]:
        return [(self.conditions[k], o) for k, o in self.outcomes.items() if isinstance(o, OpenCondition)]

    def prove_conditions(self, effort: int, work_limit: int) -> bool:
        """Try each undecided condition at `effort` within `work_limit`, up to the first open one. Return
        whether all are proved.
        """
        for index, condition in enumerate(self.conditions):
            report_progress("proving", index, len(self.conditions))
            if (
                self.outcomes.setdefault(index, UNDECIDED) == UNDECIDED
                and (index, effort, work_limit) not in self._tried
            ):
                self._tried.add((index, effort, work_limit))
                with meter_work(work_limit):
                    self.outcomes[index] = self.prover.prove_condition(condition, effort)
            if isinstance(self.outcomes[index], OpenCondition):
                return False
        return True

    def serialize_premises(self) -> list[object]:
        proofs = (self.outcomes[index] for index in range(len(self.conditions)))
        return [
            list(map(serialize_premise, proof.premises))
            for proof in proofs
            if isinstance(proof, ConditionProof)
        ]


def read_scalars(condition: VerificationCondition, outcome: OpenCondition) -> dict[str, Fraction]:
    """Return the value in the model of `outcome` of each scalar that the text names at `condition`."""
    values: dict[str, Fraction] = {}
    for name, binding in condition.scope.bindings.items() if outcome.model else ():
        if outcome.model and not binding.function.parameters:
            value = outcome.model.evaluate_form(outcome.model.encoder.encode_term(binding.function.body))
            values |= {} if value is None else {name: value}
    return values
