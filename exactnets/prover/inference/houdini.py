"""Selects candidate invariants that are inductive together and prove a family's conditions.

This is Houdini's algorithm, directed by the goal: a candidate is checked only once a proof has used it, and
it is dropped if it does not follow from those that remain. A candidate enters a proof only where a model
needs it.
"""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from exactnets.prover.families.condition_solver import ConditionProver
from exactnets.prover.families.instantiation_search import ConditionProof, InstantiationSearch, OpenCondition
from exactnets.prover.families.interpreter import TOKEN_LOOP_KEY
from exactnets.prover.families.partial_model import PartialModel
from exactnets.prover.families.premise_set import FormulaCache
from exactnets.prover.proof.work_meter import WorkMeter, meter_work
from exactnets.trusted.base.progress import report_progress
from exactnets.trusted.syntax import tree
from exactnets.trusted.vcgen.conditions import VerificationCondition
from exactnets.trusted.vcgen.encoder import Proposition
from exactnets.trusted.vcgen.generator import ConditionGenerator
from exactnets.trusted.vcgen.instances import HypothesisUse, ListedPremise, ProvedLemma
from exactnets.trusted.vcgen.program import Family, FamilyStatement, LoopStatement

from .candidates import CandidateInvariant, CandidateRank

MAX_SELECTION_WORK = 1_800_000  # in the units of `WorkMeter`, as are the next three
CONDITION_WORK_SCHEDULE = (40_000, 200_000)  # for one condition of a candidate, in each pass
MAX_MINIMIZATION_WORK = 150_000
MINIMIZATION_STEP_WORK = 6_000
GOAL_WORK_FACTOR = 4  # a condition of the user's text gets this many times the work of a candidate's
MAX_ADDED_PER_ROUND = 3
MAX_ADDED_WITHOUT_MODEL = 20

NEEDED_RANK = 0  # of a candidate that another proof uses already
_RANK_GROUPS = (
    [NEEDED_RANK],
    [CandidateRank.EQUALITY, CandidateRank.RANGE, CandidateRank.CLAIM, CandidateRank.BOUND],
    [CandidateRank.GUARDED_EQUALITY, CandidateRank.GUARDED_CLAIM],
)


def _may_need_lemmas(condition: VerificationCondition) -> bool:
    """Return whether to try `ConditionProver`, which also proposes lemmas about sums and powers."""
    node_types = (
        (tree.Reduction, tree.ForAll) if condition.loop else (tree.Reduction, tree.ForAll, tree.Power)
    )
    return any(isinstance(node, node_types) for node in tree.iterate_nodes(condition.goal))


def _add_invariants(
    body: Sequence[FamilyStatement], candidates: Sequence[CandidateInvariant]
) -> list[FamilyStatement]:
    statements = list(body)
    for position, loop in enumerate(body):
        if isinstance(loop, LoopStatement):
            added = tuple(c.formula for c in candidates if c.head.key == loop.span.line_number)
            inner = tuple(_add_invariants(loop.body, candidates))
            statements[position] = replace(loop, body=inner, invariants=loop.invariants + added)
    return statements


def _iterate_hypothesis_uses(premises: Sequence[ListedPremise]) -> Iterator[int]:
    for premise in premises:
        if isinstance(premise, HypothesisUse):
            yield premise.index
        elif isinstance(premise, ProvedLemma):
            yield from _iterate_hypothesis_uses(premise.premises)


class CandidateSearch(InstantiationSearch):
    """Adds the hypotheses in `ranks`, which are in order of preference, only as models fail to satisfy them.

    The others of the `candidate_indices` are never added.
    """

    def __init__(
        self,
        cache: FormulaCache,
        condition: VerificationCondition,
        ranks: Mapping[int, int],
        candidate_indices: Container[int],
    ) -> None:
        super().__init__(cache, condition, effort=1, deferred=candidate_indices)
        self.ranks = dict(ranks)
        self._propositions: dict[int, Proposition] = {}

    def _add_hypotheses(self, indices: Iterator[int], limit: int = MAX_ADDED_PER_ROUND) -> bool:
        for index in (selected := list(islice(indices, limit))):
            del self.ranks[index]
            self.premises.add_premise(HypothesisUse(index))
        return bool(selected)

    def _select_hypotheses(
        self, model: PartialModel, truths: Container[bool | None], ranks: Container[int]
    ) -> Iterator[int]:
        """Yield the hypotheses of these `ranks` whose value in `model`, or None, is in `truths`."""
        for index in (index for index, rank in self.ranks.items() if rank in ranks):
            if index not in self._propositions:
                self._propositions[index] = self.premises.encode_premise(HypothesisUse(index)).proposition
            if model.evaluate_proposition(self._propositions[index]) in truths:
                yield index

    def _refine_by_model(self, model: PartialModel) -> bool:
        """Guarded bounds are many and often false, so they come last, with the solver's instances."""
        if any(
            self._add_hypotheses(self._select_hypotheses(model, (False, None), ranks))
            for ranks in _RANK_GROUPS
        ):
            return True
        is_refined, last_ranks = super()._refine_by_model(model), [CandidateRank.GUARDED_BOUND]
        return (
            self._add_hypotheses(self._select_hypotheses(model, [False], last_ranks))
            or is_refined
            or self._add_hypotheses(self._select_hypotheses(model, [None], last_ranks))
        )

    def _refine_without_model(self) -> bool:
        preferred = (index for index, rank in self.ranks.items() if rank < CandidateRank.GUARDED_BOUND)
        return self._add_hypotheses(preferred, MAX_ADDED_WITHOUT_MODEL) or super()._refine_without_model()


