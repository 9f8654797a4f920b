"""The prover's entry points: `discharge_goals` for claims, and `solve_condition` for families."""

import gc
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import partial
from math import inf
from time import process_time
from typing import TYPE_CHECKING, NamedTuple

from exactnets.trusted.base.progress import report_progress
from exactnets.trusted.checker.verification import is_counterexample
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import FALSE, Constraint
from exactnets.trusted.kernel.rules import Sequent
from exactnets.trusted.specification.problem import Problem

from .circuits.cone_of_influence import collect_constraint_cone
from .circuits.input_box import INPUT_KINDS
from .proof.builder import ProofBuilder
from .proof.outcomes import Counterexample
from .proof.steps import AbsurdStep, ProofSteps, UseStep, cite_constraints
from .proof.tasks import Task, interleave_tasks, limit_work
from .proof.translation import ProofTranslator
from .proof.work_meter import charge_work
from .sampling.falsification import CandidatePoint, generate_candidates
from .strategy import CIRCUIT_STRATEGY, GoalSearch
from .tactics.protocol import SolverContext
from .tactics.statistics import TacticStatistics, get_statistics

if TYPE_CHECKING:  # `nra` loads FLINT, which a linear claim does not need
    from .nra.conditions import ConditionOutcome

INITIAL_BUDGET = 500  # work for each claim in the first round, plus two units for each variable
BUDGET_GROWTH = 4  # from one round to the next
INITIAL_GATE_EVALUATIONS = 10_000  # spent on guessed points before any claim has proved hard
MAX_SUSPENDED_SEARCHES = 64  # any further search restarts in the next round
MAX_CLAIMS_WITH_LAYER_PROGRESS = 4

CONDITION_WORK_LIMITS = (5_000, 50_000, 400_000, 3_000_000)  # by effort
CIRCUIT_STRATEGY_DELAY = 4000  # work on a verification condition, before the tactics for circuits start
MIN_RELU_COUNT = 12  # in a condition for which they start at all


class ClaimCounterexample(NamedTuple):
    """Inputs at which the problem's claim with the index `claim` is false."""

    claim: int
    point: list[Fraction]


def _evaluate_candidates(
    problem: Problem, candidates: Iterable[CandidatePoint], gate_budget: float
) -> ClaimCounterexample | None:
    """Evaluate `candidates` until the guessed ones have cost `gate_budget` gate evaluations."""
    statistics = get_statistics("falsification")
    for point, claim_indices, is_guess in candidates:
        values = problem.circuit.evaluate_variables(point)
        violated = next(
            (i for i in claim_indices if is_counterexample(problem.claims[i].sequent, values)), None
        )
        if statistics:
            statistics.attempted_count += 1
            statistics.refuted_count += violated is not None
        if violated is not None:
            return ClaimCounterexample(violated, point)
        if is_guess:
            gate_budget -= len(values)
            if gate_budget < 0:
                break
    return None


def _report_search(proof: ProofBuilder, claim_index: int, closed_count: int, total_count: int) -> None:
    frontier = proof.frontiers.get(id(proof.problem.claims[claim_index].sequent))
    if frontier and total_count - closed_count <= MAX_CLAIMS_WITH_LAYER_PROGRESS:
        report_progress("sweeping the layers", frontier.layer_index, frontier.layer_count)
    else:
        report_progress("searching", closed_count, total_count)


def _discharge_claims(
    proof: ProofBuilder, claim_indices: list[int], suggested_points: Sequence[Sequence[Fraction]]
) -> ClaimCounterexample | None:
    """Search the claims in rounds of growing budget, so that a hard claim hides no counterexample."""
    problem, candidates = proof.problem, generate_candidates(proof, claim_indices, suggested_points)
    if counterexample := _evaluate_candidates(problem, candidates, INITIAL_GATE_EVALUATIONS):
        return counterexample
    suspended: dict[int, GoalSearch] = {}
    budget, total_count, closed_count = INITIAL_BUDGET + 2 * len(problem.circuit), len(claim_indices), 0
    context = SolverContext(proof, [problem.claims[index].sequent for index in claim_indices])
    while claim_indices:
        deferred: list[int] = []
        for index in claim_indices:
            report = partial(_report_search, proof, index, closed_count, total_count)
            report()
            goal = problem.claims[index].sequent
            search = suspended.pop(index, None) or GoalSearch(problem.circuit, goal, context)
            if (outcome := search.resume_search(budget, report)) is None:
                if counterexample := _evaluate_candidates(problem, candidates, inf):
                    return counterexample
                if not deferred and index == claim_indices[-1]:  # no other claim is waiting
                    outcome = search.resume_search(inf, report)
            if isinstance(outcome, Counterexample):
                return ClaimCounterexample(index, outcome.point)
            if outcome is not None:
                proof.record_claim(index, outcome)
            elif not search.is_exhausted:
                deferred.append(index)
                if len(suspended) < MAX_SUSPENDED_SEARCHES:
                    suspended[index] = search
                continue
            closed_count += 1
        claim_indices, budget = deferred, BUDGET_GROWTH * budget
    return None


