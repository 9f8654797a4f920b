"""The tactic: which execution plans are tried on a goal, and how much work they report."""

from collections.abc import Sequence

from exactnets.prover.circuits.cone_of_influence import collect_variables
from exactnets.prover.elaboration.elaborator import elaborate_hints
from exactnets.prover.proof.builder import SearchFrontier
from exactnets.prover.proof.hints import LemmaReference
from exactnets.prover.proof.outcomes import Counterexample
from exactnets.prover.tactics.protocol import SolverContext, TacticOutcome, TacticRun
from exactnets.trusted.kernel.circuit import INTEGER_KINDS
from exactnets.trusted.kernel.rules import Sequent

from .digits import find_wide_integers
from .executor import SymbolicExecutor
from .plans import GateSet, PlanCache

SMALL_CIRCUIT_SIZE = 64  # variables of a circuit without integers, on which simpler tactics start
TIME_SLICE = 200  # work that is reported at a time
MAX_WORK_PER_CUT = 20_000  # after which the executor reports its work in full
GOALS_PER_DISCOUNT = 16  # that share the summaries, and so the cost of proving them
MAX_STATE_COUNT = 64  # paths times live forms; with fewer, only that share of the work is reported


def _get_reported_share(executor: SymbolicExecutor, goal_count: int) -> float:
    """Return the share of its work that `executor` reports. With few paths, a short proof is likely."""
    form_count = max(len(executor.chain.get_live_names(executor.cut)) - 1, 1)
    load = (executor.state_count + len(executor.running)) * form_count
    full_load = MAX_STATE_COUNT * min(1 + goal_count // GOALS_PER_DISCOUNT, 4)
    return min(load + 1, full_load) / full_load


def _get_frontier(executor: SymbolicExecutor) -> SearchFrontier:
    layers = executor.chain.layers
    first_gate, *_ = *layers[executor.cut].nonlinear, *layers[executor.cut].linear
    return SearchFrontier(executor.cut, len(layers), first_gate.variable, executor.state_count)


def _run_executor(
    context: SolverContext, goal: Sequent, executor: SymbolicExecutor, alternatives: Sequence[TacticRun] = ()
) -> TacticRun:
    """Run `executor`, and try the `alternatives` once the merged states become many.

    An executor without alternatives is itself one, and gives up at that point.
    """
    execution, slack_table, untried = executor.execute_plan(), executor.slack_table, list(alternatives)
    max_work_per_cut = MAX_WORK_PER_CUT + MAX_STATE_COUNT * len(executor.chain.layers)
    cut, work_at_cut, unreported_work = 0, 0.0, 0.0
    while alternatives or executor.state_count <= MAX_STATE_COUNT:
        work_before = slack_table.work
        try:
            next(execution)
        except StopIteration as stop:
            outcome: TacticOutcome = stop.value
            if isinstance(outcome, Counterexample) and not outcome.refutes_sequent(context.circuit, goal):
                return None
            return outcome
        work = slack_table.work - work_before + 1
        cut, work_at_cut = executor.cut, work + (work_at_cut if executor.cut == cut else 0)
        is_stalled = work_at_cut > max_work_per_cut
        unreported_work += work if is_stalled else work * _get_reported_share(executor, len(context.goals))
        while executor.candidates:
            if (candidate := executor.candidates.pop()).refutes_sequent(context.circuit, goal):
                return candidate
        while untried and 4 * executor.state_count > MAX_STATE_COUNT:
            if (outcome := (yield from untried.pop(0))) is not None:
                return outcome
        if unreported_work >= TIME_SLICE:
            if executor.chain.layers and alternatives:
                context.proof.frontiers[id(goal)] = _get_frontier(executor)
            yield unreported_work
            unreported_work = 0
    return None


def _prove_by_digits(context: SolverContext, goal: Sequent, cut_points: GateSet) -> TacticRun:
    """Expand each integer with a wide range into binary digits, on which its paths often merge."""
    plans, integers = context.get_shared(PlanCache), find_wide_integers(context.circuit, goal.premises)
    expansions = [plans.prove_binary_expansion(*integer) for integer in integers]
    if not expansions:
        return None
    constraints = [constraint for lemma in expansions for constraint in lemma.sequent.conclusions]
    expanded_goal = Sequent([*constraints, *goal.premises], goal.conclusions)
    digits = plans.filter_gates(collect_variables(constraints))
    if (plan := plans.build_plan(expanded_goal, cut_points | digits)) is None:
        return None
    if not isinstance(outcome := (yield from _run_executor(context, goal, SymbolicExecutor(plan))), list):
        return outcome
    plans.prefers_digits, name = True, "the goal in binary digits"
    lemma = LemmaReference(name, expanded_goal, context.proof.add_lemma(name, expanded_goal, outcome))
    return elaborate_hints(context.circuit, goal, [expansions, lemma])


def _prove_in_lockstep(context: SolverContext, goal: Sequent, cut_points: GateSet) -> TacticRun:
    """Execute several networks side by side, so that their paths merge where they agree."""
    if len(context.proof.problem.runs) < 2:
        return None
    if (plan := context.get_shared(PlanCache).build_plan(goal, cut_points, in_lockstep=True)) is None:
        return None
    return (yield from _run_executor(context, goal, SymbolicExecutor(plan)))


def _prove_from_cut_points(context: SolverContext, goal: Sequent, cut_points: GateSet) -> TacticRun:
    """Prove `goal` with the gates in `cut_points` treated as unconstrained inputs."""
    plans = context.get_shared(PlanCache)
    if (plan := plans.build_plan(goal, cut_points)) is None:
        return None
    joined = _run_executor(context, goal, SymbolicExecutor(plan, over_approximate=True))
    alternatives = [
        _prove_by_digits(context, goal, cut_points),
        _prove_in_lockstep(context, goal, cut_points),
        joined,
    ]
    if plans.prefers_digits and (outcome := (yield from alternatives.pop(0))) is not None:
        return outcome
    return (yield from _run_executor(context, goal, SymbolicExecutor(plan), alternatives))


def prove_by_symbolic_execution(context: SolverContext, goal: Sequent) -> TacticRun:
    """Prove `goal`, first from the gates that its premises constrain, and then from the inputs."""
    if len(context.circuit) <= SMALL_CIRCUIT_SIZE and set(context.circuit.kinds).isdisjoint(INTEGER_KINDS):
        yield 2 * TIME_SLICE
    cut_points = context.get_shared(PlanCache).find_cut_points(goal)
    if cut_points and (outcome := (yield from _prove_from_cut_points(context, goal, cut_points))) is not None:
        return outcome
    return (yield from _prove_from_cut_points(context, goal, frozenset()))