class InvariantSelection:
    """`open_condition` is the condition of the user's text at which the selection has failed, if it has."""

    def __init__(self, family: Family, candidates: Sequence[CandidateInvariant]) -> None:
        token_invariants = [c.formula for c in candidates if c.head.key == TOKEN_LOOP_KEY]
        annotated = replace(
            family,
            body=_add_invariants(family.body, candidates),
            token_invariants=family.token_invariants + token_invariants,
        )
        self.conditions = ConditionGenerator(annotated).generate_conditions()
        self._by_source = {id(candidate.formula): candidate for candidate in candidates}
        self._remaining = set(candidates)
        self._undecided: set[CandidateInvariant] = set()  # dropped for lack of work, and not for a model
        # The indices of the conditions that establish each candidate. Under None are those of the user's
        # text.
        self._obligations: dict[CandidateInvariant | None, list[int]] = {c: [] for c in (None, *candidates)}
        for index, condition in enumerate(self.conditions):
            owner = self._get_candidate(condition.source)
            if owner or any(self._get_candidate(h.source) for h in condition.hypotheses):
                self._obligations[owner].append(index)
        self._supports: dict[int, list[CandidateInvariant]] = {}  # what the proof of each condition has used
        self._prover = ConditionProver()
        self.open_condition: VerificationCondition | None = None

    def _get_candidate(self, source: tree.Node | None) -> CandidateInvariant | None:
        """Return the candidate that is `source`. After an RNN's tokens, it stands under a quantifier."""
        if isinstance(source, tree.ForAll) and id(source) not in self._by_source:
            source = source.body
        return self._by_source.get(id(source))

    def list_needed(self) -> list[CandidateInvariant]:
        """Return the candidates that the proofs so far use, directly or through other candidates."""
        needed: list[CandidateInvariant] = []
        pending = list(self._obligations[None])
        while pending:
            for candidate in self._supports.get(pending.pop(0), ()):
                if candidate not in needed:
                    needed.append(candidate)
                    pending += self._obligations[candidate]
        return needed

    def _prove_condition(
        self, index: int, usable: Container[CandidateInvariant], work_limit: int
    ) -> ConditionProof | OpenCondition:
        """Prove the condition `index` from the `usable` candidates, and record which of them it takes."""
        condition = self.conditions[index]
        preferred = {*self.list_needed(), self._get_candidate(condition.source)}
        candidates = {
            k: c for k, h in enumerate(condition.hypotheses) if (c := self._get_candidate(h.source))
        }
        ranks = {k: NEEDED_RANK if c in preferred else c.rank for k, c in candidates.items() if c in usable}
        search = CandidateSearch(self._prover.get_cache(condition), condition, ranks, candidates)
        kept = list(range(len(condition.hypotheses)))
        outcome: ConditionProof | OpenCondition = OpenCondition(None)
        with meter_work(work_limit):
            outcome = search.run_search()
        if isinstance(outcome, OpenCondition) and _may_need_lemmas(condition):
            kept = [k for k in kept if HypothesisUse(k) in search.premises.premises]
            with meter_work(work_limit):
                outcome = self._prover.prove_condition(
                    replace(condition, hypotheses=[condition.hypotheses[k] for k in kept])
                )
        if isinstance(outcome, ConditionProof):
            uses = (kept[position] for position in _iterate_hypothesis_uses(outcome.premises))
            self._supports[index] = list(dict.fromkeys(candidates[k] for k in uses if k in candidates))
        return outcome

    def _keep_supports_within(self, usable: set[CandidateInvariant]) -> None:
        self._supports = {index: used for index, used in self._supports.items() if usable.issuperset(used)}

    def _find_unproved(self) -> tuple[CandidateInvariant | None, int] | None:
        """Candidates come first, so that one that fails is dropped before further proofs rely on it."""
        owners = [*reversed(self.list_needed()), None]
        return next(((c, k) for c in owners for k in self._obligations[c] if k not in self._supports), None)

    def _run_houdini(self, work_limit: int, meter: WorkMeter) -> bool:
        while unproved := self._find_unproved():
            report_progress("checking candidate invariants", int(100 * meter.work / meter.limit), 100)
            owner, index = unproved
            outcome = self._prove_condition(
                index, self._remaining, work_limit * (1 if owner else GOAL_WORK_FACTOR)
            )
            if isinstance(outcome, ConditionProof):
                continue
            if owner is None:
                self.open_condition = self.conditions[index]
                return False
            self._remaining.remove(owner)
            self._undecided |= set() if outcome.model and not self._undecided else {owner}
            self._keep_supports_within(self._remaining)
        return True

    def select_invariants(self) -> bool:
        """Return whether the candidates of `list_needed` are inductive, and prove the user's conditions."""
        with meter_work(MAX_SELECTION_WORK) as meter:
            for work_limit in CONDITION_WORK_SCHEDULE:
                if self._run_houdini(work_limit, meter):
                    return True
                if not self._undecided:
                    break
                self._remaining, self._undecided = self._remaining | self._undecided, set()
        return False

    def minimize_invariants(self) -> list[CandidateInvariant]:
        """After a successful selection, return the needed candidates without those that prove redundant."""
        needed = self.list_needed()
        with meter_work(MAX_MINIMIZATION_WORK):
            for candidate in sorted(needed, key=lambda c: -c.rank):
                supports, usable = self._supports, set(needed) - {candidate}
                self._keep_supports_within(usable)
                while unproved := self._find_unproved():
                    if isinstance(
                        self._prove_condition(unproved[1], usable, MINIMIZATION_STEP_WORK), OpenCondition
                    ):
                        self._supports = supports
                        break
                needed = self.list_needed()
        return needed