def discharge_goals(
    proof: ProofBuilder, suggested_points: Sequence[Sequence[Fraction]] = ()
) -> ClaimCounterexample | None:
    """Complete `proof`, or return a counterexample. `suggested_points` are inputs to try first.

    Hypotheses are decided first, since a false one is bad input, and the witness's support claims last. A
    claim on which every tactic gives up is left out of `proof.proved_claims`.
    """
    first_index = len(proof.entries)
    for role in ("hypothesis", "claim", "support"):
        open_claims = [
            index
            for index, claim in enumerate(proof.problem.claims)
            if claim.role == role and index not in proof.proved_claims
        ]
        if open_claims and (counterexample := _discharge_claims(proof, open_claims, suggested_points)):
            return counterexample
    proof.trim_unused_lemmas(first_index)
    return None


def _solve_as_goal(circuit: Circuit, premises: Sequence[Constraint]) -> Task[ConditionOutcome]:
    """Run the tactics for circuits on a copy of the cone, with the last premise negated as the goal."""
    from .nra.conditions import ConditionModel, ConditionRefutation

    cone = collect_constraint_cone(circuit, premises)
    if sum(circuit.kinds[variable] is GateKind.RELU for variable in cone) < MIN_RELU_COUNT:
        return None
    scratch = ProofBuilder.for_circuit(copy := Circuit())
    inputs = [variable for variable in cone if circuit.kinds[variable] in INPUT_KINDS]
    input_map = {v: max(copy.add_input(circuit.kinds[v] is GateKind.INTEGER).row) for v in inputs}
    copier, last = ProofTranslator(circuit, scratch.get_entry, scratch, input_map), len(premises) - 1
    if premises[last].relation == "=":
        goal, contradiction = Sequent(premises, [FALSE]), []
    else:
        goal, contradiction = Sequent(premises[:last], premises[last].list_negations()), [last, 1]
    copied_goal = copier.translate_sequent(goal)
    outcome = yield from CIRCUIT_STRATEGY(SolverContext(scratch, [copied_goal]), copied_goal)
    if isinstance(outcome, Counterexample):
        return ConditionModel(circuit, dict(zip(inputs, outcome.point, strict=True)))
    if outcome is None:
        return None

    def write_steps(proof: ProofBuilder, extended: Sequence[Constraint]) -> ProofSteps:
        variable_map = {copied: original for original, copied in copier.variable_map.items()}
        steps = ProofTranslator(copy, scratch.get_entry, proof, variable_map).translate_steps(outcome)
        use = UseStep(proof.add_lemma("the goal", goal, steps), cite_constraints(range(len(goal.premises))))
        return [use, AbsurdStep([1, len(extended), 1, *contradiction])]

    return ConditionRefutation(premises, tuple(range(len(premises))), (), write_steps)


def solve_condition(
    circuit: Circuit,
    premises: Sequence[Constraint],
    effort: int = 1,
    *,
    prefer_small: bool = False,
    assume_integer_products: bool = False,
) -> ConditionOutcome:
    """Return a refutation of `premises`, a model of them, or None if neither is found.

    `effort` indexes `CONDITION_WORK_LIMITS`. The outcome is deterministic, and `circuit` is not changed. The
    negated goal should be the last premise. With `prefer_small`, a model's values are kept near 0. With
    `assume_integer_products`, a refutation may assume that products of integers are integers, and lists them.
    """
    from .nra.conditions import ConditionModel, ConditionRefutation, solve_premises

    gc.collect(0)  # the API disables the collector, and the literals of the previous call form cycles
    premises = tuple(premises)
    smt = solve_premises(
        circuit, premises, prefer_small=prefer_small, assume_integer_products=assume_integer_products
    )
    search = interleave_tasks((smt, 0), (_solve_as_goal(circuit, premises), CIRCUIT_STRATEGY_DELAY))
    statistics, start = get_statistics("verification conditions") or TacticStatistics(), process_time()
    try:
        search = limit_work(search, CONDITION_WORK_LIMITS[effort])
        while True:
            statistics.work += (work := next(search))
            charge_work(work)
    except StopIteration as stop:
        outcome: ConditionOutcome = stop.value
    statistics.attempted_count += 1
    statistics.proved_count += isinstance(outcome, ConditionRefutation)
    statistics.refuted_count += isinstance(outcome, ConditionModel)
    statistics.seconds += process_time() - start
    return outcome
