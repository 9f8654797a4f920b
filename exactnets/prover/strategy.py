"""The one place that selects and orders tactics. Every goal, from a claim or from a family, comes here."""

from collections.abc import Callable
from functools import partial

from exactnets.trusted.kernel.circuit import INTEGER_KINDS, Circuit, GateKind
from exactnets.trusted.kernel.rules import Sequent

from .tactics.combinators import (
    PortfolioEntry,
    build_portfolio,
    delay_tactic,
    give_up,
    import_lazily,
    interleave_tactics,
    select_tactic,
    try_in_order,
)
from .tactics.equivalence.tactic import prove_by_equivalence
from .tactics.protocol import SolverContext, TacticOutcome
from .tactics.region_enumeration import prove_by_region_enumeration
from .tactics.statistics import name_tactic
from .tactics.symbolic_execution.tactic import prove_by_symbolic_execution

SMT_DELAY = 2000  # work of the other tactics on a claim with integers or products
MAX_SPARSE_FAN_IN = 4  # terms in a gate's argument, on average
MAX_SMALL_TERM_COUNT = 1000  # terms in all arguments
MIN_WIDE_FAN_IN = 16  # terms in one gate's argument
MAX_SEPARATE_DOMAINS = 32  # goals with more distinct premises are left to tactics that share work
MAX_ALGORITHM_FAN_IN = 8  # terms in a neuron's argument, on average
MAX_SHALLOW_DEPTH, MAX_SHALLOW_INPUTS = 3, 8
MIN_BIT_LEVEL_INPUTS = 16
SPECIALIST_HEAD_START = 4000
DELAYS_BEFORE_TRIAL, TRIAL_WORK = 20, 20_000
SPECIALIST_DELAY, SPECIALIST_DELAY_PER_VARIABLE = 2000, 4


def _count_gates_and_terms(context: SolverContext, goal: Sequent) -> tuple[int, int]:
    circuit, variables = context.circuit, context.get_profile(goal).variables
    gates = [v for v in variables if circuit.kinds[v] in (GateKind.RELU, GateKind.LINEAR)]
    return len(gates), sum(len(circuit.arguments[gate].row) for gate in gates)


def is_nonlinear(context: SolverContext, goal: Sequent) -> bool:
    return GateKind.PRODUCT in context.get_profile(goal).kinds


def is_mixed_integer_linear(context: SolverContext, goal: Sequent) -> bool:
    return not is_nonlinear(context, goal) and not context.get_profile(goal).kinds.isdisjoint(INTEGER_KINDS)


def is_real_linear(context: SolverContext, goal: Sequent) -> bool:
    return context.get_profile(goal).kinds.isdisjoint((GateKind.PRODUCT, *INTEGER_KINDS))


def is_sparse(context: SolverContext, goal: Sequent) -> bool:
    gate_count, term_count = _count_gates_and_terms(context, goal)
    return (
        term_count <= MAX_SPARSE_FAN_IN * gate_count or GateKind.RELU not in context.get_profile(goal).kinds
    )


def is_small(context: SolverContext, goal: Sequent) -> bool:
    return _count_gates_and_terms(context, goal)[1] <= MAX_SMALL_TERM_COUNT


def _count_domains(context: SolverContext) -> int:
    return len({tuple(frozenset(row.items()) for row, _ in goal.premises) for goal in context.goals})


def is_wide(context: SolverContext, goal: Sequent) -> bool:
    """Return whether `goal` depends on a gate with many operands, and the goals have few domains."""
    return context.get_shared(_count_domains) <= MAX_SEPARATE_DOMAINS and any(
        len(context.circuit.arguments[v].row) >= MIN_WIDE_FAN_IN for v in context.get_profile(goal).variables
    )


def is_shallow_identity(context: SolverContext, goal: Sequent) -> bool:
    """Return whether `goal` concludes an equality about networks with few inputs and few layers."""
    runs = context.proof.problem.runs
    return (
        0 < max([len(run.layers) for run in runs], default=0) <= MAX_SHALLOW_DEPTH
        and len(context.circuit.inputs) <= MAX_SHALLOW_INPUTS
        and any(relation == "=" for _, relation in goal.conclusions)
        and is_real_linear(context, goal)
    )


def is_sparse_relu_network(context: SolverContext, goal: Sequent) -> bool:
    """Return whether `goal` has only ReLU and linear gates, and its neurons have a small fan-in."""
    variables, kinds = context.get_profile(goal)
    if not kinds.isdisjoint((GateKind.PRODUCT, GateKind.STEP, GateKind.FLOOR)):
        return False
    gates = context.proof.neurons.intersection(variables) or variables
    return sum(len(context.circuit.arguments[v].row) for v in gates) <= MAX_ALGORITHM_FAN_IN * len(gates)


class _SpecialistSchedule:
    """When cancel and split, or backward substitution, starts on a goal.

    Usually it waits, since the other tactics close most goals sooner than it can set up. It starts first on a
    network with many inputs and as many integers, and for a while after the others have spent long on many
    goals.
    """

    def __init__(self, context: SolverContext) -> None:
        circuit, runs = context.circuit, context.proof.problem.runs
        integer_count = sum(circuit.kinds[v] is GateKind.INTEGER for v in circuit.inputs)
        input_count = max([len(run.inputs) for run in runs], default=0)
        self.context, self.is_bit_level = context, MIN_BIT_LEVEL_INPUTS <= input_count <= integer_count
        self.delay = SPECIALIST_DELAY + SPECIALIST_DELAY_PER_VARIABLE * len(circuit)

    def get_delay(self) -> float:
        """Return the delay for the next goal."""
        is_first_goal = self.context.last_successful_tactic is None
        is_on_trial = 0 <= self.context.total_work - DELAYS_BEFORE_TRIAL * self.delay < TRIAL_WORK
        return -SPECIALIST_HEAD_START if is_on_trial or (self.is_bit_level and is_first_goal) else self.delay


