"""The search that refutes a negated goal by lazy instantiation.

It solves the premises with every quantified formula as an opaque atom, adds the instances and laws that the
model violates, and repeats. Where the model violates none, it adds instances that introduce new atoms.
"""

import functools
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from exactnets.prover.driver import solve_condition
from exactnets.prover.nra.conditions import ConditionModel, ConditionOutcome, ConditionRefutation
from exactnets.trusted.base.errors import SizeLimitExceeded
from exactnets.trusted.syntax import tree
from exactnets.trusted.vcgen.conditions import ConditionKind, VerificationCondition
from exactnets.trusted.vcgen.instances import HypothesisUse, LawInstance, ListedPremise, ProvedLemma
from exactnets.trusted.vcgen.symbols import add_offset

from . import law_proposals
from .instantiation import InstanceFinder, InstanceProposal, iterate_hinted_claims
from .partial_model import PartialModel
from .premise_set import FormulaCache, PremiseSet
from .term_index import get_operation

MAX_ROUNDS = 100
MAX_UNDECIDED_ROUNDS = 2
MAX_GENERATION = 4  # of an instance that a model violates
MAX_INSTANCES_PER_ROUND = 24
MAX_CLAIMS_PER_ROUND = 8
MAX_PREMISES = 1500


@dataclass(frozen=True)
class ConditionProof:
    """`premises` refute the negated goal, and none is known to be redundant."""

    premises: tuple[ListedPremise, ...]


@dataclass(frozen=True)
class OpenCondition:
    """`model` falsifies the goal and satisfies every instance that was tried. It is None if none was found.

    It need not come from a member: an invariant may be too weak, and a power is only an atom to the search.
    """

    model: PartialModel | None


