"""Eliminate the gates of a search node that are linear, have a fixed phase, or repeat another gate."""

from collections.abc import Iterable
from math import gcd
from typing import NamedTuple

from exactnets.prover.elaboration.speculative_proof import SpeculativeProof
from exactnets.prover.lra.search_tree.node import SearchNode
from exactnets.prover.lra.search_tree.phase_propagation import (
    GatePhase,
    decide_phase,
    make_gate_goal,
    open_gate,
    open_linear,
)
from exactnets.prover.lra.simplex import strip_derivation
from exactnets.prover.lra.tracked_rows import GOAL_KEY, substitute_equalities
from exactnets.prover.proof.hints import LemmaReference
from exactnets.prover.proof.steps import CloseStep, OffStep, OnStep, ProofSteps, ReluStep, SplitStep, UseStep
from exactnets.prover.proof.tasks import Task
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import (
    AffineForm,
    Constraint,
    Row,
    add_multiple,
    make_primitive,
    scale_row,
)
from exactnets.trusted.kernel.rules import Sequent

TIME_SLICE = 200  # work between two yields


class _Representative(NamedTuple):
    """`scale` times the argument row of `gate` equals `factor` times the row that is its key."""

    gate: int
    scale: int
    factor: int


class GateMerger:
    """Merges ReLUs whose arguments are proportional in a node. The lemmas are shared by all nodes."""

    def __init__(self, proof: SpeculativeProof) -> None:
        self.proof, self.circuit = proof, proof.circuit
        self._lemmas: dict[tuple[int, int, int, int], LemmaReference] = {}

    def _prove_proportional(self, gate: int, other: int, a: int, b: int) -> LemmaReference:
        """Return the lemma that gives `gate` from `other`, where their arguments satisfy a*z = b*u, a > 0."""
        z, u = self.circuit.arguments[gate], self.circuit.arguments[other]
        premise = scale_row(z.row, a)
        add_multiple(premise, -b, u.row)
        gate_factor, other_factor = a * z.denominator, abs(b) * u.denominator
        conclusion = {gate: gate_factor, other: -other_factor}
        if b < 0:  # relu(-t) = relu(t) - t
            add_multiple(conclusion, -a, z.row)
        same_phase, other_phase = (OnStep, OffStep) if b > 0 else (OffStep, OnStep)
        # Position 0 is the premise, 1 the sign of z, 2 the value of `gate` and 3 that of `other`.
        steps: ProofSteps = [
            SplitStep(z.row),
            OnStep(gate, [1, 1, 1]),
            same_phase(other, [abs(b), 1, a, 0, -1]),
            CloseStep([[1, 2, -a, 3, b, 0, 1] if b > 0 else [1, 2, -a, 3, -other_factor]]),
            OffStep(gate, [1, 1, 1]),
            other_phase(other, [abs(b), 1, a, 0, 1]),
            CloseStep(
                [[1, 2, gate_factor, 3, -other_factor] if b > 0 else [1, 2, gate_factor, 3, -b, 0, -1]]
            ),
        ]
        sequent = Sequent([Constraint(premise, "=")], [Constraint(conclusion, "=")])
        return self.proof.add_lemma("proportional arguments", sequent, steps)

    def _merge_gate(self, node: SearchNode, own: _Representative, other: _Representative) -> None:
        a, b = own.scale * other.factor, other.scale * own.factor
        divisor = gcd(a, b) * (1 if a > 0 else -1)
        key = own.gate, other.gate, a // divisor, b // divisor
        if (lemma := self._lemmas.get(key)) is None:
            lemma = self._lemmas[key] = self._prove_proportional(*key)
        node.add_step(UseStep(lemma.get_fact_index(), node.explain_constraints(lemma.sequent.premises)))
        equality = lemma.sequent.conclusions[0].row | {-2 - node.constraint_count: 1}
        node.constraint_count += 1
        node.define_variable(own.gate, substitute_equalities(equality, node.pivots))

    def simplify_gates(
        self, node: SearchNode, gates: Iterable[int], decides_phases: bool, copies_gates: bool = False
    ) -> Task[dict[int, Row]]:
        """Eliminate what it can of the ReLU and linear `gates`, which must be in topological order.

        Return the ReLUs that remain, in order, each with its reduced argument. If `decides_phases` is set,
        the node's bounds fix phases. If `copies_gates` is set, a ReLU whose argument reads an eliminated
        variable is replaced by a new gate with the reduced argument, so that the remaining gates form a
        circuit of their own.
        """
        representatives: dict[frozenset[tuple[int, int]], _Representative] = {}
        remaining: dict[int, Row] = {}
        slack_table = node.slack_table
        for variable in gates:
            if slack_table.work >= TIME_SLICE:
                yield slack_table.work
                slack_table.work = 0
            gate = make_gate_goal(self.circuit, variable)
            slack_table.work += 1 + len(gate.goal) / 8
            if gate.kind is GateKind.LINEAR:
                open_linear(node, gate)
                continue
            goal = substitute_equalities(gate.goal.copy(), node.pivots)
            if decides_phases or max(goal) <= 0:
                phase = decide_phase(node, gate._replace(goal=goal))
                if isinstance(phase, GatePhase):
                    open_gate(node, gate, phase)
                    continue
            row = strip_derivation(goal)
            factor = gcd(*row.values()) * (1 if row[max(row)] > 0 else -1)
            key = frozenset([(v, c // factor) for v, c in row.items()])
            own = _Representative(variable, goal[GOAL_KEY], factor)
            if key not in representatives:
                representative = own
                if copies_gates and row != self.circuit.arguments[variable].row:
                    copy = max(self.circuit.add_relu(AffineForm(make_primitive(row))).row)
                    representative = _Representative(copy, 1, 1 if factor > 0 else -1)
                representatives[key], remaining[representative.gate] = representative, row
                if copies_gates:
                    node.add_step(ReluStep(representative.gate))
                    node.append_constraints([Constraint({representative.gate: 1}, ">=")])
                    node.constraint_count += 1  # y >= z is not a bound on a single variable
            if representatives[key] is not own:
                self._merge_gate(node, own, representatives[key])
        return remaining


def select_live_gates(arguments: dict[int, Row], rows: Iterable[Row]) -> dict[int, Row]:
    """Return those gates of `arguments`, which is in topological order, on which `rows` depend."""
    live = set[int]().union(*rows)
    for gate in reversed(arguments):
        if gate in live:
            live.update(arguments[gate])
    return {gate: row for gate, row in arguments.items() if gate in live}
