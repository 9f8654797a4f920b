"""The search for the evidence of a text of families: a proof of all its conditions, or a counterexample.

For each family, cheap steps come before costly ones: a few random tests, the proof as it is written, a search
for a counterexample, inference of invariants, and then longer searches of both kinds.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

from exactnets.prover.driver import CONDITION_WORK_LIMITS, solve_condition
from exactnets.prover.families.counterexamples import (
    QUICK_SCHEDULE,
    THOROUGH_SCHEDULE,
    CounterexampleSearch,
    FamilyCounterexample,
)
from exactnets.prover.families.evidence import ProofAttempt, read_scalars
from exactnets.prover.families.examples import find_examples
from exactnets.prover.families.point_search import PointData
from exactnets.prover.nra.conditions import ConditionRefutation
from exactnets.prover.proof.builder import ProofBuilder
from exactnets.prover.proof.work_meter import meter_work
from exactnets.storage.serialization import to_json_value
from exactnets.trusted.base.progress import report_progress
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.vcgen.conditions import ConditionKind
from exactnets.trusted.vcgen.generator import ConditionGenerator
from exactnets.trusted.vcgen.program import Family, LoopStatement, iterate_statements
from exactnets.trusted.vcgen.text_parser import parse_families
from exactnets.trusted.vcgen.valuations import list_unchecked_conditions, parse_point
from exactnets.util.timeout import get_remaining_seconds

from .search import InferenceOutcome, infer_invariants

# The work for one condition, in the units of `WorkMeter`: in the first attempt, and in later ones.
BRIEF_WORK = 30_000
CONDITION_WORK = 750_000

# The fields of a certificate that hold its evidence: verdict, witness, proof, and gates or counterexample.
type CertificateEvidence = dict[str, object]


def _list_invariant_counts(family: Family) -> list[int]:
    """Return the number of invariants of each loop. The tokens of an RNN count as a loop."""
    loops = (
        statement for statement in iterate_statements(family.body) if isinstance(statement, LoopStatement)
    )
    return [len(loop.invariants) for loop in loops] + [len(family.token_invariants)] * bool(
        family.token_range
    )


class FamilySearch:
    """Decides the family `name` of `text`. After a proof, `self.text` has the inferred invariants."""

    def __init__(self, text: str, name: str, report_reasons: Callable[[Sequence[str]], None]) -> None:
        self.text, self.family, self.report_reasons = text, parse_families(text)[name], report_reasons
        self.examples = find_examples(self.family)
        self.attempt = self._start_attempt(self.family)
        self.counterexamples = CounterexampleSearch(self.family)
        self.inference: InferenceOutcome | None = None

    def _start_attempt(self, family: Family) -> ProofAttempt:
        conditions = ConditionGenerator(family).generate_conditions()
        for data in self.examples:
            conditions += list_unchecked_conditions(family, parse_point(family, data))
        return ProofAttempt(conditions)

    def _report_status(self) -> None:
        """Report what is open and what was tried. A model is no counterexample, so it is left out."""
        name, inference, search = self.family.name, self.inference, self.counterexamples
        reasons = [
            f'"{condition.name}" was not '
            + ("shown from what is known at that point" if outcome.model else "decided")
            for condition, outcome in self.attempt.open_conditions
        ]
        if inference and inference.open_condition:
            reasons = [f'"{inference.open_condition}" was not shown']
        if inference and not inference.text:
            ending = (
                "those that were shown inductive do not suffice"
                if inference.open_condition
                else "the work limit was reached"
            )
            reasons.append(
                f"{name}: {inference.candidate_count} candidate invariants were tried, and {ending}"
            )
        reasons.append(
            f"{name}: no counterexample was found at {search.tested_point_count} random points, "
            f"or by a search of {search.searched_member_count} small members"
        )
        self.report_reasons(list(dict.fromkeys(reasons)))

    def _prove_with_inference(self) -> bool:
        """Infer invariants, once, and return whether the annotated text is then proved with no inference."""
        if self.inference or not _list_invariant_counts(self.family):
            return False
        if any(condition.kind is ConditionKind.SIZE for condition, _ in self.attempt.open_conditions):
            return False  # the conditions of a size read no invariant
        self.inference = infer_invariants(self.text, self.family)
        if self.inference.text is None:
            return False
        self.text = self.inference.text
        self.attempt = self._start_attempt(parse_families(self.text)[self.family.name])
        return self.attempt.prove_conditions(1, CONDITION_WORK)

    def _search_members(
        self, member_count: int, max_neurons: int, work_limit: int
    ) -> FamilyCounterexample | None:
        hints = [read_scalars(*pair) for pair in self.attempt.open_conditions]
        with meter_work(work_limit):
            return self.counterexamples.search_members(hints, member_count, max_neurons)
        return None

    def _iterate_steps(self) -> Iterator[FamilyCounterexample | bool | None]:
        """Run the steps of the search. Yield a step's counterexample, or whether it proved the family."""
        lacks_invariants = 0 in _list_invariant_counts(self.family)
        yield self.counterexamples.test_points(QUICK_SCHEDULE)
        yield self.attempt.prove_conditions(1, BRIEF_WORK)
        yield self.counterexamples.test_points(THOROUGH_SCHEDULE)
        yield self._search_members(4, 40, 2 * BRIEF_WORK)
        yield lacks_invariants and self._prove_with_inference()
        yield not self._has_failed_inference() and self.attempt.prove_conditions(1, CONDITION_WORK)
        yield self._search_members(12, 300, CONDITION_WORK // 2)
        yield self._has_model() and self._prove_with_inference()
        if not self._has_model() and not self._has_failed_inference():
            # A user who sets a timeout has allowed more work.
            yield self.attempt.prove_conditions(
                2, CONDITION_WORK * (1 if get_remaining_seconds() is None else 20)
            )
        yield self._prove_with_inference()

    def decide_family(self) -> FamilyCounterexample | bool:
        """Return a counterexample, or else whether every condition of `self.attempt` is proved."""
        for outcome in self._iterate_steps():
            if outcome:
                return outcome
            self._report_status()
        return False

    def _has_failed_inference(self) -> bool:
        """Return whether a condition stayed open even with candidate invariants as further hypotheses."""
        return self.inference is not None and self.inference.open_condition is not None

    def _has_model(self) -> bool:
        """Return whether an open condition has a model, so that more effort would not prove it."""
        return any(outcome.model for _, outcome in self.attempt.open_conditions)


class EvidenceSearch:
    """Searches for the evidence of `text`. `build_problem` returns the checker's problem for a witness.

    `report_reasons` receives why there is no verdict yet, so that a timeout keeps them.
    """

    def __init__(
        self,
        text: str,
        build_problem: Callable[[object], Problem],
        report_reasons: Callable[[Sequence[str]], None],
    ) -> None:
        self.text, self.build_problem, self.report_reasons = text, build_problem, report_reasons

    def _write_evidence(self, witness: Mapping[str, object]) -> CertificateEvidence | None:
        """Prove the checker's own claims, which hold just the premises that the search has used."""
        problem = self.build_problem(json_witness := to_json_value(witness))
        proof = ProofBuilder(problem)
        for index, claim in enumerate(problem.claims):
            report_progress("writing the proof", index, len(problem.claims))
            outcome = solve_condition(problem.circuit, claim.sequent.premises, len(CONDITION_WORK_LIMITS) - 1)
            if not isinstance(outcome, ConditionRefutation):
                self.report_reasons([f'"{claim.name}" was not decided when its proof was written'])
                return None
            proof.record_claim(index, outcome.write_steps(proof))
        return {"witness": json_witness, "gates": proof.serialize_gates(), "proof": proof.serialize_proof()}

    def _write_refutation(self, family: Family, found: FamilyCounterexample) -> CertificateEvidence | None:
        attempt = ProofAttempt(list_unchecked_conditions(family, parse_point(family, found.data)))
        attempt.prove_conditions(1, CONDITION_WORK)
        at = {"family": family.name, "numbers": found.data}
        evidence = self._write_evidence(
            {"proof": self.text, "at": at, "premises": attempt.serialize_premises()}
        )
        # Side condition 0 is the one that keeps a refutation from passing for a proof.
        return evidence and {
            "verdict": "refuted",
            **evidence,
            "counterexample": {"condition": found.check_index + 1},
        }

    def find_evidence(self) -> CertificateEvidence | None:
        examples: dict[str, list[PointData]] = {}
        premises: list[object] = []
        text = self.text
        for name in parse_families(text):
            search = FamilySearch(text, name, self.report_reasons)
            if isinstance(outcome := search.decide_family(), FamilyCounterexample):
                return self._write_refutation(search.family, outcome)
            if not outcome:
                return None
            if not search.examples:
                self.report_reasons(
                    [f"{name}: no numbers were found that satisfy all that it assumes and supposes"]
                )
                return None
            self.report_reasons([])
            text, examples[name] = search.text, search.examples
            premises += search.attempt.serialize_premises()
        evidence = self._write_evidence({"proof": text, "examples": examples, "premises": premises})
        return evidence and {"verdict": "proved", **evidence}
