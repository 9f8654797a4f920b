"""For identities between sums of many ReLUs: split on the first layer only, and cancel the later gates.

Once the first layer's phases are fixed, later neurons often have proportional arguments or a fixed sign. They
then cancel in the conclusion with no further split.
"""

from contextlib import suppress

from exactnets.prover.elaboration.speculative_proof import SpeculativeProof
from exactnets.prover.lra.search_tree.leaf_check import close_leaves, extract_counterexample
from exactnets.prover.lra.search_tree.node import InfeasibleNode, SearchNode
from exactnets.prover.lra.search_tree.phase_propagation import make_gate_goal, propagate_gates
from exactnets.prover.lra.search_tree.slack_table import SlackTable
from exactnets.prover.proof.tasks import Task
from exactnets.prover.rewriting.gate_merging import GateMerger, select_live_gates
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import Row
from exactnets.trusted.kernel.rules import Sequent

from .protocol import SolverContext, TacticRun


def _cancel_gates(
    merger: GateMerger, node: SearchNode, goal: Sequent, gates: list[int]
) -> Task[dict[int, Row]]:
    """Return the `gates` that the conclusions still depend on in `node`, with their reduced arguments.

    Merging goes first, since a gate that cancels needs no linear program for its phase.
    """
    live: dict[int, Row] = {}
    for decides_phases in (False, True):
        remaining = yield from merger.simplify_gates(node, gates, decides_phases)
        live = select_live_gates(remaining, [node.reduce_goal(row) for row, _ in goal.conclusions])
        gates = list(live)
    return live


def prove_by_cancel_and_split(context: SolverContext, goal: Sequent) -> TacticRun:
    """Decide a `goal` over ReLU and linear gates, whose premises read only inputs."""
    proof, kinds = SpeculativeProof(context.proof), context.circuit.kinds
    if any(context.circuit.arguments[v].row for row, _ in goal.premises for v in row if v):
        return None
    merger, root = GateMerger(proof), SearchNode(SlackTable(proof.circuit))
    gates = [v for v in context.get_profile(goal).variables if kinds[v] in (GateKind.RELU, GateKind.LINEAR)]
    pending = []
    with suppress(InfeasibleNode):
        root.append_constraints(goal.premises)
        pending.append((iter([root]), gates))
    while pending:
        nodes, gates = pending[-1]
        if (node := next(nodes, None)) is None:
            pending.pop()
            continue
        with suppress(InfeasibleNode):
            live = yield from _cancel_gates(merger, node, goal, gates)
            if live:
                first_layer = [gate for gate, row in live.items() if live.keys().isdisjoint(row)]
                split_gates = first_layer if node is root else first_layer[:1]
                children = propagate_gates(node, [make_gate_goal(proof.circuit, v) for v in split_gates])
                pending.append((children, [gate for gate in live if gate not in split_gates]))
                continue
            for violation in close_leaves(node, goal.conclusions):
                if violation:
                    return extract_counterexample(*violation)
                yield 1
    return proof.commit_steps(root.proof_tree.flatten_steps())
