"""Exhaustive case analysis: open every gate of a goal's cone, so that each leaf is one linear region."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from exactnets.prover.circuits.cone_of_influence import (
    collect_constraint_cone,
    collect_sequent_cone,
    collect_variables,
)
from exactnets.prover.circuits.input_box import INPUT_KINDS
from exactnets.prover.proof.outcomes import Counterexample
from exactnets.prover.proof.steps import AbsurdStep, OffStep, OnStep, ProofStep, ProofSteps, SumStep
from exactnets.prover.proof.tasks import Task
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import Constraint
from exactnets.trusted.kernel.rules import Sequent

from .search_tree.leaf_check import close_leaves, extract_counterexample
from .search_tree.node import InfeasibleNode, SearchNode
from .search_tree.phase_propagation import GateGoal, make_gate_goal, propagate_gates
from .search_tree.slack_table import SlackTable

MAX_ORDERED_PREMISES = 100
TIME_SLICE = 200  # work between two yields
TERMS_PER_WORK_UNIT = 16  # the fan-in at which one row operation costs a unit of work
BITS_PER_COST_DOUBLING = 300  # the coefficient length at which a row operation costs twice as much

type CompleteSearch = Task[ProofSteps | Counterexample]
# Closes a node whose gates are open. It yields a counterexample if it finds one, and None to allow a pause.
type LeafCheck = Callable[[SearchNode], Iterator[Counterexample | None]]


def order_variables(circuit: Circuit, goal: Sequent) -> list[int]:
    """Return the cone of `goal` in topological order, with the cones of its premises first.

    The gates of a premise such as abs(x) <= 1 prune the network's regions, so they are opened early.
    """
    gated = [p for p in goal.premises if any(circuit.arguments[v].row for v in p.row if v)]
    cones = [collect_constraint_cone(circuit, [premise]) for premise in gated[:MAX_ORDERED_PREMISES]]
    cones = [*sorted(cones, key=len), collect_sequent_cone(circuit, goal)]
    return list(dict.fromkeys([v for cone in cones for v in cone]))


def _estimate_operation_cost(gate: GateGoal, node: SearchNode) -> float:
    """Return the work of one row operation at an opened `gate`, from its fan-in and coefficient length."""
    bit_length = max(map(int.bit_length, node.pivots.get(gate.variable, gate.goal).values()))
    return (2 + len(gate.goal)) / TERMS_PER_WORK_UNIT * (1 + bit_length / BITS_PER_COST_DOUBLING)


def _visit_regions(
    root: SearchNode, goal: Sequent, variables: list[int], check_leaf: LeafCheck
) -> Iterator[Counterexample | None]:
    """Search depth first, and yield None after each gate. A premise is asserted once its gates are open."""
    slack_table, circuit = root.slack_table, root.slack_table.circuit
    opaque_kinds = (GateKind.ONE, GateKind.PRODUCT, *INPUT_KINDS)
    gates = [make_gate_goal(circuit, v) for v in variables if circuit.kinds[v] not in opaque_kinds]
    depths = {gate.variable: depth for depth, gate in enumerate(gates, 1)}
    last_use = {v: depth for depth, gate in enumerate(gates) for v in gate.goal}
    products = [v for v in variables if circuit.kinds[v] is GateKind.PRODUCT]
    factors = [factor for v in products for factor in circuit.get_factors(v)]
    last_use |= dict.fromkeys([*collect_variables(*goal), *factors], len(gates))
    premises_by_depth: defaultdict[int, list[tuple[int, Constraint]]] = defaultdict(list)
    for position, premise in enumerate(goal.premises):
        premises_by_depth[max([depths.get(v, 0) for v in premise.row], default=0)].append((position, premise))
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        with suppress(InfeasibleNode):
            node.import_constraints(premises_by_depth[depth])
            if depth == len(gates):
                yield from check_leaf(node)
                continue
            gate, work_before = gates[depth], slack_table.work
            children = list(propagate_gates(node, [gate]))
            pending += [(child, depth + 1) for child in reversed(children)]
            if len(children) > 1:  # so that the next split has little to copy
                for child in children:
                    child.drop_dead_variables({v for v in child.pivots if last_use.get(v, 0) > depth})
            operation_count = slack_table.work - work_before + len(gate.goal) / 2
            cost = _estimate_operation_cost(gate, children[0] if children else node)
            slack_table.work = work_before + operation_count * cost
        yield None


def enumerate_regions(
    circuit: Circuit, goal: Sequent, variables: list[int], check_leaf: LeafCheck, time_slice: int = TIME_SLICE
) -> CompleteSearch:
    """Open the gates among `variables` in the given order, and apply `check_leaf` to each region."""
    slack_table = SlackTable(circuit)
    root = SearchNode(slack_table, len(goal.premises))
    for counterexample in _visit_regions(root, goal, variables, check_leaf):
        if counterexample:
            return counterexample
        if slack_table.work >= time_slice:
            yield slack_table.work
            slack_table.work = 0
    return root.proof_tree.flatten_steps()


def search_regions(circuit: Circuit, goal: Sequent, time_slice: int = TIME_SLICE) -> CompleteSearch:
    """Decide a `goal` without products. With unbounded integers, the search may not terminate."""

    def check_leaf(node: SearchNode) -> Iterator[Counterexample | None]:
        for violation in close_leaves(node, goal.conclusions):
            yield violation and extract_counterexample(*violation)

    return enumerate_regions(circuit, goal, order_variables(circuit, goal), check_leaf, time_slice)


def decide_by_regions(circuit: Circuit, goal: Sequent, max_nodes: int) -> ProofSteps | Counterexample | None:
    """Run `search_regions` to its end. Return None if it visits more than `max_nodes` gates and cases."""
    search = search_regions(circuit, goal, time_slice=0)
    try:
        for _ in range(max_nodes):
            next(search)
    except StopIteration as stop:
        outcome: ProofSteps | Counterexample = stop.value
        return outcome
    return None


def embed_refutation(
    steps: ProofSteps, premise_positions: Sequence[int], constraint_count: int
) -> ProofSteps:
    """Renumber a refutation from `search_regions`, over ReLU and linear gates, for use inside another proof.

    There, the kernel knows `constraint_count` constraints, with the premises at `premise_positions`.
    """
    premise_count = len(premise_positions)

    def renumber_combination(combination: list[int]) -> list[int]:
        renumbered = combination.copy()
        renumbered[::2] = [
            premise_positions[p] if p < premise_count else constraint_count + p - premise_count
            for p in combination[::2]
        ]
        return renumbered

    def renumber_step(step: ProofStep) -> ProofStep:
        match step:
            case OnStep() | OffStep() | AbsurdStep():
                scale, *combination = step.explanation
                return step._replace(explanation=[scale, *renumber_combination(combination)])
            case SumStep(combination):
                return SumStep(renumber_combination(combination))
        return step

    return [*map(renumber_step, steps)]
