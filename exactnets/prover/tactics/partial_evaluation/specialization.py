"""Specialize a circuit to a box by exact interval arithmetic, with a lemma that justifies the result."""

from collections.abc import Iterable
from math import gcd, lcm
from typing import NamedTuple

from exactnets.prover.elaboration.speculative_proof import SpeculativeProof
from exactnets.prover.lra.search_tree.node import SearchNode
from exactnets.prover.lra.search_tree.phase_propagation import (
    GateGoal,
    GatePhase,
    make_gate_goal,
    open_gate,
    open_linear,
)
from exactnets.prover.lra.search_tree.slack_table import SlackTable
from exactnets.prover.lra.simplex import strip_derivation
from exactnets.prover.lra.tracked_rows import GOAL_KEY, extract_explanation, negate_goal
from exactnets.prover.proof.hints import LemmaReference
from exactnets.prover.proof.steps import (
    CloseStep,
    Explanation,
    OffStep,
    OnStep,
    ProofSteps,
    ReluStep,
    SplitStep,
    UseStep,
)
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import AffineForm, Row, add_multiple, between, make_primitive, scale_row
from exactnets.trusted.kernel.rules import Sequent

GRID_SCALE = 2**64  # bounds are rounded outwards to multiples of its reciprocal

type GridBox = tuple[tuple[int, int, int], ...]  # each input, with its bounds times GRID_SCALE


class ResidualCircuit(NamedTuple):
    """The `gates` whose phase is undecided on a box, and the `variables` that the goals read.

    Both are given as tracked goals over the inputs and those gates. From the box's bounds, `lemma` concludes
    the equality of each with what it stands for, in this order.
    """

    gates: list[GateGoal]
    variables: dict[int, Row]
    lemma: LemmaReference | None


def build_unspecialized(circuit: Circuit, gates: Iterable[int], variables: Iterable[int]) -> ResidualCircuit:
    """Return the residual circuit in which none of `gates` is decided."""
    identities = {v: {v: 1, GOAL_KEY: 1} for v in variables}
    return ResidualCircuit([make_gate_goal(circuit, gate) for gate in gates], identities, None)


def _substitute_pivots(goal: Row, pivots: dict[int, Row]) -> Row:
    """Reduce `goal` in one pass, which is faster on a dense row. No pivot row may read another pivot."""
    solved = [(v, pivots[v]) for v in goal if v in pivots]
    scale = lcm(*[row[v] for v, row in solved])
    total = scale_row(goal, scale)
    for v, row in solved:
        add_multiple(total, -goal[v] * (scale // row[v]), row)
    return make_primitive(total)


def _bound_unstable_relu(proof: SpeculativeProof, node: SearchNode, gate: int, negated_maximum: Row) -> None:
    """Assert that `gate` lies between 0 and the maximum of its argument, rounded up to the grid."""
    y, z = AffineForm({gate: 1}), proof.circuit.arguments[gate]
    high = -(negated_maximum[0] * GRID_SCALE // (negated_maximum[GOAL_KEY] * z.denominator))
    sequent = Sequent([AffineForm(z.row) * GRID_SCALE <= high * z.denominator], [y * GRID_SCALE <= high])
    steps: ProofSteps = [
        SplitStep(z.row),
        OnStep(gate, [1, 1, 1]),
        CloseStep([[z.denominator, 0, 1, 2, GRID_SCALE]]),
        OffStep(gate, [1, 1, 1]),
        CloseStep([[1, 2, -GRID_SCALE]]),
    ]
    lemma = proof.add_lemma("a neuron's bound", sequent, steps)
    explanation = extract_explanation(negated_maximum[GOAL_KEY], negated_maximum, -GRID_SCALE)
    node.add_step(UseStep(lemma.get_fact_index(), [explanation]))
    node.add_step(ReluStep(gate))
    node.append_constraints([*sequent.conclusions, y >= 0])
    node.constraint_count += 1  # interval arithmetic has no use for y >= z


def _open_relu(proof: SpeculativeProof, node: SearchNode, gate: GateGoal) -> None:
    """Assert the value of `gate` if its phase is fixed on the box, and otherwise only its interval."""
    if (bound := node.minimize_goal(negate_goal(gate.goal))) is None:
        return
    if bound.row.get(0, 0) >= 0:
        open_gate(
            node, gate, GatePhase(False, gate.goal, extract_explanation(bound.row[GOAL_KEY], bound.row, -1))
        )
    elif explanation := node.explain_goal(gate.goal):
        open_gate(node, gate, GatePhase(True, gate.goal, explanation))
    else:
        _bound_unstable_relu(proof, node, gate.variable, bound.row)


def specialize_circuit(proof: SpeculativeProof, parent: ResidualCircuit, box: GridBox) -> ResidualCircuit:
    """Return the residual circuit on `box`, given `parent`, the one on an enclosing box."""
    premises = [side for v, low, high in box for side in between(low, AffineForm({v: GRID_SCALE}), high)]
    node = SearchNode(SlackTable(proof.circuit))
    node.append_constraints(premises)
    goals = [*[gate.goal for gate in parent.gates], *parent.variables.values()]
    if parent.lemma is not None:
        node.add_step(
            UseStep(parent.lemma.get_fact_index(), node.explain_constraints(parent.lemma.sequent.premises))
        )
        goals = [goal | {-2 - position: -1} for position, goal in enumerate(goals, node.constraint_count)]
        node.constraint_count += len(goals)
    conclusions = []
    explanations: list[Explanation] = []

    def conclude_equality(original: Row, goal: Row) -> Row:
        """Conclude that `original` equals the reduced `goal`, and return that goal without its derivation."""
        divisor = gcd(goal[GOAL_KEY], *strip_derivation(goal).values())
        value = {key: c // divisor for key, c in goal.items() if key >= GOAL_KEY}
        conclusions.append(
            (AffineForm(original) * value[GOAL_KEY]).equals(AffineForm(strip_derivation(value)))
        )
        explanations.append(extract_explanation(divisor, goal, -1))
        return value

    undecided_gates = []
    for gate, goal in zip(parent.gates, goals, strict=False):
        gate = gate._replace(goal=_substitute_pivots(goal, node.pivots))
        if gate.kind is GateKind.LINEAR:
            open_linear(node, gate)
        else:
            _open_relu(proof, node, gate)
        if gate.variable not in node.pivots:
            argument = proof.circuit.arguments[gate.variable].row
            undecided_gates.append(gate._replace(goal=conclude_equality(argument, gate.goal)))
    variables = {
        v: conclude_equality({v: 1}, _substitute_pivots(goal, node.pivots))
        for v, goal in zip(parent.variables, goals[len(parent.gates) :], strict=True)
    }
    node.add_step(CloseStep(explanations))
    lemma = proof.add_lemma("the network on a box", Sequent(premises, conclusions), node.proof_tree.steps)
    return ResidualCircuit(undecided_gates, variables, lemma)
