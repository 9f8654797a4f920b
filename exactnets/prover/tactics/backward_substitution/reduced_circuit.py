"""The circuit that remains under the input premises, without carried and repeated neurons."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from exactnets.prover.circuits.cone_of_influence import collect_fanin
from exactnets.prover.circuits.input_box import INPUT_KINDS
from exactnets.prover.elaboration.speculative_proof import SpeculativeProof
from exactnets.prover.lra.search_tree.node import SearchNode
from exactnets.prover.lra.search_tree.slack_table import SlackTable
from exactnets.prover.lra.simplex import strip_derivation
from exactnets.prover.lra.tracked_rows import GOAL_KEY
from exactnets.prover.proof.hints import LemmaReference
from exactnets.prover.proof.steps import CloseStep, Explanation, LinearStep, ProofSteps, ReluStep
from exactnets.prover.proof.tasks import Task
from exactnets.prover.rewriting.gate_merging import GateMerger, select_live_gates
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import AffineForm, Constraint, Row, make_primitive
from exactnets.trusted.kernel.rules import Sequent


class ReducedCircuit(NamedTuple):
    """ReLU `gates` over free `inputs`, both variables of the speculative `proof`.

    `bounds[v]` is the row of a lower bound of the input v, and `bounds[-v]` that of an upper bound. So that
    no lemma need list them all, the gate `guard` is 0 exactly where they hold, and `bounds_lemma` concludes
    them, in order, from `guard = 0`.

    From the premises, `definitions_lemma` concludes an equality for each of `defined_variables`, in order,
    which gives it in terms of `gates` and `inputs`. The first is `guard = 0`.
    """

    proof: SpeculativeProof
    inputs: list[int]
    gates: list[int]
    bounds: dict[int, Row]
    guard: int
    bounds_lemma: LemmaReference
    defined_variables: list[int]
    definitions_lemma: LemmaReference


def is_domain_premise(circuit: Circuit, premise: Constraint) -> bool:
    """Return whether `premise` is a bound on one input, or an equality that gives a real input."""
    kinds = [circuit.kinds[v] for v in premise.row if v]
    if not all(kind in INPUT_KINDS for kind in kinds):
        return False
    return len(kinds) == 1 or (premise.relation == "=" and GateKind.REAL in kinds)


def _add_guard(proof: SpeculativeProof, bounds: Sequence[Row]) -> tuple[list[int], LemmaReference]:
    """Append a gate for each bound's violation, and one for their sum. Return them, and the bounds lemma."""
    violations = [max(proof.circuit.add_relu(-AffineForm(row)).row) for row in bounds]
    guard = max(proof.circuit.add_linear(AffineForm(dict.fromkeys(violations, 1))).row)
    # Position 0 is the premise and 1 defines the guard. Violation j is non-negative at 2 + 2j, and at least
    # its argument at 3 + 2j.
    explanations: list[Explanation] = [
        [1, 0, -1, 1, -1, 3 + 2 * i, 1, *[x for j in range(len(bounds)) if j != i for x in (2 + 2 * j, 1)]]
        for i in range(len(bounds))
    ]
    steps: ProofSteps = [LinearStep(guard), *map(ReluStep, violations), CloseStep(explanations)]
    sequent = Sequent([Constraint({guard: 1}, "=")], [Constraint(row, ">=") for row in bounds])
    return [*violations, guard], proof.add_lemma("the inputs' bounds", sequent, steps)


def reduce_circuit(
    proof: SpeculativeProof, premises: Sequence[Constraint], roots: Iterable[int]
) -> Task[ReducedCircuit]:
    """Simplify the cone of `roots` under the domain `premises`.

    Raise `InfeasibleNode` if they are contradictory.
    """
    circuit, node = proof.circuit, SearchNode(SlackTable(proof.circuit))
    node.append_constraints(premises)
    node.general_bounds.clear()  # so that phases are decided by the box alone
    bounds = {key: make_primitive(strip_derivation(bound.row)) for key, bound in node.box.items()}
    guard_gates, bounds_lemma = _add_guard(proof, list(bounds.values()))
    roots = sorted(roots)
    gates = [v for v in collect_fanin(circuit, roots) if circuit.kinds[v] in (GateKind.RELU, GateKind.LINEAR)]
    remaining = yield from GateMerger(proof).simplify_gates(
        node, [*guard_gates, *gates], decides_phases=True, copies_gates=True
    )
    guard = guard_gates[-1]
    defined = [v for v in dict.fromkeys([guard, *roots, *circuit.inputs]) if v in node.pivots]
    definitions = []
    for variable in defined:
        value = node.reduce_goal({variable: 1})
        row = {variable: value[GOAL_KEY]} | {v: -c for v, c in value.items() if v >= 0}
        definitions.append(Constraint(make_primitive(row), "="))
    node.close_case(definitions)
    lemma = proof.add_lemma("the reduced circuit", Sequent(premises, definitions), node.proof_tree.steps)
    live = select_live_gates(remaining, [dict.fromkeys(roots, 1), *[row for row, _ in definitions]])
    inputs = [v for v in circuit.inputs if v not in node.pivots]
    return ReducedCircuit(proof, inputs, list(live), bounds, guard, bounds_lemma, defined, lemma)
