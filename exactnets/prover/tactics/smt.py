"""Small goals with integers or products: refute the premises and the negation of each conclusion by `nra`."""

from exactnets.prover.lra.simplex import split_equalities
from exactnets.prover.nra.conditions import ConditionModel, solve_premises
from exactnets.prover.proof.outcomes import Counterexample, extract_input_point
from exactnets.prover.proof.steps import (
    CloseStep,
    Explanation,
    ProofSteps,
    SplitStep,
    UseStep,
    cite_constraints,
)
from exactnets.prover.proof.tasks import limit_work, scale_work
from exactnets.trusted.kernel.rules import Sequent

from .protocol import SolverContext, TacticRun

MAX_CONE_SIZE = 200
MAX_WORK = 400_000  # for one conclusion
WORK_WEIGHT = 12  # by which its work is multiplied, since the tactics for circuits are usually faster


def prove_by_smt(context: SolverContext, goal: Sequent) -> TacticRun:
    if len(context.get_profile(goal).variables) > MAX_CONE_SIZE:
        return None
    circuit, proof, premise_count = context.circuit, context.proof, len(goal.premises)
    steps: ProofSteps = []
    explanations: list[Explanation] = []
    for conclusion in goal.conclusions:
        citations = []
        for inequality in split_equalities([conclusion]):
            (negation,) = inequality.list_negations()
            search = limit_work(solve_premises(circuit, [*goal.premises, negation]), MAX_WORK)
            if (outcome := (yield from scale_work(search, WORK_WEIGHT))) is None:
                return None
            if isinstance(outcome, ConditionModel):
                return Counterexample(extract_input_point(circuit, outcome.values))
            refutation, closing = outcome.write_steps(proof), CloseStep(cite_constraints([premise_count]))
            if inequality.relation == ">":
                lemma_steps = [SplitStep(negation.row), *refutation, closing]
            else:
                lemma_steps = [SplitStep(inequality.row), closing, *refutation]
            index = proof.add_lemma("a conclusion", Sequent(goal.premises, [inequality]), lemma_steps)
            citations.append([1, premise_count + len(steps), 1])
            steps.append(UseStep(index, cite_constraints(range(premise_count))))
        explanations.append(citations if conclusion.relation == "=" else citations[0])
    return [*steps, CloseStep(explanations)]