# A tactic that most goals never reach is imported lazily, since numpy, HiGHS and FLINT are slow to load.
REGION_ENUMERATION = name_tactic("region enumeration", prove_by_region_enumeration)
PARTIAL_EVALUATION = name_tactic(
    "partial evaluation", import_lazily(".partial_evaluation.tactic", "prove_by_partial_evaluation")
)
BRANCH_AND_BOUND = name_tactic(
    "branch and bound", import_lazily(".branch_and_bound.tactic", "prove_by_branch_and_bound")
)

# Complete for piecewise-linear goals. It needs no lemma unless the context has several goals.
CASE_SPLITTING = select_tactic(
    (is_nonlinear, give_up),
    (is_mixed_integer_linear, REGION_ENUMERATION),
    (is_sparse, REGION_ENUMERATION),
    (
        is_small,
        try_in_order(
            PARTIAL_EVALUATION, interleave_tactics((BRANCH_AND_BOUND, 1000), (REGION_ENUMERATION, 0))
        ),
    ),
    otherwise=try_in_order(PARTIAL_EVALUATION, BRANCH_AND_BOUND, REGION_ENUMERATION),
)

SYMBOLIC_EXECUTION = name_tactic("symbolic execution", prove_by_symbolic_execution)
EQUIVALENCE = name_tactic("equivalence", partial(prove_by_equivalence, subgoal_tactic=CASE_SPLITTING))
POLYNOMIAL_REGIONS = name_tactic(
    "polynomial regions", import_lazily(".polynomial_regions", "prove_by_polynomial_regions")
)
OUTPUT_RANGES = name_tactic(
    "output ranges",
    import_lazily(".output_ranges", "prove_by_output_ranges", subgoal_tactic=SYMBOLIC_EXECUTION),
)

BACKWARD_SUBSTITUTION = name_tactic(
    "backward substitution", import_lazily(".backward_substitution.tactic", "prove_by_backward_substitution")
)
CANCEL_AND_SPLIT = name_tactic(
    "cancel and split", import_lazily(".cancel_and_split", "prove_by_cancel_and_split")
)
SMT = name_tactic("smt", import_lazily(".smt", "prove_by_smt"))

# These take nearly linear time, so they run to their end before any search starts.
INTERVAL_BOUNDS = name_tactic(
    "interval bounds", import_lazily(".interval_bounds", "prove_by_interval_bounds")
)
BREAKPOINT_BISECTION = name_tactic(
    "breakpoint bisection", import_lazily(".breakpoint_bisection", "prove_by_breakpoint_bisection")
)
WIDE_CIRCUIT_TACTICS = select_tactic((is_wide, try_in_order(INTERVAL_BOUNDS, BREAKPOINT_BISECTION)))

CIRCUIT_TACTICS = (
    SYMBOLIC_EXECUTION,
    EQUIVALENCE,
    select_tactic((is_mixed_integer_linear, delay_tactic(CASE_SPLITTING, 5000)), otherwise=CASE_SPLITTING),
    select_tactic((is_nonlinear, POLYNOMIAL_REGIONS)),
    select_tactic((is_nonlinear, OUTPUT_RANGES)),
    PortfolioEntry(
        select_tactic(
            (is_shallow_identity, CANCEL_AND_SPLIT), (is_sparse_relu_network, BACKWARD_SUBSTITUTION)
        ),
        lambda context: context.get_shared(_SpecialistSchedule).get_delay(),
        boosted_work=150_000,
    ),
)

# A claim goes to the tactics for circuits first. A verification condition goes to the SMT solver first, which
# the driver calls directly so that no proof is written until it is needed, and then to `CIRCUIT_STRATEGY`.
STRATEGY = try_in_order(
    WIDE_CIRCUIT_TACTICS,
    build_portfolio(
        *CIRCUIT_TACTICS,
        PortfolioEntry(select_tactic((is_real_linear, give_up), otherwise=SMT), lambda context: SMT_DELAY),
    ),
)
CIRCUIT_STRATEGY = build_portfolio(*CIRCUIT_TACTICS)


class GoalSearch:
    """A resumable run of `STRATEGY` on one `goal`.

    Without a `context` there is no proof to add lemmas to, so only `CASE_SPLITTING` runs.
    """

    def __init__(self, circuit: Circuit, goal: Sequent, context: SolverContext | None = None) -> None:
        if context is None:
            self._run = build_portfolio(CASE_SPLITTING)(SolverContext.for_circuit(circuit), goal)
        else:
            self._run = STRATEGY(context, goal)
        self.is_exhausted = False  # whether every tactic has given up

    def resume_search(self, budget: float, report: Callable[[], None] = lambda: None) -> TacticOutcome:
        """Continue for about `budget` units of work, and call `report` after each time slice.

        Return the goal's steps, a checked counterexample, or None if there is no outcome yet.
        """
        try:
            while budget > 0:
                budget -= next(self._run)
                report()
        except StopIteration as stop:
            outcome: TacticOutcome = stop.value
            self.is_exhausted = outcome is None
            return outcome
        return None