class InstantiationSearch:
    """The search for one condition. `effort` is that of `solve_condition`."""

    def __init__(
        self,
        cache: FormulaCache,
        condition: VerificationCondition,
        effort: int,
        prefer_small: bool = False,
        lemmas: Iterable[ProvedLemma] = (),
        deferred: Container[int] = (),  # the indices of hypotheses that a subclass adds on demand
    ) -> None:
        self.cache, self.encoder, self.effort, self.prefer_small = cache, cache.encoder, effort, prefer_small
        self.premises = PremiseSet(cache, condition, cache.encode_formula(condition.goal, truth=False))
        self._defined_atoms: set[int] = set()
        for index in range(len(condition.hypotheses)):
            if index not in deferred:
                self.premises.add_premise(HypothesisUse(index))
        self._add_witnesses(self.premises.denied_quantifiers)
        for instance in iterate_hinted_claims(condition.calls):
            self.premises.add_premise(instance)
        for lemma in lemmas:
            self.premises.add_premise(lemma)
            for formula in (
                lemma.formula.operands[1:] if isinstance(lemma.formula, tree.Or) else [lemma.formula]
            ):
                if isinstance(formula, tree.ForAll):  # an induction, whose last case is the goal
                    self.premises.add_premise(LawInstance("instance", (formula, formula.high)))
        self._start_induction()

    def _add_witnesses(self, variables: Iterable[int]) -> None:
        """Add a witness law for each quantified atom in `variables`, recursing into negated quantifiers."""
        for variable in list(variables):
            law = self.cache.make_witness_law(variable)
            if law not in self.premises.premises:
                self.premises.add_premise(law, self.premises.generations[variable])
                self._add_witnesses(v for v, truth in self.premises.premises[law].quantifiers if not truth)

    def _start_induction(self) -> None:
        """Unfold each sum or product whose upper end reads a witness, and add the induction hypotheses."""
        atoms, witnesses = self.encoder.atom_by_variable, self.cache.witness_laws
        for variable in self.premises.list_atoms("sum", "prod"):
            if any(
                atoms[v].head in witnesses for v in self.encoder.collect_atoms(atoms[variable].arguments[1:])
            ):
                self._add_proposals(self._propose_induction_hypotheses())
                for name in ("empty", "last"):
                    self.premises.add_premise(LawInstance(name, (self.encoder.decode_variable(variable),)), 1)

    def _add_defining_laws(self) -> None:
        while undefined := sorted(self.premises.generations.keys() - self._defined_atoms):
            self._defined_atoms.update(undefined)
            for variable in undefined:
                if law := law_proposals.find_defining_law(self.encoder, variable):
                    self.premises.add_premise(law, self.premises.generations[variable])

    def _solve_premises(self, effort: int) -> tuple[ConditionOutcome, list[ListedPremise]]:
        """Return the solver's outcome at `effort`, and the source premise of each non-goal constraint."""
        self._add_defining_laws()
        pairs = [
            (premise, c) for premise, formula in self.premises.premises.items() for c in formula.constraints
        ]
        constraints = [constraint for _, constraint in pairs] + self.premises.negated_goal.constraints
        outcome = solve_condition(
            self.encoder.circuit,
            constraints,
            effort,
            prefer_small=self.prefer_small,
            assume_integer_products=True,
        )
        return outcome, [premise for premise, _ in pairs]

    def _trim_premises(self, refutation: ConditionRefutation, origins: list[ListedPremise]) -> ConditionProof:
        used = [origins[index] for index in refutation.core if index < len(origins)]
        for monomial in refutation.missing_integer_products:
            used.append(
                law_proposals.make_law(self.encoder, "integer", self.encoder.circuit.add_monomial(monomial))
            )
        return ConditionProof(self.cache.add_witness_laws(used))

    def _wrap_laws(self, laws: Iterable[LawInstance]) -> Iterator[InstanceProposal]:
        """Yield a proposal for each of `laws`, one generation after its reduction, or else after the latest
        of its atoms.
        """
        for law in laws:
            with suppress(SizeLimitExceeded):
                atoms = self.premises.encode_premise(law).atoms
                if isinstance(subject := law.arguments[0], tree.Reduction):
                    atoms = self.encoder.collect_atoms([self.encoder.encode_term(subject)])
                yield InstanceProposal((law,), self.premises.get_generation(atoms) + 1)

    def _propose_induction_hypotheses(self) -> Iterator[InstanceProposal]:
        """Yield, for each least witness w among the premises, the instance of its formula at w - 1."""
        for law in [law for law in self.cache.witness_laws.values() if law in self.premises.premises]:
            if isinstance(formula := law.arguments[0], tree.ForAll):
                previous = add_offset(law.arguments[1], -1)
                yield InstanceProposal(
                    (LawInstance("instance", (replace(formula, high=previous), previous)),), 1
                )

    def _add_proposals(
        self, proposals: Iterable[InstanceProposal], limit: int = MAX_INSTANCES_PER_ROUND
    ) -> bool:
        """Add the first `limit` new proposals, by generation, and return whether there was one."""
        new = {p.premises[-1]: p for p in proposals if p.premises[-1] not in self.premises.premises}
        for proposal in sorted(new.values(), key=lambda p: (p.generation, not p.is_matched))[:limit]:
            for premise in proposal.premises:
                self.premises.add_premise(premise, proposal.generation)
        return bool(new)

    def _evaluate_proposal(self, proposal: InstanceProposal, model: PartialModel) -> bool | None:
        """Return the truth value of `proposal` in `model`, or None. A nested instance assumes its quantified
        formula.
        """
        formula = self.premises.encode_premise(proposal.premises[-1])
        instance = proposal.premises[-1]
        if len(proposal.premises) > 1 and isinstance(instance, LawInstance):
            ((variable, _),) = self.cache.encode_formula(instance.arguments[0]).quantifiers
            return model.evaluate_proposition(formula.proposition, assumptions={variable: True})
        return model.evaluate_proposition(formula.proposition)

    def _select_violated(
        self, proposals: Iterable[InstanceProposal], model: PartialModel
    ) -> list[InstanceProposal]:
        """Return the earliest of the proposals that `model` violates, one for each signature."""
        violated: dict[object, InstanceProposal] = {}
        for proposal in sorted(proposals, key=lambda p: p.generation):
            key = proposal.signature or proposal.premises
            is_new = key not in violated and proposal.premises[-1] not in self.premises.premises
            if (
                is_new
                and proposal.generation <= MAX_GENERATION
                and self._evaluate_proposal(proposal, model) is False
            ):
                violated[key] = proposal
        return list(violated.values())

    def _propose_violated_congruences(self, model: PartialModel) -> Iterator[InstanceProposal]:
        for first, *others in model.congruence_classes.values():
            for other in others if get_operation(self.encoder.atom_by_variable[first]) != "for" else ():
                if model.evaluate_variable(first) != model.evaluate_variable(other):
                    nodes = self.encoder.decode_variable(first), self.encoder.decode_variable(other)
                    yield InstanceProposal(
                        (LawInstance("congruence", nodes),), self.premises.get_generation([first, other])
                    )

    def _propose_laws(self, model: PartialModel | None = None) -> Iterator[InstanceProposal]:
        yield from self._wrap_laws(law_proposals.propose_power_laws(self.premises, model))
        yield from self._wrap_laws(law_proposals.propose_integer_laws(self.premises))
        yield from self._wrap_laws(law_proposals.propose_unfoldings(self.premises))

    def _has_only_active_atoms(self, proposal: InstanceProposal) -> bool:
        """Return whether `proposal` introduces no new symbol, power or sum."""
        new_atoms = (
            self.premises.encode_premise(proposal.premises[-1]).atoms - self.premises.generations.keys()
        )
        operations = {get_operation(self.encoder.atom_by_variable[variable]) for variable in new_atoms}
        return operations <= {"for", "integer_part", "reciprocal"}

    def _refine_by_model(self, model: PartialModel) -> bool:
        """Add premises that are false, or else undetermined, in `model`. Return whether any were added."""
        premise_count, finder = len(self.premises.premises), InstanceFinder(self.premises, model)
        proposals = list(finder.propose_quantifier_instances())
        laws = [proposal for proposal in self._propose_laws(model) if self._has_only_active_atoms(proposal)]
        congruences = list(self._propose_violated_congruences(model))
        violated = self._select_violated((p for p in proposals if p.is_matched), model)
        self._add_violated(congruences, violated)
        self._add_proposals(self._select_violated(laws, model))
        denied = self.premises.denied_quantifiers
        self._add_witnesses(
            v for v in denied if v in model.solved_atoms and (model.evaluate_variable(v) or 0) <= 0
        )
        if len(self.premises.premises) > premise_count:
            return True
        claims = functools.cache(lambda: list(finder.propose_claim_instances()))
        if any(
            map(self._add_proposals, self._iterate_deferred(proposals, congruences + violated, claims, model))
        ):
            return True
        if self._add_proposals(self._select_violated((p for p in proposals if not p.is_matched), model)):
            return True
        if self._add_proposals(self._select_violated(claims(), model), MAX_CLAIMS_PER_ROUND):
            return True
        undetermined = [p for p in proposals + laws + claims() if self._evaluate_proposal(p, model) is None]
        return any(self._add_proposals(batch) for batch in self._iterate_speculations(undetermined, model))

    def _add_violated(self, congruences: list[InstanceProposal], instances: list[InstanceProposal]) -> None:
        for congruence in congruences:
            self.premises.add_premise(congruence.premises[0])
        self._add_proposals(instances)

    def _iterate_deferred(
        self,
        proposals: list[InstanceProposal],
        violated: list[InstanceProposal],
        list_claims: Callable[[], list[InstanceProposal]],
        model: PartialModel,
    ) -> Iterator[Iterable[InstanceProposal]]:
        """Yield batches to try before any guessed instance. This search defers nothing."""
        yield from ()

    def _iterate_speculations(
        self, undetermined: list[InstanceProposal], model: PartialModel
    ) -> Iterator[Iterable[InstanceProposal]]:
        """Yield batches of the `undetermined` proposals and of laws that `model` does not satisfy, in order
        of priority.
        """

        def select_open(laws: Iterable[LawInstance], max_generation: int) -> Iterator[InstanceProposal]:
            proposals = (p for p in self._wrap_laws(laws) if p.generation <= max_generation)
            return (p for p in proposals if self._evaluate_proposal(p, model) is not True)

        premises = self.premises
        yield (p for p in undetermined if p.generation <= 1 and p.is_matched)
        yield select_open(law_proposals.propose_termwise_laws(premises), 2)
        yield select_open(law_proposals.propose_unfoldings(premises), 1)
        yield (p for p in undetermined if p.generation <= 2 and p.is_matched)
        yield (p for p in undetermined if p.generation <= 1)
        yield select_open(law_proposals.propose_factorizations(premises), 1)
        yield select_open(law_proposals.propose_growth_laws(premises), 1)
        if self.effort > 0:
            yield select_open(law_proposals.propose_first_unfoldings(premises), 1)
            yield select_open(law_proposals.propose_factorizations(premises), 2)

    def _refine_without_model(self) -> bool:
        """Add the matched instances and laws that introduce no symbol. Return whether there were any."""
        finder, premises = InstanceFinder(self.premises, None), self.premises
        proposals = [p for p in finder.propose_quantifier_instances() if p.is_matched and p.generation <= 1]
        proposals += [*self._propose_laws(), *self._wrap_laws(law_proposals.propose_congruences(premises))]
        proposals = [*self._propose_induction_hypotheses(), *filter(self._has_only_active_atoms, proposals)]
        return self._add_proposals(proposals, MAX_PREMISES // 10)

    def run_search(
        self, stops_when_undecided: bool = False, max_added: int = MAX_PREMISES
    ) -> ConditionProof | OpenCondition:
        """Refine until the premises are refuted or nothing is left to add. A later call resumes."""
        solver_effort, undecided_count = min(self.effort, 1), 0
        for _ in range(MAX_ROUNDS):
            outcome, origins = self._solve_premises(solver_effort)
            if isinstance(outcome, ConditionRefutation):
                return self._trim_premises(outcome, origins)
            if len(self.premises.premises) - len(self.premises.condition.hypotheses) > max_added:
                break
            if isinstance(outcome, ConditionModel):
                model = PartialModel(self.encoder, outcome, set(self.premises.generations))
                if not self._refine_by_model(model):
                    return OpenCondition(model)
                continue
            undecided_count += 1
            if stops_when_undecided or undecided_count > MAX_UNDECIDED_ROUNDS + self.effort:
                break
            if solver_effort < self.effort and undecided_count > 1:
                solver_effort += 1
            elif not self._refine_without_model() and solver_effort == self.effort:
                break
        return OpenCondition(None)


class GradualSearch(InstantiationSearch):
    """A search that adds first-generation instances and callees' claims before any instance of a later
    generation.

    It needs more rounds, but introduces fewer irrelevant atoms where a condition has many hypotheses.
    """

    def __init__(self, cache: FormulaCache, condition: VerificationCondition) -> None:
        super().__init__(cache, condition, effort=1)
        self.premises.add_call_inputs()
        if condition.kind is ConditionKind.LEMMA:
            self._add_proposals(p._replace(generation=0) for p in self._propose_induction_hypotheses())

    def _is_applicable(self, claim: InstanceProposal, model: PartialModel) -> bool:
        """Return whether `claim` is false in `model`, or undetermined with true antecedents."""
        if (truth := self._evaluate_proposal(claim, model)) is not None:
            return not truth
        formula, conditions = self.cache.state_premise(self.premises.condition, claim.premises[0]), []
        while isinstance(formula, tree.Implication):
            conditions.append(self.cache.encode_formula(formula.condition).proposition)
            formula = formula.consequence
        return all(map(model.evaluate_proposition, conditions))

    def _add_violated(self, congruences: list[InstanceProposal], instances: list[InstanceProposal]) -> None:
        self._add_proposals((p for p in congruences + instances if p.generation <= 1), MAX_PREMISES)

    def _iterate_deferred(
        self,
        proposals: list[InstanceProposal],
        violated: list[InstanceProposal],
        list_claims: Callable[[], list[InstanceProposal]],
        model: PartialModel,
    ) -> Iterator[Iterable[InstanceProposal]]:
        nearest = (p for p in proposals if p.is_matched and p.generation <= 1)
        yield (p for p in nearest if self._evaluate_proposal(p, model) is None)
        yield islice(
            (
                p
                for p in list_claims()
                if self._is_applicable(p, model) and p.premises[0] not in self.premises.premises
            ),
            MAX_CLAIMS_PER_ROUND,
        )
        for generation in range(2, MAX_GENERATION + 2):
            yield [p for p in violated if p.generation <= generation]
